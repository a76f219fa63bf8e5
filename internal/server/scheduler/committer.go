package scheduler

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/tejun-scheduler/tejun/internal/common/wake"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	batchWeight = 2000   // about how many requests a batch takes before it closes
	maxPending  = 10_000 // calls that wait for a batch; past it, users' calls are turned away
	maxTries    = 20
)

// A command is one call's part in a batch. Its functions may be called again, on fresh copies of
// the runs, if the commit fails; an error from apply refuses the call, which has changed nothing.
type command struct {
	runs      []int64 // those that it is known to need, so that they are read together
	weight    int     // about how many requests it changes
	sheddable bool    // an overloaded server may turn it away
	apply     func(*batch) error
	assign    func(*batch) // hands out tasks. It follows every command's apply, to see the tasks that those made ready
	committed func(*batch)
	recovers  bool // it is about a run that is set aside already

	parked, waited bool // for a run that is read in the background: it waits now; it has once
	err            error
	done           chan struct{}
}

// commandOn makes a command that works on one run, if that is still there.
func commandOn(id int64, work func(*engine.Run)) *command {
	return &command{runs: []int64{id}, apply: func(b *batch) error {
		if run := b.run(id); run != nil {
			work(run)
		}
		return nil
	}}
}

// doNothing is for a command that only wants a batch to happen.
func doNothing(*batch) error { return nil }

// A committer runs one batch at a time. There is no timer: a batch is what arrived during the last.
type committer struct {
	mu      sync.Mutex
	pending []*command
	busy    bool
	idle    sync.Cond
	arrived wake.Signal // pending has gained a command
	closed  bool
	loaded  []func() []*command // each installs a run that has been read, and returns those that waited for it

	loadSlots chan struct{}

	// Only the goroutine that commits touches these.
	session  *store.RunSession
	cache    cache
	queues   queues
	locks    lockTable
	backlogs backlogs
	loading  map[int64][]*command // the runs that are being read in the background
}

func (c *committer) init(session *store.RunSession) {
	c.idle.L, c.session, c.arrived = &c.mu, session, wake.New()
	c.loading, c.loadSlots = map[int64][]*command{}, make(chan struct{}, 2)
	c.backlogs.queued = map[int64]bool{}
	c.cache.runs, c.queues.fronts = map[int64]*cachedRun{}, map[string]*front{}
}

func (c *committer) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for c.busy {
		c.idle.Wait()
	}
	c.session.Close()
}

// forgetCopies follows a lost connection. The next may lead to a standby that lacks what another
// server committed, where a version that this one has read can come to mean something else.
func (c *committer) forgetCopies() {
	clear(c.cache.runs)
	c.locks = lockTable{}
}

// do commits a command. A caller that finds no batch under way runs its own, which saves waking
// another goroutine on each step of a chain. Once queued, a command runs whether or not its caller waits.
func (s *Scheduler) do(ctx context.Context, cmd *command) error {
	c := &s.committer
	c.mu.Lock()
	switch {
	case c.closed:
		c.mu.Unlock()
		return wire.Problemf(http.StatusServiceUnavailable, "the server is shutting down")
	case cmd.sheddable && len(c.pending) >= maxPending:
		c.mu.Unlock()
		return wire.Problemf(http.StatusTooManyRequests, "the server has %d calls waiting; try again shortly", maxPending)
	}
	cmd.done = make(chan struct{})
	c.pending = append(c.pending, cmd)
	c.arrived.Send()
	lead := !c.busy
	c.busy = true
	c.mu.Unlock()

	if lead && s.commitNext(false) {
		go s.commitAll()
	}
	select {
	case <-cmd.done:
		return cmd.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Scheduler) commitAll() {
	for s.commitNext(true) {
	}
}

// commitNext commits one batch, perhaps with a slice after it, and reports whether more work waits.
func (s *Scheduler) commitNext(withSlice bool) bool {
	c := &s.committer
	c.mu.Lock()
	for _, install := range c.loaded {
		for _, cmd := range install() {
			cmd.parked, c.pending = false, append(c.pending, cmd)
		}
	}
	c.loaded = nil
	count := 0
	for weight := 0; count < len(c.pending) && weight < batchWeight; count++ {
		weight += max(1, c.pending[count].weight)
	}
	commands := c.pending[:count:count]
	c.pending = append([]*command(nil), c.pending[count:]...)
	if len(c.pending) == 0 {
		c.arrived.Clear()
	}
	c.mu.Unlock()

	// Calls and slices take turns, so that neither waits for more than one commit of the other.
	if len(commands) > 0 {
		s.commitOrSplit(commands)
	}
	if withSlice && len(c.backlogs.runs) > 0 && !c.agentIsBack() {
		s.commitOrSplit([]*command{c.backlogs.nextSlice()})
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy = len(c.pending)+len(c.loaded) > 0 || (len(c.backlogs.runs) > 0 && !c.closed)
	if !c.busy {
		c.idle.Broadcast()
	}
	return c.busy
}

// commitOrSplit keeps one command that cannot be committed from failing the others.
func (s *Scheduler) commitOrSplit(commands []*command) {
	err := s.commit(commands, trusting)
	commands = slices.DeleteFunc(slices.Clone(commands), func(cmd *command) bool { return cmd.parked })
	if err != nil && len(commands) > 1 && !store.Unavailable(err) {
		s.commitOrSplit(commands[:len(commands)/2])
		s.commitOrSplit(commands[len(commands)/2:])
		return
	}
	if len(commands) == 1 && isLasting(err) {
		err = s.commitCarefully(commands[0])
	}
	for _, cmd := range commands {
		if err != nil {
			cmd.err = store.Clash(err)
		}
		close(cmd.done)
	}
}

// A care is how a batch treats the copies in memory: see set_aside.go.
type care bool

const trusting, careful care = false, true

// commit first trusts the copies in memory. If one proves stale, it locks the runs and reads them.
func (s *Scheduler) commit(commands []*command, care care) error {
	// The session has time limits of its own. One here would cost the driver a goroutine for each statement.
	ctx := context.Background()
	var toLock []int64
	for try := 1; ; try++ {
		b := s.newBatch(ctx)
		b.care = care
		applied, err := b.try(commands, toLock)
		s.health.noteCommit(&b.commit, err)
		if err == nil {
			err := s.guarded(func() { b.finish(applied) })
			if err != nil {
				s.committer.forgetCopies()
			}
			return err
		}
		s.committer.session.Abandon(err)
		toLock = append(toLock, b.discard(err)...)
		if store.Unavailable(err) && !store.Exhausted(err) {
			s.committer.forgetCopies()
		}
		if !store.Stale(err) {
			return err
		}
		if try == maxTries {
			return wire.Problemf(http.StatusServiceUnavailable, "other servers keep changing the same runs; try again")
		}
	}
}

// try applies and commits the commands, and returns those that are not parked.
func (b *batch) try(commands []*command, toLock []int64) (applied []*command, err error) {
	if err := b.guarded(func() { applied = b.prepare(commands, toLock) }); err != nil {
		if run := b.touched[b.current]; run != nil && run.guard.Version > 0 {
			return nil, &runFault{b.current, reason.EngineFailed, err}
		}
		return nil, err
	}
	if b.err != nil {
		return nil, b.err
	}
	err = b.session.Commit(b.ctx, &b.commit)
	if b.care == careful && store.RefusesData(err) {
		err = b.blameCommit(err)
	}
	return applied, err
}

// prepare applies the commands to the copies, and gathers the changes.
func (b *batch) prepare(commands []*command, toLock []int64) []*command {
	var needed, urgent []int64
	for _, cmd := range commands {
		if cmd.parked {
			continue
		}
		needed = append(needed, cmd.runs...)
		if cmd.waited || b.care == careful {
			urgent, cmd.waited = append(urgent, cmd.runs...), true
		}
	}
	b.readFreezes()
	b.lock(toLock, needed)
	b.load(urgent, loadNow)
	b.load(needed, loadSoon)
	commands = b.park(commands)
	for _, cmd := range commands {
		cmd.err = cmd.apply(b)
		if cmd.err != nil && len(cmd.runs) == 1 && b.aside[cmd.runs[0]] != nil {
			cmd.err = ErrSetAside
		}
	}
	b.decideLocks()
	for _, cmd := range commands {
		if cmd.assign != nil {
			cmd.assign(b)
		}
	}
	b.decideLocks()
	b.gather()
	b.guardFreezes()
	return commands
}

// guarded turns a panic in f into an error.
func (s *Scheduler) guarded(f func()) (err error) {
	defer s.recoverInto(&err)
	f()
	return nil
}

// recoverInto, when deferred, turns a panic in the engine into an error, so that it fails its call and not the server.
func (s *Scheduler) recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal fault: %v", cause)
		s.config.Logger.Error("the engine has panicked", "cause", cause, "stack", string(debug.Stack()))
	}
}
