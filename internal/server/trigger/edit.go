package trigger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// OneState is the result of reading the state of one trigger, which every trigger has.
func OneState(states []store.TriggerState, err error) (store.TriggerState, error) {
	if len(states) == 0 {
		return store.TriggerState{}, errors.Join(err, errors.New("a trigger's state cannot be read"))
	}
	return states[0], err
}

// OnSave keeps triggers' states in step with their definitions and calendars, in the transaction that saves some.
// Those may be retired or gone. The views are from before and after the change.
func (d *Dispatcher) OnSave(ctx context.Context, tx *store.Tx, before, after catalog.View, saved []*catalog.Entry) error {
	var triggers []string
	for _, entry := range saved {
		if entry.Kind == spec.Triggers {
			triggers = append(triggers, entry.Name)
		}
		if entry.Kind == spec.Calendars && entry.Live() && before.Entry(entry.Kind, entry.Name) != nil {
			if err := d.calendarSaved(ctx, tx, before, entry); err != nil {
				return err
			}
		}
	}
	if len(triggers) == 0 {
		return nil
	}
	return d.triggersSaved(ctx, tx, before, after, triggers)
}

func (d *Dispatcher) triggersSaved(ctx context.Context, tx *store.Tx, before, after catalog.View, names []string) error {
	locked, err := tx.LockTriggerStates(ctx, names...)
	if err != nil {
		return err
	}
	stored := map[string]store.TriggerState{}
	for _, state := range locked {
		stored[state.Name] = state
	}
	now := d.now()
	states := make([]store.TriggerState, len(names))
	for i, name := range names {
		state, found := stored[name]
		if !found {
			state = store.TriggerState{Name: name, Anchor: now}
		}
		if states[i], err = d.stateAfterSave(before, after, state, now); err != nil {
			return err
		}
	}
	return tx.SaveTriggerStates(ctx, states, now)
}

func (d *Dispatcher) stateAfterSave(
	before, after catalog.View, state store.TriggerState, now time.Time,
) (store.TriggerState, error) {
	previous, saved := before.Entry(spec.Triggers, state.Name), after.Entry(spec.Triggers, state.Name)
	if !saved.Live() {
		// Holds stays: deleting a trigger lets no held run go. The pause and the anchor stay in case it is only moving.
		state.NextAt = time.Time{}
		return state, nil
	}
	if isNew := !previous.Live() && saved.CreatedAt.Equal(saved.SavedAt); isNew {
		state.Anchor, state.PausedBy, state.PausedAt, state.PauseReason = now, "", time.Time{}, ""
	}
	t := Definition(saved)
	if previous.Live() && !samePhase(Definition(previous), t) {
		state.Anchor = now
	}
	if !previous.Live() || !sameTimes(Definition(previous), t) {
		state.RetimedAt = now
	}
	s, err := d.Schedule(after, t, state.Anchor)
	if err != nil {
		return state, err
	}
	state.Definition = recurringDefinition(t, s, now)
	state.NextAt, state.Holds = resumeAt(t, s, state, now), t.AfterFailure == "hold"
	return state, nil
}

// samePhase reports whether an edit leaves a repeat's times where they were. Changing only its count does.
func samePhase(before, after *spec.Trigger) bool {
	return before.Repeat != nil && after.Repeat != nil && before.Repeat.Interval.Or(0) == after.Repeat.Interval.Or(0) &&
		(before.StartAt == "") == (after.StartAt == "")
}

// resumeAt is a trigger's next time after an edit. Nothing is made up for the time before the edit,
// and a time that was due but not yet fired is kept if the new schedule has it too.
func resumeAt(t *spec.Trigger, s *schedule.Schedule, state store.TriggerState, now time.Time) time.Time {
	if !t.IsEnabled() {
		return time.Time{}
	}
	if owed := state.NextAt; !owed.IsZero() && owed.Before(now) {
		if fire, _ := s.Next(owed.Add(-1)); fire.At.Equal(owed) {
			return owed
		}
	}
	after := now.Add(-1)
	if state.LastAt.After(after) { // by the clock of another server
		after = state.LastAt
	}
	fire, _ := s.Next(after)
	return fire.At
}

func (d *Dispatcher) calendarSaved(ctx context.Context, tx *store.Tx, view catalog.View, calendar *catalog.Entry) error {
	names, err := tx.TriggersOn(ctx, calendar.Name)
	if err != nil {
		return err
	}
	states, err := tx.LockTriggerStates(ctx, names...)
	if err != nil || len(states) == 0 {
		return err
	}
	now := d.now()
	var lost []store.Firing
	var notices []wire.Notice
	for i, state := range states {
		entry := view.Entry(spec.Triggers, state.Name)
		if !entry.Live() || Definition(entry).Calendar != calendar.Name { // the same edit has put it on this calendar
			continue
		}
		t := Definition(entry)
		before, err := d.Schedule(view, t, state.Anchor)
		if err != nil {
			return err
		}
		after := *before
		after.Calendar = d.calendars.days(calendar)
		states[i].NextAt = resumeAt(t, &after, state, now)
		if fire, moved := movedIntoThePast(before, &after, state, now); moved {
			firing := timedFiring(state.Name, wire.BySchedule, fire, now)
			firing.Outcome = wire.FiringSkipped
			firing.Reason = fmt.Sprintf("an edit of the calendar %s moved the time %s into the past; backfill runs it",
				calendar.Name, store.TimeKey(state.NextAt))
			lost = append(lost, firing)
			notices = append(notices, d.notices(view, firingEvent(view, entry, string(firing.Outcome), firing))...)
		}
	}
	if err := tx.SaveTriggerStates(ctx, states, now); err != nil {
		return err
	}
	if err := tx.OfferFirings(ctx, lost); err != nil {
		return err
	}
	return tx.AddDeliveries(ctx, notices, now)
}

// movedIntoThePast finds the month-end that would be lost without a word when its day is closed at short notice.
func movedIntoThePast(before, after *schedule.Schedule, state store.TriggerState, now time.Time) (schedule.Fire, bool) {
	coming, _ := before.Next(state.NextAt.Add(-1))
	if state.NextAt.IsZero() || len(coming.Entries) == 0 {
		return schedule.Fire{}, false
	}
	entry := coming.Entries[0]
	const longestMonth = 33 * 24 * time.Hour // with its last day's times up to 47:59
	for fire := range after.After(coming.At.Add(-longestMonth)) {
		if !fire.At.Before(now) {
			break
		}
		if !fire.At.Equal(coming.At) && slices.Contains(fire.Entries, entry) && !slices.Contains(state.Entries, entry) {
			return fire, true
		}
	}
	return schedule.Fire{}, false
}
