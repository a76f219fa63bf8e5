package forecast

import (
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/internal/rules/queue"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A line is a trigger's runs. Package queue decides which may start.
type line struct {
	stored []*run // all that have really been made
	active []*run
	held   []*run // those of active that are on hold until the last run is no longer a failure
	queued []*run // restarts, resubmits and reruns first
	failed bool   // under after_failure = hold, its last run has failed
}

func (s *simulation) lineOf(trigger string) *line {
	if s.lines[trigger] == nil {
		s.lines[trigger] = &line{failed: s.Triggers[trigger].Failed && s.startsFromPresent()}
	}
	return s.lines[trigger]
}

// joinLine gives a stored run its place.
func (s *simulation) joinLine(r *run) {
	name := r.Header.Trigger
	if name == "" {
		return
	}
	l := s.lineOf(name)
	l.stored = append(l.stored, r)
	switch {
	case r.SettledAt() != 0 || r.AwaitsItsTime(): // one that has ended with a step in doubt is still active
	case r.Gated():
		at := len(l.queued)
		for !r.Header.IsFiring() && at > 0 && l.queued[at-1].Header.IsFiring() {
			at--
		}
		l.queued = slices.Insert(l.queued, at, r)
	default:
		l.active = append(l.active, r)
		if slices.Contains(s.Triggers[name].Held, r.ID()) {
			l.held = append(l.held, r)
		}
	}
}

// orderedFor returns the ordered run that a firing takes the place of: that of its time, or else one of its date.
func (l *line) orderedFor(f *firing) (found *run) {
	for _, r := range l.stored {
		if r.AwaitsItsTime() && r.date == f.date && (found == nil || r.Header.ScheduledTime == f.at) {
			found = r
		}
	}
	return found
}

func (r *run) isOfBackfill() bool { return r.Header.IsFiring() && r.Header.IsBackfill() }

func (r *run) asWaiting() queue.Waiting {
	return queue.Waiting{
		ID: r.ID(), BusinessDate: r.Header.BusinessDate, Backfill: r.isOfBackfill(), Again: !r.Header.IsFiring(), Replaces: r.replaces,
	}
}

func (l *line) summary() *queue.Summary {
	var summary queue.Summary
	for _, r := range l.active {
		summary.AddActive(queue.Active{ID: r.ID(), Backfill: r.isOfBackfill()})
	}
	for _, r := range l.queued {
		summary.AddWaiting(r.asWaiting())
	}
	return &summary
}

// earlierNeeds lists what a run waits for of business dates before its own.
func (r *run) earlierNeeds() (subjects []need.Subject) {
	r.needers = slices.DeleteFunc(r.needers, func(n *engine.Node) bool { return n.State.Ended() })
	for _, n := range r.needers {
		for _, needed := range n.Unmet() {
			if needed.BusinessDate < r.Header.BusinessDate {
				subjects = append(subjects, needed.Subject)
			}
		}
	}
	return subjects
}

// nextToStart returns the index of the first queued run that no active one is in the way of, or -1.
func (s *simulation) nextToStart(l *line, trigger *spec.Trigger) int {
	if len(l.queued) == 0 {
		return -1
	}
	var work []spec.Ref
	if trigger != nil {
		if schedule.Overlap(trigger.Overlap) == schedule.Allow {
			return 0
		}
		work = s.roots[trigger.Ref()]
	}
	var active []queue.Active
	for _, r := range l.active {
		active = append(active, queue.Active{HeldForFailure: slices.Contains(l.held, r), EarlierNeeds: r.earlierNeeds()})
	}
	const mostTried = 200 // so that a long backfill does not cost the square of its length
	return slices.IndexFunc(l.queued[:min(len(l.queued), mostTried)], func(r *run) bool {
		return !slices.ContainsFunc(active, func(a queue.Active) bool { return a.Blocks(r.asWaiting(), work) })
	})
}

// moveLine lets go the runs whose turn has come.
func (s *simulation) moveLine(name string) {
	l := s.lineOf(name)
	trigger, _ := s.defs.Lookup(spec.Triggers, name).(*spec.Trigger)
	for at := s.nextToStart(l, trigger); at >= 0; at = s.nextToStart(l, trigger) {
		next := l.queued[at]
		l.queued, l.active = slices.Delete(l.queued, at, at+1), append(l.active, next)
		hold := ""
		if l.failed && next.Header.IsFiring() {
			hold, l.held = "the last run of the trigger "+name+" has failed", append(l.held, next)
		}
		next.Release(hold)
		s.touch(next)
	}
}

// leaveLine takes out a run that has ended.
func (s *simulation) leaveLine(r *run) {
	name := r.Header.Trigger
	if name == "" || r.SettledAt() == 0 {
		return
	}
	l, isIt := s.lineOf(name), func(other *run) bool { return other == r }
	l.active = slices.DeleteFunc(l.active, isIt)
	l.held = slices.DeleteFunc(l.held, isIt)
	l.queued = slices.DeleteFunc(l.queued, isIt)
	trigger, found := s.defs.Lookup(spec.Triggers, name).(*spec.Trigger)
	if state := r.Root().State; found && trigger.AfterFailure == "hold" && state != spec.Cancelled && state != spec.Terminated {
		l.failed = r.Root().CountsAsFailed()
	}
	if !l.failed {
		for _, held := range l.held {
			s.operate(held, wire.Resume)
		}
		l.held = nil
	}
	s.moveLine(name)
}
