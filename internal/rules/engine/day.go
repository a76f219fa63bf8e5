package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Day rules and times are decided by the run's business date and its pinned calendars, never by the
// clock's date. A step's are read in the calendar of the job set that declares the step, and a job's
// or a job set's own in the calendar that holds for it.

// ReleaseAll stands for every path in Header.Release.
const ReleaseAll = "*"

// ReleaseWhole takes those of a restart's paths to release that name no step: the root's, which is empty,
// and ReleaseAll. It returns the others.
func (h *Header) ReleaseWhole(paths []string) (steps []string) {
	for _, path := range paths {
		if path == "" || path == ReleaseAll {
			h.Release = append(slices.Clip(h.Release), path)
		} else {
			steps = append(steps, path)
		}
	}
	return steps
}

// A calendar is a compiled one. In the zero one every day is open.
type calendar struct {
	days *schedule.Calendar
	zone *time.Location // nil if it has none of its own
}

func (p *Plan) calendar(name string) calendar {
	if name == "" {
		return calendar{}
	}
	if known, found := p.calendars.Load(name); found {
		return known.(calendar)
	}
	var compiled calendar
	if definition, found := p.defs.Lookup(spec.Calendars, name).(*spec.Calendar); found {
		compiled = calendar{days: definition.Days(), zone: zoneNamed(definition.TimeZone)}
	}
	p.calendars.Store(name, compiled)
	return compiled
}

// zoneNamed returns a zone that has been checked, or nil for no name.
func zoneNamed(name string) *time.Location {
	if name == "" {
		return nil
	}
	zone, _ := schedule.Zone(name)
	return zone
}

func (p *Plan) openDays(name string) *schedule.Calendar { return p.calendar(name).days }

// calendarOf returns the calendar that holds for a request and below it.
func (r *Run) calendarOf(n *Node) calendar {
	for at := n; at != nil; at = at.parent {
		if options := at.unit.options; options != nil && options.Calendar != "" {
			return r.plan.calendar(options.Calendar)
		}
	}
	return r.plan.calendar(r.Header.Calendar)
}

// zoneOf returns the zone of the times that are read in a calendar: its own, else the trigger's, else the site's.
func (r *Run) zoneOf(c calendar) *time.Location {
	return cmp.Or(c.zone, zoneNamed(r.Header.TimeZone), r.world.Zone())
}

func (r *Run) businessDate() schedule.Date {
	date, _ := schedule.ParseDate(r.Header.BusinessDate) // the submission was checked
	return date
}

// admitDay gives a new run the calendar and the zone of its trigger, and refuses one whose days cannot be told.
func (r *Run) admitDay() error {
	h := r.Header
	if trigger, found := r.plan.defs.Lookup(spec.Triggers, h.Trigger).(*spec.Trigger); found && h.Restart == nil {
		h.Calendar, h.TimeZone = trigger.Calendar, trigger.TimeZone
	}
	type tree struct {
		root     spec.Ref
		calendar string
	}
	key := tree{h.Runnable.Ref(), h.Calendar}
	checked, found := r.plan.dayFaults.Load(key)
	if !found {
		checked, _ = r.plan.dayFaults.LoadOrStore(key, spec.CheckRunDays(key.root, key.calendar, r.plan.defs))
	}
	if faults := checked.([]spec.Fault); len(faults) > 0 {
		return wire.Invalid(faults...)
	}
	return nil
}

// skipOnOtherDays ends a new step that is not for this business date, and reports whether it did.
func (r *Run) skipOnOtherDays(n *Node) bool {
	if !r.isOtherDay(n) {
		return false
	}
	record := n.edit()
	record.Reason, record.Output = reason.NotItsDay.With(r.Header.BusinessDate), r.input(n)
	r.end(n, spec.Skipped)
	return true
}

func (r *Run) isOtherDay(n *Node) bool {
	return n.unit.dayRules != nil && !n.unit.dayRules.Runs(r.businessDate(), r.calendarOf(n.parent).days)
}

// A timing is the times and needs that are declared in one place, with the calendar that holds there.
type timing struct {
	*spec.Timing
	calendar
}

func (u *unit) timed() bool { return u.stepTiming != nil || u.ownTiming != nil }

// timings lists those of a request's step and of its own definition. Both hold.
func (r *Run) timings(n *Node) (timings []timing) {
	if step := n.unit.stepTiming; step != nil {
		timings = append(timings, timing{step, r.calendarOf(n.parent)})
	}
	if own := n.unit.ownTiming; own != nil {
		timings = append(timings, timing{own, r.calendarOf(n)})
	}
	return timings
}

// These give a request's times on its business date, whether or not it has been released from them; 0 for one that it lacks.

// NotBeforeOf is the later of a request's not_before times.
func (r *Run) NotBeforeOf(n *Node) Instant {
	step, own := r.timesOf(n, func(t *spec.Timing) spec.DayTime { return t.NotBefore })
	return max(step, own)
}

func (r *Run) notAfterOf(n *Node) Instant {
	return earliest(r.timesOf(n, func(t *spec.Timing) spec.DayTime { return t.NotAfter }))
}

// DeadlineOf is the earlier of a request's deadlines.
func (r *Run) DeadlineOf(n *Node) Instant {
	return earliest(r.timesOf(n, func(t *spec.Timing) spec.DayTime { return t.Deadline }))
}

// timesOf reads one time of a request's step, and of its own definition.
func (r *Run) timesOf(n *Node, pick func(*spec.Timing) spec.DayTime) (step, own Instant) {
	if n.unit == nil || !n.unit.timed() {
		return 0, 0
	}
	instant := func(declared *spec.Timing, at *Node) Instant {
		if declared == nil || pick(declared) == "" {
			return 0
		}
		time, _ := pick(declared).Parse() // its definition was checked
		in := r.calendarOf(at)
		return At(time.On(r.businessDate(), in.days, r.zoneOf(in)))
	}
	return instant(n.unit.stepTiming, n.parent), instant(n.unit.ownTiming, n)
}

// unbound reports whether a request is free of its not_before, its not_after and its needs: it has been
// released, or an earlier run has done its task.
func (r *Run) unbound(n *Node) bool { return n.ReusedFrom != 0 || r.released(n) }

func (r *Run) released(n *Node) bool {
	paths := r.Header.Release
	return n.marked(MarkUnbound) || slices.Contains(paths, ReleaseAll) || slices.Contains(paths, n.Path)
}

// failedPastNotAfter reports whether a step has failed, and it is too late for another to start in its place unless it is released.
func (r *Run) failedPastNotAfter(n *Node) bool {
	outcome, notAfter := n.outcome(), r.notAfterOf(n)
	return outcome != "" && !countsAsSuccess(outcome) && notAfter != 0 && notAfter <= r.now
}

// startsAt is when a request may start.
func (r *Run) startsAt(n *Node) Instant {
	if r.unbound(n) {
		return r.turnAt(n)
	}
	return r.due(n)
}

// due is when a request is meant to start. Its expires_after counts from then.
func (r *Run) due(n *Node) Instant { return max(r.turnAt(n), r.NotBeforeOf(n)) }

func (r *Run) turnAt(n *Node) Instant {
	if n.parent == nil && r.Header.Due != 0 {
		return r.Header.Due
	}
	return n.Created
}

// lateFrom is what late_after and overdue_after count from. A restart does not move a run's schedule.
func (r *Run) lateFrom(n *Node) Instant {
	if restart := r.Header.Restart; restart != nil && restart.FirstDue != 0 && n.owner().parent == nil {
		return max(restart.FirstDue, r.NotBeforeOf(n.owner()))
	}
	return r.due(n)
}

// closesAt is when a request that has not started ends EXPIRED by a not_after, or 0. That of an each job
// holds for its targets until the first has started, since they are what waits for a lock, an agent or a slot.
func (r *Run) closesAt(n *Node) Instant {
	owner := n.owner()
	if !owner.unit.timed() || r.unbound(owner) || owner != n && owner.kids[0].hasStarted() {
		return 0
	}
	return r.notAfterOf(owner)
}
