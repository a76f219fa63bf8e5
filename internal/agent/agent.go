// Package agent claims attempts from the servers, runs each at most once, and reports how it ended.
package agent

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
	"github.com/tejun-scheduler/tejun/internal/agent/task"
	"github.com/tejun-scheduler/tejun/internal/common/wake"
	"github.com/tejun-scheduler/tejun/internal/rules/attributes"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Config is how to run one agent process.
type Config struct {
	Client    client.Config
	TokenFile string // in place of Client.Token; read again if the server refuses the token
	Dir       string
	Slots     map[string]int // by pool; nil is DefaultSlots
	Tasks     task.Config
	Logger    *slog.Logger
	Abort     <-chan struct{} // closed once it drains: kill the tasks, and wait no longer for them
}

type agent struct {
	config   Config
	log      *slog.Logger
	client   *client.Client
	process  string
	hostname string
	dir      *dataDir
	journal  *journal
	witness  *witness
	runner   *task.Runner
	uploads  uploadBuffers
	now      func() time.Time
	features []string
	probing  sync.Mutex

	life     context.Context // ends when Run returns
	workers  sync.WaitGroup
	lateLogs sync.WaitGroup
	wake     wake.Signal // there may be a reason to exchange

	watchesChanged wake.Signal

	mu sync.Mutex
	state
}

// state is all that decides the next exchange.
type state struct {
	watchOrders watchOrders

	pools  map[string]*pool
	claims map[wire.AttemptID]*claim // given, and with no result to send yet
	outbox []report                  // results that no reply has acknowledged

	wantWork, wantCheck bool
	draining            bool
	unable              string        // why it claims nothing
	answered            bool          // the outbox has a result that no task produced
	unforked            int           // claims that are about to start a process
	executing           int           // tasks under way
	receiving           int           // claims that are the receiving end of a transfer
	checked             chan struct{} // closed, and replaced, by each check
	heartbeat           time.Duration
	logCap              int64
	dropNudges          func() // makes the stream start again
	nudgesFrom          string // the stream's server
}

// Run works until ctx ends. It then claims no more, and returns once it has finished and reported
// what it has, or has left the results on disk because no server answers.
func Run(ctx context.Context, config Config) error {
	a, err := open(config)
	if err != nil {
		return err
	}
	return a.run(ctx)
}

func open(config Config) (_ *agent, err error) {
	a := &agent{config: config, log: cmp.Or(config.Logger, slog.Default()), wake: wake.New(), watchesChanged: wake.New(), now: time.Now}
	a.state = state{
		pools: newPools(config.Slots), claims: map[wire.AttemptID]*claim{}, wantCheck: true,
		checked: make(chan struct{}), heartbeat: firstHeartbeat, logCap: firstLogCap, dropNudges: func() {},
	}
	a.uploads, a.features = newUploadBuffers(), attributes.Features()
	a.hostname, _ = os.Hostname()
	if err := a.connect(); err != nil {
		return nil, err
	}
	if a.dir, err = openDataDir(config.Dir); err != nil {
		return nil, err
	}
	a.process = a.dir.process
	a.journal, err = openJournal(a.dir.journal(), a.dir.fresh)
	if err == nil {
		a.runner, err = task.NewRunner(config.Tasks, a.dir.path, a.process, carrier{a})
	}
	if err == nil {
		a.witness, err = openWitness(a.dir.state("witness"))
	}
	if err != nil {
		a.dir.close()
		return nil, err
	}
	if config.TokenFile != "" && a.runner.Exposed(config.TokenFile) {
		a.log.Warn("tasks can read the token file: chmod 600 it", "file", config.TokenFile)
	}
	// One missing user, perhaps of a directory that is not up yet, must not stop the tasks of the others.
	for _, name := range config.Tasks.AllowedUsers {
		if _, err := host.LookupUser(name); err != nil {
			a.log.Warn("tasks cannot run as a user in --allow-os-user", "error", err)
		}
	}
	return a, nil
}

func (a *agent) close() {
	a.client.Close()
	a.runner.Close()
	a.journal.close()
	a.witness.file.Close()
	a.dir.close()
}

func (a *agent) run(ctx context.Context) error {
	life, end := context.WithCancelCause(context.WithoutCancel(ctx))
	a.life = life
	defer func() {
		end(&task.Verdict{State: spec.Aborted, Reason: "the agent stopped while no server answered"})
		a.workers.Wait()
		a.close()
	}()
	if admitted, err := a.introduce(ctx); !admitted {
		return err
	}
	a.checkDisk()
	a.recover()
	a.workers.Go(a.listen)
	a.workers.Go(a.renewToken)
	a.workers.Go(a.watchFiles)
	a.workers.Go(a.awaitAbort)
	defer context.AfterFunc(ctx, func() {
		a.change(func() {
			a.draining = true
			a.wantCheck = a.wantCheck || a.executing > 0 // so that it shows as draining now
			a.windUp()
			a.log.Info("agent is stopping: it claims no more, and finishes what it has", "running", a.executing)
		})
	})()
	if err := a.exchangeUntilGone(); err != nil {
		return err
	}
	a.awaitLateLogs()
	return nil
}

// change alters the state, and has the exchange loop look at it.
func (a *agent) change(f func()) {
	a.mu.Lock()
	f()
	due := a.callIsDue()
	a.mu.Unlock()
	if due {
		a.wake.Send()
	}
}

func (a *agent) awaitAbort() {
	select {
	case <-a.life.Done():
	case <-a.config.Abort:
		a.change(func() {
			for _, c := range a.claims {
				c.stop(&task.Verdict{State: spec.Aborted, Reason: "the agent was stopped before the task had ended"})
			}
		})
	}
}
