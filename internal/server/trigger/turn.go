package trigger

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	timesPerTurn      = 1000
	runsPerTurn       = 200
	largestZoneChange = 3 * time.Hour
	// lookAgain is how soon a trigger with waiting runs has a turn though nothing asks for one.
	lookAgain = 30 * time.Second
)

// An Origin is what a run carries of the firing that made it.
type Origin struct {
	Trigger       string
	ScheduledTime time.Time
	Due           time.Time // what expires_after, late_after and overdue_after count from
	Gated         bool      // it waits until it is released
	Ordered       bool      // it only keeps a place for the run of its time
	InPlaceOf     int64     // the ordered run whose place it takes, if any
	store.FiringCall
}

// A turn decides what one trigger does now. It does no I/O but through admit.
type turn struct {
	now      time.Time
	state    store.TriggerState
	backlog  *store.Backlog
	trigger  *spec.Trigger      // nil if it has been deleted
	schedule *schedule.Schedule // nil with it
	created  time.Time          // the trigger
	dayClock DayClock
	fired    store.FiredRuns // for the dates of dueDates
	frozen   bool            // a freeze keeps its runs back, so none may be dropped for an overlap
	work     []spec.Ref      // all that the trigger runs; known only if an active run has EarlierNeeds
	admit    func(wire.Submission, Origin) (runID int64, err error)

	line     line
	admitted int
	again    bool // it needs another turn at once
	orders   []order
	added    []store.Firing
	updated  []store.Firing
	deleted  []int64 // the firings of ordered runs
	late     []store.Firing
}

// take leaves the outcome in the turn. After an error, which is no refusal but a fault that may pass, it is void.
func (t *turn) take() error {
	t.moveQueue()
	if err := t.fireTimes(); err != nil {
		return err
	}
	for _, f := range t.backlog.Pending {
		if err := t.firePending(&f); err != nil {
			return err
		}
		t.updated = append(t.updated, f)
	}
	t.state.WakeAt = t.state.NextAt
	t.wakeBy(t.cancelUnfired())
	if t.line.waiting {
		t.wakeBy(t.now.Add(lookAgain))
	}
	if t.again || len(t.backlog.Pending) == store.BacklogLimit {
		t.state.WakeAt = t.now
	}
	return nil
}

// wakeBy asks for a turn at a time or sooner, unless that is zero.
func (t *turn) wakeBy(at time.Time) {
	if !at.IsZero() && (t.state.WakeAt.IsZero() || at.Before(t.state.WakeAt)) {
		t.state.WakeAt = at
	}
}

func (t *turn) overlap() schedule.Overlap {
	if t.trigger == nil {
		return schedule.Queue
	}
	return schedule.Overlap(t.trigger.Overlap)
}

func timedFiring(trigger string, source wire.Source, fire schedule.Fire, now time.Time) store.Firing {
	return store.Firing{Key: store.TimeKey(fire.At), Firing: wire.Firing{
		Trigger: trigger, Source: source, ScheduledTime: fire.At, BusinessDate: fire.BusinessDate,
		Outcome: wire.FiringPending, At: now,
	}}
}

// dueTimes lists the times that have come, as many as one turn deals with, and then the one that follows, or a zero one.
func (t *turn) dueTimes() []schedule.Fire {
	if t.trigger == nil || t.state.NextAt.IsZero() || t.state.NextAt.After(t.now) {
		return nil
	}
	fire, found := t.schedule.Next(t.state.NextAt.Add(-1))
	if moved := t.state.NextAt.Add(-largestZoneChange); !fire.At.Equal(t.state.NextAt) { // new zone rules may have made it earlier
		if t.state.LastAt.After(moved) {
			moved = t.state.LastAt
		}
		fire, found = t.schedule.Next(moved)
	}
	var due []schedule.Fire
	for found && !fire.At.After(t.now) && len(due) < timesPerTurn {
		due = append(due, fire)
		fire, found = t.schedule.Next(fire.At)
	}
	return append(due, fire)
}

// dateOf is the business date by which a time is judged. It reports false if the time is judged by its instant.
func (t *turn) dateOf(fire schedule.Fire) (store.TriggerDate, bool) {
	date := store.TriggerDate{Trigger: t.state.Name, Definition: t.state.Definition, BusinessDate: fire.BusinessDate}
	return date, t.state.Definition != "" && t.schedule.OnlyTimeOfItsDate(fire)
}

// dueDates are the business dates whose earlier runs the turn needs to know of.
func (t *turn) dueDates() (dates []store.TriggerDate) {
	due := t.dueTimes()
	for i := 0; i+1 < len(due); i++ {
		if date, byDate := t.dateOf(due[i]); byDate {
			dates = append(dates, date)
		}
	}
	return dates
}

func (t *turn) fireTimes() error {
	due := t.dueTimes()
	for i, fire := range due {
		if i == len(due)-1 || t.admitted >= runsPerTurn {
			t.state.NextAt = fire.At
			break
		}
		f := timedFiring(t.state.Name, wire.BySchedule, fire, t.now)
		var err error
		if ordered := orderedFor(t.backlog.Ordered, t.schedule, fire); ordered >= 0 {
			err = t.fireOrdered(&f, ordered, fire, due[i+1].At)
		} else {
			err = t.fireTime(&f, fire, due[i+1].At, 0)
		}
		if err != nil {
			return err
		}
		t.added, t.state.LastAt = append(t.added, f), fire.At
	}
	return nil
}

// catchingUp reports whether a time of a run_all trigger must not be dropped for an overlap. After an outage, the
// times that come while the missed ones run are late through no fault of their own. That lasts until the trigger is
// idle, and no longer than the outage did, so that slow runs cannot fall behind for ever.
func (t *turn) catchingUp(at, following time.Time) bool {
	if schedule.Late(at, t.now) || !following.IsZero() && !following.After(t.now) {
		if until := t.now.Add(max(t.now.Sub(at), schedule.Grace)); until.After(t.state.CatchUpUntil) {
			t.state.CatchUpUntil = until
		}
	} else if !t.line.Busy {
		t.state.CatchUpUntil = time.Time{}
	}
	return at.Before(t.state.CatchUpUntil)
}

// fireTime decides a time. A run that it makes takes the place of the ordered one, if that is not zero.
func (t *turn) fireTime(f *store.Firing, fire schedule.Fire, following time.Time, ordered int64) (err error) {
	entries := fire.Entries
	misfire := cmp.Or(schedule.Misfire(t.trigger.Misfire), schedule.RunOnce)
	unfired := func(entry string) bool { return !slices.Contains(t.state.Entries, entry) }
	switch {
	case t.state.PausedBy != "":
		skip(f, "%s", t.pauseReason())
		return nil
	case len(entries) > 0 && !slices.ContainsFunc(entries, unfired):
		skip(f, "%s has fired already, before the calendar was edited", entries[0])
		return nil
	}
	if date, byDate := t.dateOf(fire); byDate {
		if reason := firedAlready(t.fired, date, t.created); reason != "" {
			skip(f, "%s", reason)
			return nil
		}
	}
	demand, late := schedule.Routine, schedule.Late(f.ScheduledTime, t.now)
	if late {
		f.Reason = fmt.Sprintf("it was %s late, and misfire is %s", t.now.Sub(f.ScheduledTime).Round(time.Second), misfire)
	}
	if misfire == schedule.RunAll && t.catchingUp(fire.At, following) {
		demand = schedule.CatchUp
	} else if misfire == schedule.RunAll {
		demand = schedule.Unique
	}
	if misfire.Runs(f.ScheduledTime, following, t.now) {
		err = t.submit(f, demand, ordered)
	} else {
		f.Outcome = wire.FiringSkipped
	}
	if late {
		t.late = append(t.late, *f)
	}
	if f.RunID != 0 {
		t.remember(entries)
	}
	return err
}

// remember keeps the entries of the last two months that have fired. An entry starts with its month.
func (t *turn) remember(entries []string) {
	if len(entries) == 0 {
		return
	}
	const month = "2006-01"
	oldest := t.now.AddDate(0, 0, -45).Format(month)
	kept := slices.DeleteFunc(slices.Clone(t.state.Entries), func(entry string) bool { return entry < oldest })
	t.state.Entries = slices.Concat(kept, entries)
}

func (t *turn) firePending(f *store.Firing) error {
	switch {
	case t.trigger == nil:
		skip(f, "the trigger was deleted")
	case (f.Source == wire.ByRun || f.Source == wire.ByFile) && f.Reason != "": // a run that it may not read, or an unusable name
		f.Outcome = wire.FiringRefused
	case f.Source == wire.ByBackfill:
		return t.submit(f, schedule.CatchUp, 0)
	case !t.trigger.IsEnabled():
		skip(f, "the trigger is disabled")
	case t.state.PausedBy != "" && f.Source != wire.ByFile: // a file was found before the pause, and would not be found again
		skip(f, "%s", t.pauseReason())
	case !t.schedule.Within(f.ScheduledTime):
		skip(f, "it is outside start_at and end_at")
	default:
		day, err := schedule.ParseDate(f.BusinessDate) // of the run that it follows
		if err != nil {
			day = t.dayClock.DayAt(f.ScheduledTime)
		}
		date, open := t.schedule.EventDate(day)
		f.BusinessDate = date.String()
		if open {
			return t.submit(f, schedule.Unique, 0)
		}
		skip(f, "%s is closed in the calendar %s", day, t.trigger.Calendar)
	}
	return nil
}

func (t *turn) pauseReason() string { return pausedBy + t.state.PausedBy }

// These parts of a reason decide who is told of a skipped firing.
const (
	pausedBy       = "the trigger is paused by "
	hasStepInDoubt = " has a step in doubt, and is unfinished until that is known to have stopped"
)

func skip(f *store.Firing, format string, args ...any) {
	f.Outcome, f.Reason = wire.FiringSkipped, fmt.Sprintf(format, args...)
}

func submissionOf(t *spec.Trigger, input []string, businessDate string) wire.Submission {
	return wire.Submission{Runnable: t.Runnable, Inputs: t.Inputs, InputList: input, BusinessDate: businessDate}
}

// submit applies the overlap policy and the submitter's checks.
func (t *turn) submit(f *store.Firing, demand schedule.Demand, ordered int64) error {
	action := t.line.Decide(t.overlap(), demand, t.frozen)
	switch {
	case action == schedule.Skip && t.line.inDoubt != 0:
		skip(f, "run %d%s", t.line.inDoubt, hasStepInDoubt)
		return nil
	case action == schedule.Skip && t.overlap() == schedule.Skip:
		skip(f, "run %d is unfinished, and overlap is skip", t.line.Active)
		return nil
	case action == schedule.Skip:
		skip(f, "run %d is unfinished, and run %d already waits behind it", t.line.Active, t.line.Queued)
		return nil
	}
	origin := Origin{
		Trigger: t.state.Name, ScheduledTime: f.ScheduledTime, Due: f.ScheduledTime,
		Gated: action != schedule.Allow || t.backlog.FailedRun != 0, InPlaceOf: ordered,
	}
	if f.Call != nil {
		origin.FiringCall = *f.Call
	}
	if f.Source == wire.ByBackfill {
		origin.Due = t.now
	}
	t.admitted++
	id, err := t.admit(submissionOf(t.trigger, f.Input, f.BusinessDate), origin)
	if problem := wire.Refusal(err); problem != nil && problem.Status < http.StatusInternalServerError {
		f.Outcome, f.Reason = wire.FiringRefused, wire.Storable(problem.Detail)
		return nil
	} else if err != nil {
		return err
	}
	f.RunID, f.Outcome, f.Replaces = id, wire.FiringSubmitted, action == schedule.Replace
	if action == schedule.Allow {
		t.activate(*f)
	} else {
		t.enqueue(*f)
	}
	if origin.Gated { // the run that it waits for may end before this turn is committed
		f.Outcome, t.again = wire.FiringQueued, true
	}
	return nil
}
