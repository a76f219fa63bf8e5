package forecast

import (
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/freeze"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// resumeTriggers does what the triggers are about to do, as the site was read.
func (s *simulation) resumeTriggers() {
	for _, r := range s.runs {
		s.moveLine(r.Header.Trigger)
		if !r.ended || r.Root().Ended.Time().Before(s.Now.Add(-time.Minute)) {
			continue
		}
		for _, t := range s.followers[r.Header.Runnable.Ref()] {
			if f, fires := s.firingAfter(t, r); fires && !s.hasRunFor(f) && !f.at.Time().Before(s.Triggers[t.Name].Created) {
				s.expect(f)
			}
		}
	}
}

func (s *simulation) fire(f *firing) {
	l := s.lineOf(f.Name)
	action := l.summary().Decide(schedule.Overlap(f.Overlap), f.demand(), s.isFrozen(f, l))
	header := &engine.Header{
		Runnable: f.Runnable, User: s.Triggers[f.Name].User, BusinessDate: f.date.String(), Trigger: f.Name,
		ScheduledTime: f.at, Due: f.at, Gated: f.Name != "",
		Inputs: engine.Inputs{Values: engine.GivenValues(f.Values, f.ListValues), Targets: f.Targets},
	}
	admitted := engine.NewRun(header, s.plan, s.world, nil)
	var refusal *reason.Reason
	switch {
	case s.Triggers[f.Name].Paused:
		refusal = reason.TriggerIsPaused.With(f.Name)
	case action == schedule.Skip:
		refusal = reason.TriggerOverlaps.With(f.Name)
	case f.refusal != nil:
		refusal = reason.TriggerRefused.With(f.Name, f.refusal)
	default:
		if err := admitted.AdmitUnchecked(); err != nil {
			refusal = reason.TriggerRefused.With(f.Name, err)
		}
	}
	if refusal != nil {
		if f.date == s.date {
			s.unmade[f.Name] = refusal
		}
		return
	}
	r := l.orderedFor(f)
	if r != nil {
		r.Run, r.notes = admitted.StartInPlaceOf(r.Run), nil
	} else {
		r = s.add(admitted.Start())
	}
	r.guessed, r.truncated, r.replaces = f.guessed, f.truncated, action == schedule.Replace
	s.cause = f.previous.endCause()
	s.touch(r)
	if r.replaces {
		for _, earlier := range slices.Concat(l.active, l.queued) {
			s.operate(earlier, wire.Cancel)
		}
	}
	if f.Name != "" {
		l.queued = append(l.queued, r)
		s.moveLine(f.Name)
	}
}

// isFrozen reports whether a freeze keeps a trigger's runs back: it selects the trigger or what that submits,
// or something in one of the active runs waits for its end.
func (s *simulation) isFrozen(f *firing, l *line) bool {
	now, runs := s.world.now.Time(), f.Ref()
	if len(s.Freezes.Active(now)) == 0 {
		return false
	}
	work := freeze.Work{Objects: []access.Object{
		{Kind: spec.Triggers, Name: f.Name, Category: f.Category}, {Kind: runs.Kind, Name: runs.Name, Category: s.category(runs)},
	}}
	awaitsThaw := func(r *run) bool {
		return slices.ContainsFunc(r.Nodes(), func(n *engine.Node) bool { return n.Phase == engine.PhaseFrozen })
	}
	return s.Freezes.Holding(work, now) != nil || slices.ContainsFunc(l.active, awaitsThaw)
}

func (t *trigger) demand() schedule.Demand {
	if !t.Timed() || schedule.Misfire(t.Misfire) == schedule.RunAll {
		return schedule.Unique
	}
	return schedule.Routine
}

func (s *simulation) operate(r *run, operation wire.Operation) {
	// A run that has ended meanwhile refuses, as it would the real trigger.
	_ = r.Operate(engine.Call{Request: r.ID(), Operation: operation, User: "triggers/" + r.Header.Trigger})
	s.touch(r)
}

// endCause is the task whose end ended a request.
func (t step) endCause() step {
	if t.run == nil {
		return t
	}
	return t.note(t.node).endedBy
}
