package scheduler

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/secret"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/lock"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const deskLimit = 2

// The tasks of clerk have a pool of their own, by which the test knows that they hold the lock.
var definitions = map[string]string{
	"agents/one":           ``,
	"applications/default": `,"agents":["one"]`,
	"jobs/plain":           `,"noop":{}`,
	"jobs/clerk":           fmt.Sprintf(`,"noop":{},"pool":"desk","locks":[{"type":"global","name":"desk","limit":%d}]`, deskLimit),
	"job-sets/line":        `,"mode":"serial","steps":[{"id":"a","job":"plain"},{"id":"b","job":"clerk"},{"id":"c","job":"plain"}]`,
	"job-sets/fan":         `,"mode":"parallel","steps":[{"id":"a","job":"clerk"},{"id":"b","job":"clerk"},{"id":"c","job_set":"line"}]`,
	"stepsets/each":        `,"type":"iterative_parallel","iterate_over":"job_input_list","steps":[{"id":"do","job":"plain"}]`,
	"jobs/sweep":           `,"stepset":"each"`,
	"job-sets/large":       `,"mode":"serial","steps":[{"id":"a","job":"sweep"},{"id":"b","job_set":"fan"}]`,
}

// A cluster is some schedulers on one database. The test plays their users and their agent's processes.
type cluster struct {
	*testing.T
	random     *rand.Rand
	url        string
	schedulers [3]*Scheduler
	stops      [3]func()

	runs    []int64
	held    [2][]wire.Assignment // by process
	started map[wire.AttemptID]bool
}

func (c *cluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func newCluster(t *testing.T, seed uint64) *cluster {
	c := &cluster{T: t, random: rand.New(rand.NewPCG(seed, 0)), url: testbed.Database(t), started: map[wire.AttemptID]bool{}}
	db, err := store.Open(t.Context(), c.url)
	c.check(err)
	defer db.Close()
	var revision int64
	for ref, attributes := range definitions {
		kind, name, _ := strings.Cut(ref, "/")
		revision++
		saved := &store.Definition{
			Kind: spec.Kind(kind), Name: name, Revision: revision,
			Raw: fmt.Appendf(nil, `{"name":%q%s}`, name, attributes), SavedAt: db.Now(),
		}
		c.check(db.InTx(t.Context(), func(tx *store.Tx) error { return tx.SaveDefinitions(t.Context(), *saved) }))
	}
	for i := range c.schedulers {
		c.start(i)
	}
	return c
}

func (c *cluster) start(i int) {
	db, err := store.Open(c.Context(), c.url)
	c.check(err)
	_, err = db.Join(c.Context(), nil)
	c.check(err)
	definitions, err := catalog.Load(c.Context(), db)
	c.check(err)
	s := New(db, definitions, secret.KeyringOf(make([]byte, 32)), Config{
		AgentLostAfter: time.Hour, Observe: func(*engine.Run) {},
		Logger: slog.New(slog.NewTextHandler(c.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.Run(ctx) })
	c.schedulers[i], c.stops[i] = s, sync.OnceFunc(func() {
		cancel()
		running.Wait()
		_ = db.Close()
	})
	c.Cleanup(c.stops[i])
}

func pick[T any](c *cluster, from ...T) T { return from[c.random.IntN(len(from))] }

func (c *cluster) any() *Scheduler { return pick(c, c.schedulers[:]...) }

func (c *cluster) submit(name string, items int) {
	s := c.any()
	header := &engine.Header{
		Revision: s.catalog.Current().Revision(), Runnable: spec.Runnable{JobSet: name}, User: "user", BusinessDate: "2027-03-31",
		Inputs: engine.Inputs{Input: slices.Repeat([]string{"an item of a list that is long enough to be stored apart"}, items)},
	}
	admitted, err := s.Admit(c.Context(), header, nil)
	c.check(err)
	_, err = s.Start(c.Context(), []*Admitted{admitted}, nil)
	c.check(err)
	c.runs = append(c.runs, admitted.ID())
}

func (c *cluster) operate(run int64, operation wire.Operation) {
	_, err := c.any().Operate(c.Context(), run, engine.Call{Request: run, Operation: operation, User: "user"}, "")
	if wire.RefusalWith(err, http.StatusConflict) == nil {
		c.check(err)
	}
}

// exchangeAtOnce has every process report some of its tasks, and ask for more, at the same time.
// One whose reply is lost sends the same results to another scheduler, with a check.
func (c *cluster) exchangeAtOnce() {
	var given [len(c.held)][]wire.Assignment
	var calls sync.WaitGroup
	for p, held := range c.held {
		done := c.random.IntN(len(held) + 1)
		call := &wire.Exchange{Process: fmt.Sprint("p", p), Free: map[string]int{"default": pick(c, 40, 40, maxClaims), "desk": 5}}
		for i, a := range held {
			call.Held = append(call.Held, a.AttemptID)
			if i < done {
				call.Results = append(call.Results, wire.Result{AttemptID: a.AttemptID, State: spec.Succeeded})
			}
		}
		c.held[p] = held[done:]
		tries := []*Scheduler{c.any(), c.any()}[:pick(c, 1, 1, 1, 2)]
		calls.Go(func() {
			for try, s := range tries {
				call.Check = try > 0
				orders, err := s.Exchange(c.Context(), "one", call)
				if err != nil {
					c.Error(err)
				}
				given[p] = orders.Start
			}
		})
	}
	calls.Wait()
	for p := range given {
		for _, a := range given[p] {
			if c.started[a.AttemptID] || a.Attempt != 1 {
				c.Fatalf("%+v is given out again", a.AttemptID)
			}
			c.started[a.AttemptID], c.held[p] = true, append(c.held[p], a)
		}
	}
	atDesk := slices.DeleteFunc(slices.Concat(c.held[:]...), func(a wire.Assignment) bool { return a.Pool != "desk" })
	if len(atDesk) > deskLimit {
		c.Fatalf("%d tasks hold the lock", len(atDesk))
	}
}

// checkLockTable holds a scheduler's copy, once it has caught up, against all that is stored.
func (c *cluster) checkLockTable() {
	s := c.any()
	c.check(s.do(c.Context(), &command{apply: func(b *batch) error {
		if _, err := b.session.Lock(b.ctx, []int64{store.LockTableID}); b.failed(err) {
			return nil
		}
		b.locks.rolledBack = true
		_, stored, err := b.session.Runs().Claims(b.ctx)
		if b.failed(err) || !b.useLockTable() {
			return nil
		}
		if got, want := b.locks.table.Claims(), lock.NewTable(stored).Claims(); !reflect.DeepEqual(got, want) {
			return fmt.Errorf("the copy of the lock table has %+v, and the database %+v", got, want)
		}
		return nil
	}, weight: batchWeight}))
}

func (c *cluster) move() {
	switch move := c.random.IntN(20); {
	case move < 4:
		c.submit(pick(c, "line", "fan"), 0)
	case move < 7:
		c.operate(pick(c, c.runs...), pick(c, wire.Hold, wire.Resume, wire.Resume, wire.Cancel))
	case move < 9:
		c.checkLockTable()
	case move == 9 && c.random.IntN(3) == 0:
		i := c.random.IntN(len(c.schedulers))
		c.stops[i]()
		c.start(i)
	default:
		c.exchangeAtOnce()
	}
}

func TestSchedulersThatShareRunsRunEachTaskOnce(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, seed)
			c.submit("large", 3*sliceRequests)
			for range 120 {
				c.move()
			}
			for _, run := range c.runs {
				c.operate(run, wire.Resume)
			}
			for _, id := range c.runs {
				testbed.Until(t, fmt.Sprint("run ", id, " has ended"), func() bool {
					c.exchangeAtOnce()
					root, err := c.any().store.BareRequest(t.Context(), id)
					c.check(err)
					return root.State.Ended()
				})
				c.checkRun(id)
			}
			queues, err := c.any().store.Runs().Queues(t.Context())
			c.check(err)
			if _, claims, err := c.any().store.Runs().Claims(t.Context()); len(queues)+len(claims) > 0 || err != nil {
				t.Errorf("left behind: %v, %v (%v)", queues, claims, err)
			}
		})
	}
}

func (c *cluster) checkRun(id int64) {
	runs, err := c.any().Read(c.Context(), id)
	c.check(err)
	for _, n := range runs[0].Nodes() {
		started := c.started[wire.AttemptID{Run: id, Request: n.ID, Attempt: 1}]
		if (n.State != spec.Succeeded && n.State != spec.Cancelled) || (n.Task != "" && started != (n.State == spec.Succeeded)) {
			c.Errorf("in run %d, %q is %s, and was given out: %t", id, n.Path, n.State, started)
		}
	}
}
