package trigger

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/wake"
	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/notify"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	triggersPerBatch = 500
	batchesAtOnce    = 2 // one is worked out while another is committed
	claimFor         = 5 * time.Second
	alarmsPoll       = 2 * time.Second // for alarms that another server set just before it died
	leastRest        = 2 * time.Millisecond
)

// Config is what a Dispatcher needs.
type Config struct {
	Store     *store.Store
	Catalog   *catalog.Catalog
	Scheduler *scheduler.Scheduler
	Outbox    *notify.Outbox
	Logger    *slog.Logger
	// Admit makes all of a submitter's checks, and returns a run that is not stored yet.
	Admit func(context.Context, catalog.View, access.Caller, wire.Submission, Origin) (*scheduler.Admitted, error)
}

// A Dispatcher is one server's part in firing triggers.
type Dispatcher struct {
	Config
	now  func() time.Time
	wake wake.Signal

	calendars     calendars
	subscriptions subscriptions

	mu        sync.Mutex
	inTurn    map[string]bool
	committed chan struct{} // closed, and replaced, when turns have been committed
}

// New makes a dispatcher. Run starts it.
func New(config Config) *Dispatcher {
	d := &Dispatcher{
		Config: config, now: config.Store.Now, wake: wake.New(), inTurn: map[string]bool{}, committed: make(chan struct{}),
	}
	config.Catalog.OnChange(func(changed []*catalog.Entry) {
		if slices.ContainsFunc(changed, func(e *catalog.Entry) bool { return e.Kind == spec.Triggers || e.Kind == spec.Calendars }) {
			d.Wake()
		}
	})
	return d
}

// Wake says that a trigger may need a turn sooner than was thought.
func (d *Dispatcher) Wake() { d.wake.Send() }

// Run fires triggers and consumes events until the context ends.
func (d *Dispatcher) Run(ctx context.Context) {
	var work sync.WaitGroup
	defer work.Wait()
	work.Go(func() { d.consumeEvents(ctx) })
	work.Go(func() { d.followHolidayLists(ctx) })
	slots := make(chan struct{}, batchesAtOnce)
	for {
		select {
		case <-ctx.Done():
			return
		case slots <- struct{}{}:
		}
		states, rest, err := d.claim(ctx)
		d.warn(ctx, "cannot look for due triggers", err)
		if len(states) > 0 {
			work.Go(func() { d.takeTurns(ctx, states, sync.OnceFunc(func() { <-slots })) })
			continue
		}
		<-slots
		rested := time.After(leastRest)
		select {
		case <-ctx.Done():
		case <-time.After(rest):
		case <-d.wake:
			<-rested
		}
	}
}

// claim returns the triggers that are due or, if there are none, how long to rest.
func (d *Dispatcher) claim(ctx context.Context) (states []store.TriggerState, rest time.Duration, err error) {
	d.mu.Lock()
	inTurn := slices.Collect(maps.Keys(d.inTurn))
	d.mu.Unlock()
	alarm, err := d.Store.NextTriggerAlarm(ctx, inTurn)
	if err != nil || alarm.IsZero() {
		return nil, alarmsPoll, err
	}
	now := d.now()
	if alarm.After(now) {
		return nil, min(alarm.Sub(now), alarmsPoll), nil
	}
	if states, err = d.Store.ClaimTriggers(ctx, inTurn, now, now.Add(claimFor), triggersPerBatch); err != nil {
		return nil, alarmsPoll, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, state := range states {
		d.inTurn[state.Name] = true
	}
	return states, 10 * leastRest, nil // if there are none, another transaction has them locked
}

// finished ends the turns of some triggers, committed or not.
func (d *Dispatcher) finished(names []string) {
	d.mu.Lock()
	for _, name := range names {
		delete(d.inTurn, name)
	}
	close(d.committed)
	d.committed = make(chan struct{})
	d.mu.Unlock()
	d.Wake()
}

// Turned is closed when this server next finishes some turns.
func (d *Dispatcher) Turned() <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.committed
}

func (d *Dispatcher) warn(ctx context.Context, what string, err error, attributes ...any) {
	if err != nil && ctx.Err() == nil && !store.Unavailable(err) { // the scheduler tells of an outage
		d.Logger.Warn(what, append(attributes, "error", err)...)
	}
}
