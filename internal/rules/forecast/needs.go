package forecast

import (
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// needs are the executions of a simulation, and the requests that wait for them.
type needs struct {
	executions map[need.Subject][]step // by whole subject, in order
	waiters    map[need.Subject][]step
	below      map[need.Subject][]step // by whole subject, the waiters for it or for anything in it
	all        []step
	toCheck    []step // the waiters whose needs may have been met
	byHand     map[need.Subject]bool
}

// A pathIndex finds the last request that has held each path of a run.
type pathIndex struct {
	byPath  map[string]*engine.Node
	indexed int
}

func (r *run) at(path string) *engine.Node {
	if r.paths.byPath == nil {
		r.paths.byPath = map[string]*engine.Node{}
	}
	for _, n := range r.Nodes()[r.paths.indexed:] {
		if n.HoldsItsPath() {
			r.paths.byPath[n.Path] = n
		}
	}
	r.paths.indexed = r.Len()
	return r.paths.byPath[path]
}

func (s *simulation) index(r *run, n *engine.Node) {
	note := r.note(n)
	if note.indexed {
		return
	}
	note.indexed = true
	s.requests++
	if n.IsPartOfJob() || r.Header.Ordered {
		return
	}
	if s.needs.executions == nil {
		s.needs.executions = make(map[need.Subject][]step, s.mostSubjects)
	}
	subject := need.Subject{Ref: n.Definition(), BusinessDate: r.Header.BusinessDate}
	s.needs.executions[subject] = append(s.needs.executions[subject], step{r, n})
}

func (s *simulation) hasRun(ref spec.Ref, date schedule.Date) bool {
	found, known := s.latest(need.Subject{Ref: ref, BusinessDate: date.String()})
	return !known || found.Run != 0
}

func (s *simulation) awaitNeeds(waiter step) {
	s.needs.toCheck = append(s.needs.toCheck, waiter)
	note := waiter.note(waiter.node)
	if note.awaiting == waiter.node.Phase {
		return
	}
	note.awaiting = waiter.node.Phase
	if s.needs.waiters == nil {
		s.needs.waiters, s.needs.below = map[need.Subject][]step{}, map[need.Subject][]step{}
	}
	s.needs.all, waiter.needers = append(s.needs.all, waiter), append(waiter.needers, waiter.node)
	for _, needed := range waiter.node.Unmet() {
		s.needs.waiters[needed.Subject] = append(s.needs.waiters[needed.Subject], waiter)
		for _, whole := range append(s.nesting.Containers(needed.Subject), needed.Whole()) {
			s.needs.below[whole] = append(s.needs.below[whole], waiter)
		}
		if date, _ := schedule.ParseDate(needed.BusinessDate); waiter.date <= max(s.date, s.neededUpTo) {
			s.neededUpTo = max(s.neededUpTo, date)
		}
	}
	s.moveLine(waiter.Header.Trigger) // what it needs may be queued behind it
}

// wakeWaiters has those look again whose needs the end of a request bears on.
func (s *simulation) wakeWaiters(r *run, n *engine.Node) {
	if len(s.needs.all) == 0 {
		return
	}
	skipsMore := n.State == spec.Skipped && n.Task == "" // all that is below it is skipped too
	for at := n; at != nil; at = at.Above() {
		if !at.IsPartOfJob() {
			subject := need.Subject{Ref: at.Definition(), Step: pathFrom(at, n), BusinessDate: r.Header.BusinessDate}
			s.needs.toCheck = append(s.needs.toCheck, s.needs.waiters[subject]...)
			if skipsMore {
				s.needs.toCheck = append(s.needs.toCheck, s.needs.below[subject.Whole()]...)
			}
		}
	}
}

func (s *simulation) wakeAllWaiters() {
	s.needs.all = slices.DeleteFunc(s.needs.all, func(waiter step) bool { return len(waiter.node.Unmet()) == 0 })
	s.needs.toCheck = append(s.needs.toCheck, s.needs.all...)
}

func (s *simulation) meetNeeds() {
	toCheck := s.needs.toCheck
	s.needs.toCheck = nil
	for _, waiter := range toCheck {
		var met map[need.Subject]need.Execution
		for _, needed := range waiter.node.Unmet() {
			execution, isMet := s.meets(waiter, needed)
			if isMet && met == nil {
				met = map[need.Subject]need.Execution{}
			}
			if isMet {
				met[needed.Subject] = execution
			}
		}
		if met != nil && waiter.node.Queue != "" {
			waiter.MeetNeeds(waiter.node.ID, met)
			s.touch(waiter.run)
		}
	}
}

// meets returns an execution that meets a need now. Where the truth cannot be known, it takes the need as met, and
// marks the waiter as a guess.
func (s *simulation) meets(waiter step, needed need.Need) (need.Execution, bool) {
	latest, known := s.followed(needed.Subject)
	assumed := need.Execution{Run: firstID, Request: firstID, State: needed.States[0]}
	r := s.byID[latest.Run]
	switch {
	case !known, s.unseen[needed.Ref] && latest.State == "":
	case latest.Run != 0 && r == nil && !latest.State.Ended(), latest.State == "" && r != nil && r.opaque && r.ended:
	case latest.Run == 0:
		switch s.unplayed(needed.Subject) {
		case nowhere:
			return latest, false
		case earlier:
			return assumed, true
		case unknowable:
		}
	case !needed.MetBy(latest):
		return latest, false
	case r != nil && needed.Step == "" && latest.Path != "" && r.MayStillRun(needed.Ref):
		r.watchers = append(r.watchers, waiter)
		return latest, false
	default:
		return latest, true
	}
	waiter.guess(nil)
	return assumed, true
}

// followed returns the execution that a need for a subject follows.
func (s *simulation) followed(subject need.Subject) (need.Execution, bool) {
	own, known := s.latest(subject)
	if own.IsConclusive() || !known {
		return own, known
	}
	var containers []need.Execution
	for _, container := range s.nesting.Containers(subject) {
		found, _ := s.latest(container)
		containers = append(containers, found)
	}
	return need.Latest(own, containers), true
}

// latest returns how a subject stands in its latest run, whether that is played or only on record.
func (s *simulation) latest(subject need.Subject) (need.Execution, bool) {
	var outcomes []need.Execution
	byRun := map[*run][]need.Execution{}
	for _, e := range s.needs.executions[subject.Whole()] {
		byRun[e.run] = append(byRun[e.run], e.Execution(e.node))
	}
	for _, executions := range byRun {
		outcome := executions[need.Deciding(executions)]
		for _, e := range executions {
			outcome.Created = max(outcome.Created, e.Created)
		}
		outcomes = append(outcomes, outcome)
	}
	if s.Outcome != nil {
		stored, known := s.Outcome(subject)
		if !known {
			return stored, false
		}
		if stored.Run != 0 && s.byID[stored.Run] == nil {
			outcomes = append(outcomes, stored)
		}
	}
	if len(outcomes) == 0 {
		return need.Execution{}, true
	}
	latest := outcomes[need.Newest(outcomes)]
	if r := s.byID[latest.Run]; r != nil && subject.Step != "" {
		return r.stepOf(latest, subject.Step), true
	}
	return latest, true
}

// stepOf narrows the execution of a job set to one of its steps.
func (r *run) stepOf(set need.Execution, path string) need.Execution {
	latestAt := func(path string) need.Step {
		if n := r.at(engine.JoinPath(set.Path, path)); n != nil {
			return need.Step{Request: n.ID, Parent: n.Parent, State: n.State}
		}
		return need.Step{}
	}
	step := set
	step.Path = engine.JoinPath(set.Path, path)
	switch answers, reached := need.Reach(need.Step{Request: set.Request, State: set.State}, path, latestAt); {
	case !reached:
		step.Request, step.State = 0, ""
	case answers != "":
		step.Request, step.State = latestAt(answers).Request, latestAt(answers).State
	}
	return step
}

func (s *simulation) executionsOf(subject need.Subject) (executions []need.Execution) {
	for _, e := range s.needs.executions[subject] {
		executions = append(executions, e.Execution(e.node))
	}
	if s.Outcome != nil {
		if stored, _ := s.Outcome(subject); stored.Run != 0 && s.byID[stored.Run] == nil {
			executions = append(executions, stored)
		}
	}
	return executions
}

// A source is where a subject with no execution may yet come from, outside the simulation.
type source int

const (
	nowhere    source = iota
	earlier           // a run of a date before those that are played
	unknowable        // an event, a person, or something that cannot be seen
)

func (s *simulation) unplayed(subject need.Subject) source {
	date, _ := schedule.ParseDate(subject.BusinessDate)
	providers := s.providers[subject.Ref]
	if len(providers) == 0 {
		return s.expectByHand(subject.Whole(), date)
	}
	found := nowhere
	for _, t := range providers {
		found = max(found, s.unplayedBy(t, date))
		for _, root := range s.needs.executions[need.Subject{Ref: t.Ref(), BusinessDate: subject.BusinessDate}] {
			if root.opaque {
				return unknowable
			}
		}
	}
	return found
}

func (s *simulation) unplayedBy(t *trigger, date schedule.Date) (found source) {
	firings := s.firingsOn(t, date)
	switch {
	case t.After != nil:
		followed := s.providers[t.After.Ref()]
		if len(followed) == 0 && s.TrustsHands || s.unseen[t.After.Ref()] {
			return unknowable
		}
		for _, before := range followed {
			found = max(found, s.unplayedBy(before, t.days.AddOpenDays(date, -t.BusinessDateOffset)))
		}
	case (t.unseen || !t.Timed()) && len(firings) == 0 && (t.unseen || t.days.Open(date)):
		return unknowable
	case date < s.first && len(firings) > 0 && s.isToCome(&firings[len(firings)-1]):
		return earlier
	}
	return found
}

// expectByHand has a definition that no trigger runs submitted at its usual time, if it has one.
func (s *simulation) expectByHand(subject need.Subject, date schedule.Date) source {
	at, expected := s.History.usualArrival(subject.Ref, "", date, nil)
	hand := &trigger{Trigger: &spec.Trigger{Runnable: RunnableOf(subject.Ref), Overlap: string(schedule.Allow)}}
	f := &firing{trigger: hand, at: at, date: date, guessed: true}
	switch {
	case s.needs.byHand[subject]:
	case expected && s.isToCome(f):
		if _, faults := spec.NewTree(subject.Ref, s.checked); len(faults) > 0 {
			return unknowable
		}
		if s.needs.byHand == nil {
			s.needs.byHand = map[need.Subject]bool{}
		}
		s.needs.byHand[subject] = true
		s.expect(f)
	case s.TrustsHands:
		return unknowable
	}
	return nowhere
}
