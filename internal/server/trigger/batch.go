package trigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// stragglerWait is how long turns that are ready wait for one that is not, such as one with a slow SQL source.
const stragglerWait = 25 * time.Millisecond

// firingsPerCommit keeps the catching up after an outage from holding up running work.
const firingsPerCommit = 2000

// A result is a turn that has been worked out.
type result struct {
	*turn
	runs    []*scheduler.Admitted
	notices []wire.Notice
	err     error
}

// takeTurns works out the turns of claimed triggers side by side, and commits them in as few transactions
// as it can. It calls makeRoom once only stragglers are left.
func (d *Dispatcher) takeTurns(ctx context.Context, states []store.TriggerState, makeRoom func()) {
	defer makeRoom()
	view, turns := d.prepareTurns(ctx, states)
	results := make(chan result, len(states))
	for _, r := range turns {
		go func() {
			if r.err == nil {
				r.err = guarded(func() error { return d.workOut(ctx, view, &r) })
			}
			results <- r
		}()
	}
	for left := len(states); left > 0; {
		ready := gather(results, left)
		left -= len(ready)
		names := make([]string, len(ready))
		for i, r := range ready {
			names[i] = r.state.Name
		}
		if i := slices.IndexFunc(ready, result.failed); i >= 0 {
			d.warn(ctx, "a trigger cannot fire; it will be tried again", ready[i].err, "trigger", names[i])
		}
		d.commit(ctx, slices.DeleteFunc(ready, result.failed))
		d.finished(names)
		if len(results) == 0 {
			makeRoom()
		}
	}
}

func (r result) failed() bool { return r.err != nil }

func (r result) size() int { return len(r.added) + len(r.updated) }

func gather(results <-chan result, most int) []result {
	ready := []result{<-results}
	size := ready[0].size()
	for patience := time.NewTimer(stragglerWait); len(ready) < most && size < firingsPerCommit; {
		select {
		case r := <-results:
			ready, size = append(ready, r), size+r.size()
		case <-patience.C:
			return ready
		}
	}
	return ready
}

// prepareTurns reads what the turns need to know, in a few queries for them all.
func (d *Dispatcher) prepareTurns(ctx context.Context, states []store.TriggerState) (catalog.View, []result) {
	view, err := d.Catalog.Fresh(ctx)
	var backlogs map[string]*store.Backlog
	if err == nil {
		backlogs, err = d.Store.Backlogs(ctx, states)
	}
	turns := make([]result, len(states))
	var dates []store.TriggerDate
	for i, state := range states {
		t := &turn{now: d.now(), state: state, backlog: backlogs[state.Name]}
		turns[i] = result{turn: t, err: err}
		if err != nil {
			continue
		}
		turns[i].err = guarded(func() error {
			if err := d.compile(view, t); err != nil {
				return err
			}
			dates = append(dates, t.dueDates()...)
			return nil
		})
	}
	fired, err := d.Store.Runs().FiredRuns(ctx, dates)
	err = cmp.Or(err, d.markFrozen(ctx, view, turns))
	for i := range turns {
		turns[i].fired, turns[i].err = fired, cmp.Or(turns[i].err, err)
	}
	return view, turns
}

// compile gives a turn its trigger's definition and schedule, unless that has been deleted.
func (d *Dispatcher) compile(view catalog.View, t *turn) (err error) {
	entry := view.Entry(spec.Triggers, t.state.Name)
	if !entry.Live() {
		return nil
	}
	t.trigger, t.created = Definition(entry), entry.CreatedAt
	t.dayClock = DayClockOf(view, t.trigger, d.Store.Zone())
	t.schedule, err = d.Schedule(view, t.trigger, t.state.Anchor)
	return err
}

// guarded makes a fault in one trigger fail its turn, and not the server.
func guarded(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return f()
}

// workOut decides a turn and gives its orders.
func (d *Dispatcher) workOut(ctx context.Context, view catalog.View, r *result) error {
	entry := view.Entry(spec.Triggers, r.state.Name)
	if r.trigger != nil && slices.ContainsFunc(r.backlog.Active, func(run store.ActiveRun) bool { return run.EarlierNeeds != nil }) {
		tree, err := d.Scheduler.Tree(ctx, view.Revision(), r.trigger.Ref())
		if err == nil {
			r.work = tree.Definitions()
		} else if wire.Refusal(err) == nil {
			return err
		}
	}
	r.admit = func(submission wire.Submission, origin Origin) (int64, error) {
		run, err := d.admit(ctx, view, entry, submission, origin)
		if err != nil {
			return 0, err
		}
		run.TakePlaceOf(origin.InPlaceOf)
		r.runs = append(r.runs, run)
		return run.ID(), nil
	}
	if err := r.take(); err != nil {
		return err
	}
	for _, event := range r.events(view, entry) {
		r.notices = append(r.notices, d.notices(view, event)...)
	}
	for _, o := range r.orders {
		if err := d.give(ctx, "triggers/"+r.state.Name, o); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dispatcher) admit(ctx context.Context, view catalog.View, entry *catalog.Entry, submission wire.Submission, origin Origin) (
	*scheduler.Admitted, error,
) {
	if err := CheckHolidays(view, Definition(entry)); err != nil {
		return nil, err
	}
	return d.Admit(ctx, view, RunAs(entry), submission, origin)
}

func (d *Dispatcher) give(ctx context.Context, actor string, o order) error {
	if o.operation == "" {
		return d.Scheduler.Release(ctx, o.run, o.reason)
	}
	_, err := d.Scheduler.Operate(ctx, o.run, engine.Call{Request: o.run, Operation: o.operation, User: actor, Reason: o.reason}, "")
	if wire.RefusalWith(err, http.StatusConflict) != nil {
		return nil // it has ended, or been resumed, meanwhile
	}
	return err
}

// overtaken names the triggers for which an edit, or another server's turn, came first. Either has set their next alarm.
type overtaken []string

func (o overtaken) Error() string { return fmt.Sprintf("%d triggers have changed", len(o)) }

// commit stores turns. One that cannot be stored does not keep back the others.
func (d *Dispatcher) commit(ctx context.Context, results []result) {
	if len(results) == 0 {
		return
	}
	err := d.commitTogether(ctx, results)
	if names, some := errors.AsType[overtaken](err); some {
		d.commit(ctx, slices.DeleteFunc(results, func(r result) bool { return slices.Contains(names, r.state.Name) }))
	} else if half := len(results) / 2; err != nil && half > 0 && !store.Unavailable(err) && ctx.Err() == nil {
		d.commit(ctx, results[:half])
		d.commit(ctx, results[half:])
	} else {
		d.warn(ctx, "a firing cannot be stored; it will be tried again", err, "trigger", results[0].state.Name)
	}
}

func (d *Dispatcher) commitTogether(ctx context.Context, results []result) error {
	var states []store.TriggerState
	var added, updated []store.Firing
	var deleted []int64
	var runs []*scheduler.Admitted
	var notices []wire.Notice
	for _, r := range results {
		states, runs, notices = append(states, r.state), append(runs, r.runs...), append(notices, r.notices...)
		added, updated, deleted = append(added, r.added...), append(updated, r.updated...), append(deleted, r.deleted...)
	}
	lasting := context.WithoutCancel(ctx) // the transaction may be others' too
	_, err := d.Scheduler.Start(ctx, runs, func(tx *store.Tx) error {
		if names, err := tx.AdvanceTriggers(lasting, states, d.now()); err != nil {
			return err
		} else if len(names) > 0 {
			return overtaken(names)
		}
		if err := tx.RecordFirings(lasting, added); err != nil {
			return err
		}
		if err := tx.DeleteFirings(lasting, deleted); err != nil {
			return err
		}
		if err := tx.UpdateFirings(lasting, updated); err != nil {
			return err
		}
		return tx.AddDeliveries(lasting, notices, d.now())
	})
	if len(notices) > 0 {
		d.Outbox.Wake()
	}
	return err
}
