package trigger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// An ordered run only keeps a place: the turn decides its time as it does any other, and then either puts the new run
// in that place or cancels it. So pauses, overlaps and edits need no rules of their own.

// errStateChanged says that a turn or an edit has come between an order's reading and its commit.
var errStateChanged = errors.New("the trigger has changed meanwhile")

// Order makes a run for each coming time of a business date that has none, and returns all the date's runs, by time.
func (d *Dispatcher) Order(ctx context.Context, view catalog.View, entry *catalog.Entry, date string, audit func(*store.Tx) error) (
	runs []int64, err error,
) {
	defer d.Wake()
	const tries = 5
	for range tries {
		runs, err = d.tryOrder(ctx, view, entry, date, audit)
		if !errors.Is(err, errStateChanged) {
			return runs, err
		}
	}
	return nil, wire.Conflictf("the trigger %s keeps changing; order the date again", entry.Name)
}

func (d *Dispatcher) tryOrder(ctx context.Context, view catalog.View, entry *catalog.Entry, date string, audit func(*store.Tx) error) (
	[]int64, error,
) {
	state, err := OneState(d.Store.TriggerStates(ctx, entry.Name))
	if err != nil {
		return nil, err
	}
	s, err := d.Schedule(view, Definition(entry), state.Anchor)
	if err != nil {
		return nil, err
	}
	known, err := d.Store.OrderedAndFired(ctx, entry.Name, date)
	if err != nil {
		return nil, err
	}
	missing, err := timesToOrder(s, state, known, date, d.now())
	if err != nil {
		return nil, err
	}
	var admitted []*scheduler.Admitted
	var added []store.Firing
	for _, fire := range missing {
		origin := Origin{Trigger: entry.Name, ScheduledTime: fire.At, Due: fire.At, Gated: true, Ordered: true}
		run, err := d.admit(ctx, view, entry, submissionOf(Definition(entry), nil, date), origin)
		if err != nil {
			return nil, err
		}
		run.Detail = "ordered ahead of its time"
		f := timedFiring(entry.Name, wire.BySchedule, fire, d.now())
		f.Key, f.Outcome, f.RunID = fmt.Sprint("ordered ", run.ID()), store.FiringOrdered, run.ID()
		admitted, added = append(admitted, run), append(added, f)
	}
	if len(added) > 0 {
		lasting := context.WithoutCancel(ctx) // the transaction may be others' too
		_, err = d.Scheduler.Start(ctx, admitted, func(tx *store.Tx) error { return d.recordOrder(lasting, tx, state, added, audit) })
	}
	all := slices.DeleteFunc(append(known, added...), func(f store.Firing) bool { return f.BusinessDate != date })
	slices.SortFunc(all, func(a, b store.Firing) int { return a.ScheduledTime.Compare(b.ScheduledTime) })
	runs := make([]int64, len(all))
	for i, f := range all {
		runs[i] = f.RunID
	}
	return runs, err
}

func (d *Dispatcher) recordOrder(
	ctx context.Context, tx *store.Tx, read store.TriggerState, added []store.Firing, audit func(*store.Tx) error,
) error {
	state, err := OneState(tx.LockTriggerStates(ctx, read.Name))
	if err != nil {
		return err
	}
	if state.Version != read.Version {
		return errStateChanged
	}
	if err := tx.RecordFirings(ctx, added); err != nil {
		return err
	}
	// This undoes a turn that is under way, which would not know of these runs.
	if err := tx.SaveTriggerStates(ctx, []store.TriggerState{state}, d.now()); err != nil {
		return err
	}
	return audit(tx)
}

// timesToOrder lists the coming times of a date that no run of known is for. It refuses a date that would have no run at all.
func timesToOrder(s *schedule.Schedule, state store.TriggerState, known []store.Firing, date string, now time.Time) (
	[]schedule.Fire, error,
) {
	times, tooMany := timesOn(s, date)
	ordered := slices.DeleteFunc(slices.Clone(known), func(f store.Firing) bool { return f.Outcome != store.FiringOrdered })
	total := len(ordered)
	var missing []schedule.Fire
	for _, fire := range times {
		if hasPassed(fire, state, now) {
			continue
		}
		if i := orderedFor(ordered, s, fire); i >= 0 {
			ordered = slices.Delete(ordered, i, i+1)
		} else {
			missing = append(missing, fire)
		}
	}
	switch hasRuns := slices.ContainsFunc(known, func(f store.Firing) bool { return f.BusinessDate == date }); {
	case tooMany || total+len(missing) > store.MaxOrdered:
		return nil, wire.Conflictf("with %s, the trigger %s would pass the limit of %d ordered runs",
			date, state.Name, store.MaxOrdered)
	case hasRuns || len(missing) > 0:
		return missing, nil
	case len(times) > 0:
		return nil, wire.Conflictf("the times of %s have passed; a backfill runs them", date)
	}
	return nil, wire.Conflictf("the trigger %s has no time for the business date %s", state.Name, date)
}

func hasPassed(fire schedule.Fire, state store.TriggerState, now time.Time) bool {
	if state.NextAt.IsZero() {
		return !fire.At.After(now)
	}
	return fire.At.Before(state.NextAt)
}

// timesOn lists a schedule's times for a business date, unless there are more than a backfill takes.
func timesOn(s *schedule.Schedule, date string) (times []schedule.Fire, tooMany bool) {
	never := time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
	times, err := pastTimes(s, wire.Backfill{From: date, To: date}, never)
	return times, err != nil
}

// orderedFor returns the index of the ordered run that a time is to use, or -1. That is the one that was made for it,
// or else the first of its business date whose own time an edit has taken away.
func orderedFor(ordered []store.Firing, s *schedule.Schedule, fire schedule.Fire) int {
	exact := slices.IndexFunc(ordered, func(f store.Firing) bool {
		return f.BusinessDate == fire.BusinessDate && f.ScheduledTime.Equal(fire.At)
	})
	if exact >= 0 {
		return exact
	}
	return slices.IndexFunc(ordered, func(f store.Firing) bool {
		if f.BusinessDate != fire.BusinessDate {
			return false
		}
		own, _ := s.Next(f.ScheduledTime.Add(-1))
		return !own.At.Equal(f.ScheduledTime) || own.BusinessDate != f.BusinessDate
	})
}

// fireOrdered decides a time that has an ordered run.
func (t *turn) fireOrdered(f *store.Firing, index int, fire schedule.Fire, following time.Time) error {
	ordered := t.takeOrdered(index)
	if t.backlog.OrderedEnded[ordered.RunID] {
		f.Outcome, f.RunID, f.Reason = wire.FiringSubmitted, ordered.RunID, "its ordered run was ended before its time"
		return nil
	}
	err := t.fireTime(f, fire, following, ordered.RunID)
	if f.RunID == 0 {
		t.orders = append(t.orders, order{ordered.RunID, wire.Cancel, fmt.Sprintf("its firing was %s: %s", f.Outcome, f.Reason)})
	}
	return err
}

func (t *turn) takeOrdered(index int) store.Firing {
	ordered := t.backlog.Ordered[index]
	t.backlog.Ordered = slices.Delete(t.backlog.Ordered, index, index+1)
	t.deleted = append(t.deleted, ordered.ID)
	return ordered
}

// cancelUnfired cancels the ordered runs whose time has gone by with no firing, unless an edit has moved it to later.
// It returns when the next of the others is due, or zero.
func (t *turn) cancelUnfired() time.Time {
	for i := 0; i < len(t.backlog.Ordered); i++ {
		ordered := t.backlog.Ordered[i]
		if ordered.ScheduledTime.After(t.now) {
			return ordered.ScheduledTime
		}
		if why := t.whyUnfired(ordered.BusinessDate); why != "" {
			t.orders = append(t.orders, order{t.takeOrdered(i).RunID, wire.Cancel, why})
			i--
		}
	}
	return time.Time{}
}

// whyUnfired says why no more times will fire for a business date, or is empty if one will.
func (t *turn) whyUnfired(date string) string {
	switch {
	case t.trigger == nil:
		return "the trigger was deleted"
	case !t.trigger.IsEnabled():
		return "the trigger is disabled"
	case t.trigger.Timed() && !t.state.NextAt.IsZero():
		if times, tooMany := timesOn(t.schedule, date); tooMany || len(times) > 0 && !hasPassed(times[len(times)-1], t.state, t.now) {
			return ""
		}
	}
	return "an edit has left the trigger no time for it"
}
