package trigger

import (
	"context"

	"github.com/tejun-scheduler/tejun/internal/common/backoff"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// CheckHolidays refuses a trigger whose stored calendar names a holiday list that this version has withdrawn.
func CheckHolidays(view catalog.View, t *spec.Trigger) error {
	calendar, named := view.Lookup(spec.Calendars, t.Calendar).(*spec.Calendar)
	if !named {
		return nil
	}
	if err := calendar.CheckHolidays(); err != nil {
		return wire.Invalidf("calendar", "%v", err)
	}
	return nil
}

// followHolidayLists tries until it has brought stored times up to this version's holiday lists, or the context ends.
func (d *Dispatcher) followHolidayLists(ctx context.Context) {
	for {
		err := d.checkCalendars(ctx)
		if err == nil {
			return
		}
		d.warn(ctx, "cannot check triggers against their holiday lists", err)
		if !backoff.Sleep(ctx, alarmsPoll) {
			return
		}
	}
}

func (d *Dispatcher) checkCalendars(ctx context.Context) error {
	view, err := d.Catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	for entry := range view.All(spec.Calendars) {
		calendar := entry.Definition().(*spec.Calendar)
		if calendar.Holidays == "" {
			continue
		}
		if err := calendar.CheckHolidays(); err != nil {
			d.Logger.Error("the firings of a calendar's triggers will be refused", "error", err)
			continue
		}
		if err := d.Store.InTx(ctx, func(tx *store.Tx) error { return d.bringForward(ctx, tx, entry.Name) }); err != nil {
			return err
		}
	}
	return nil
}

// bringForward finds the times that a corrected list has put before a trigger's stored next time, which would pass unseen.
// A stored time that has become a holiday needs nothing: its turn asks the schedule again.
func (d *Dispatcher) bringForward(ctx context.Context, tx *store.Tx, calendar string) error {
	names, err := tx.TriggersOn(ctx, calendar)
	if err != nil {
		return err
	}
	states, err := tx.LockTriggerStates(ctx, names...)
	if err != nil {
		return err
	}
	view, err := d.Catalog.Fresh(ctx) // after the lock, so it has each edit that the states have
	if err != nil {
		return err
	}
	now := d.now()
	var moved []store.TriggerState
	for _, state := range states {
		entry := view.Entry(spec.Triggers, state.Name)
		if !entry.Live() || !state.NextAt.After(now) {
			continue
		}
		s, err := d.Schedule(view, Definition(entry), state.Anchor)
		if err != nil {
			continue // its turn tells of that
		}
		if next := resumeAt(Definition(entry), s, state, now); !next.IsZero() && next.Before(state.NextAt) {
			state.NextAt = next
			moved = append(moved, state)
		}
	}
	if len(moved) == 0 {
		return nil
	}
	return tx.SaveTriggerStates(ctx, moved, now)
}
