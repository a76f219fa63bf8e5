package trigger

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// This file decides whether the work of a scheduled time has been done before. A time that has its business date
// to itself is judged by that date, so that no edit or rename can make a new time of it. Any other is judged by its instant.

// recurringDefinition is what a trigger runs, if its schedule has more than one time. A single time is
// set on purpose, so it runs whatever ran earlier that day, and keeps no later trigger from running.
func recurringDefinition(t *spec.Trigger, s *schedule.Schedule, now time.Time) string {
	first, found := s.Next(now.AddDate(-1, 0, 0))
	if _, more := s.Next(first.At); !found || !more {
		return ""
	}
	return t.Ref().String()
}

// sameTimes reports whether an edit leaves each past time of a trigger, and its business date, as it was.
func sameTimes(before, after *spec.Trigger) bool {
	timing := func(t *spec.Trigger) []any {
		all := []any{t.Cron, t.Datetime, t.BusinessDay, t.TimeZone, t.Calendar, t.OnClosedDay, t.BusinessDateOffset}
		if t.Repeat != nil {
			all = append(all, t.Repeat.Interval.Or(0), t.StartAt)
		}
		return all
	}
	return reflect.DeepEqual(timing(before), timing(after))
}

// firedAlready says why the schedule must not run a date again, or is empty. Only this trigger counts, and one that it has
// taken over from: a run by hand, or by another trigger, is no reason to drop a night's work.
func firedAlready(fired store.FiredRuns, date store.TriggerDate, created time.Time) string {
	if own := fired.Own(date); len(own) > 0 {
		return fmt.Sprintf("%s has %s already; a backfill with force runs it again", date.BusinessDate, ownRun(own[0]))
	}
	if slices.ContainsFunc(fired.OfTriggersAtRest(date), func(run store.FiredRun) bool { return run.At.Before(created) }) {
		return fmt.Sprintf("%s has a run already, by an earlier trigger; a backfill with force runs it again", date.BusinessDate)
	}
	return ""
}

func ownRun(run store.FiredRun) string {
	if run.Run == 0 {
		return "a firing"
	}
	return fmt.Sprint("run ", run.Run)
}

// history is all that a backfill knows of the dates in its range.
type history struct {
	view      catalog.View
	trigger   *spec.Trigger
	retimedAt time.Time
	fired     store.FiredRuns
	outcomes  map[string][]store.Outcome  // by date, for the dates that have one time
	underWay  map[string]store.OutcomeRun // likewise: an unfinished run that may yet come to the work
	times     map[string]*firedTimes      // by date, for the others
	gapUntil  time.Time                   // up to which an earlier version may have deleted runs of its definition
	mayRead   func(store.OutcomeRun) bool
}

// judge says why a backfill leaves a time out, or returns nil if its work is known not to have been done.
func (h *history) judge(fire schedule.Fire, onlyTime bool) *wire.LeftOut {
	date := store.TriggerDate{Trigger: h.trigger.Name, Definition: h.trigger.Ref().String(), BusinessDate: fire.BusinessDate}
	judge := h.judgeTime
	if onlyTime {
		judge = h.judgeDate
	}
	left := judge(fire, date)
	// A day's margin, since its run may have been submitted before its time.
	if left == nil && fire.At.Before(h.gapUntil.Add(24*time.Hour)) {
		left = &wire.LeftOut{Unknown: true, Reason: "an earlier version of Tejun may have deleted its run, and kept no outcome"}
	}
	if left != nil {
		left.Time, left.BusinessDate = fire.At, fire.BusinessDate
	}
	return left
}

const mayStillRunIt = " is unfinished, and may still run it"

func (h *history) judgeDate(_ schedule.Fire, date store.TriggerDate) *wire.LeftOut {
	var latest *store.Outcome
	unknown := false
	for _, outcome := range h.outcomes[date.BusinessDate] {
		unknown = unknown || outcome.Unknown
		mayHaveWorked := outcome.Started || !outcome.Unknown && !outcome.State.Ended()
		if mayHaveWorked && !h.isOtherWork(outcome) && (latest == nil || outcome.Created > latest.Created) {
			latest = &outcome
		}
	}
	underWay, isUnderWay := h.underWay[date.BusinessDate]
	switch own := h.fired.Own(date); {
	case latest != nil:
		return h.found(*latest)
	case len(own) > 0: // it is still pending, or ran what the trigger named then
		return &wire.LeftOut{RunID: own[0].Run, Reason: "it has " + ownRun(own[0])}
	case isUnderWay && h.mayRead(underWay):
		return &wire.LeftOut{Unknown: true, RunID: underWay.ID, Reason: fmt.Sprint("run ", underWay.ID, mayStillRunIt)}
	case isUnderWay:
		return &wire.LeftOut{Unknown: true, Reason: "another run" + mayStillRunIt}
	case unknown:
		return &wire.LeftOut{Unknown: true, Reason: "its history cannot be read, or is still being indexed after an upgrade"}
	}
	return nil
}

// isOtherWork is true of a run by another trigger that is still in use, and gives the definition other values or targets.
func (h *history) isOtherWork(outcome store.Outcome) bool {
	entry := h.view.Entry(spec.Triggers, outcome.Run.Trigger)
	if !entry.Live() || outcome.Path != "" {
		return false
	}
	other := Definition(entry)
	return other.IsEnabled() && other.Runnable == h.trigger.Runnable && !reflect.DeepEqual(other.Inputs, h.trigger.Inputs)
}

func (h *history) found(outcome store.Outcome) *wire.LeftOut {
	if !h.mayRead(outcome.Run) {
		return &wire.LeftOut{Reason: "another run has it"}
	}
	what := fmt.Sprint("run ", outcome.Run.ID)
	if outcome.Path != "" {
		what = fmt.Sprintf("step %s of %s", outcome.Path, what)
	}
	if outcome.Deleted {
		return &wire.LeftOut{Reason: fmt.Sprintf("%s was %s, and retention has deleted it", what, outcome.State)}
	}
	return &wire.LeftOut{RunID: outcome.Run.ID, Reason: fmt.Sprintf("%s is %s", what, outcome.State)}
}

// firedTimes are the runs of one date that a trigger, or one that it has taken over from, has made.
type firedTimes struct {
	byTime              map[int64]store.FiredRun // in microseconds
	deleted, beforeEdit bool                     // some are
}

func (h *history) timesOf(date store.TriggerDate) *firedTimes {
	if times := h.times[date.BusinessDate]; times != nil {
		return times
	}
	times := &firedTimes{byTime: map[int64]store.FiredRun{}}
	for _, run := range slices.Concat(h.fired.OfTriggersAtRest(date), h.fired.Own(date)) {
		earlier := run.At.Before(h.retimedAt)
		if earlier || run.Trigger == date.Trigger { // and not one that was in use beside it
			times.byTime[run.ScheduledTime.UnixMicro()] = run
			times.deleted, times.beforeEdit = times.deleted || run.Deleted, times.beforeEdit || earlier
		}
	}
	h.times[date.BusinessDate] = times
	return times
}

func (h *history) judgeTime(fire schedule.Fire, date store.TriggerDate) *wire.LeftOut {
	times := h.timesOf(date)
	switch run, found := times.byTime[fire.At.UnixMicro()]; {
	case found && run.Trigger == date.Trigger:
		return &wire.LeftOut{RunID: run.Run, Reason: "it has " + ownRun(run)}
	case found:
		return &wire.LeftOut{Reason: "it has a run by an earlier trigger"}
	case times.deleted:
		return &wire.LeftOut{Unknown: true, Reason: "retention has deleted runs of that date, and not kept their times"}
	case times.beforeEdit && fire.At.Before(h.retimedAt):
		return &wire.LeftOut{Unknown: true, Reason: "that date has runs from before the trigger was made, or its times were edited"}
	}
	return nil
}
