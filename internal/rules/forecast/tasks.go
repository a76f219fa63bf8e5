package forecast

import (
	"slices"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// startTask decides when and how a request's present attempt ends.
func (s *simulation) startTask(t step) {
	n, note, now := t.node, t.note(t.node), s.world.now
	if n.IsStopping() {
		note.attempt = n.Attempt + 1
		s.schedule(&event{at: now, step: t, attempt: n.Attempt, verdict: spec.Cancelled}, t.date)
	}
	if note.attempt == n.Attempt+1 {
		return
	}
	note.attempt = n.Attempt + 1
	s.takeSlot(t)
	started := n.AttemptStarted()
	if n.Undecided() {
		started = max(now, t.NotBeforeOf(n))
		note.started = started
	}
	elapsed := now.Sub(started)
	length := s.durationOf(t, started, elapsed)
	if length < elapsed {
		length = elapsed + max(elapsed/overrunShare, time.Second)
	}
	verdict := spec.Succeeded
	if timeout := n.AttemptTimeout(); timeout > 0 && length > timeout {
		length, verdict = max(timeout, elapsed), spec.Error
	}
	if s.named(t, s.WhatIf.Fail) {
		verdict = spec.Error
	}
	s.schedule(&event{at: started.Add(length), step: t, attempt: n.Attempt, verdict: verdict}, t.date)
}

// overrunShare says how much longer a task takes that has outlasted all its history: a tenth of its time so far.
const overrunShare = 10

func (s *simulation) endTask(e *event) {
	n := e.node
	if n.Attempt != e.attempt || n.Phase != engine.PhaseClaimed && !n.Undecided() && n.ApprovalRole() == "" {
		return // a timeout or an order has ended it
	}
	s.cause = e.step
	if n.Undecided() || n.MaySubmit() {
		e.opaque = true
		s.wakeAllWaiters()
	}
	e.AssumeResult(n, e.verdict)
	s.touch(e.run)
}

// durationOf is how long a task takes, given that it has run for some time already.
func (s *simulation) durationOf(t step, started engine.Instant, elapsed time.Duration) time.Duration {
	n := t.node
	if n.Role == engine.RoleSender {
		return 0 // the receiving end has the transfer's time
	}
	unknowable := n.Undecided() || n.Task == "approval" || n.Task == "wait"
	if unknowable {
		t.guess(nil)
	}
	if length, found := s.whatIfDuration(t, started); found {
		return length
	}
	ofStep, _ := n.ExpectedDurations()
	past := t.past()
	if past == nil && ofStep == "" && !n.IsPartOfJob() {
		past = s.History.ofJob(n.Job)
	}
	if past != nil {
		estimate := past.on(t.kind, t.days)
		t.note(n).usual, s.varies = estimate.usual, s.varies || len(estimate.luck) > 1
		return estimate.duration(s.night, elapsed)
	}
	for at := n; at != nil; at = at.Above() {
		ofStep, ofJob := at.ExpectedDurations()
		if ofStep == "" && ofJob == "" {
			continue
		}
		whole := ofStep.Or(ofJob.Or(0))
		if at == n {
			t.note(n).usual = whole
			return whole
		}
		t.guess(at)
		return t.shareOf(at, whole, started)
	}
	t.guess(nil)
	return 0
}

// shareOf gives a task what is left of the duration of a request above it, so that the whole takes that long.
func (t step) shareOf(above *engine.Node, whole time.Duration, started engine.Instant) time.Duration {
	note := t.note(above)
	if note.anchor == 0 {
		note.anchor = started
		if t.stored != nil && t.stored.Node(above.ID) != nil && t.stored.Node(above.ID).Started != 0 {
			note.anchor = above.Started
		}
	}
	return max(whole-started.Sub(note.anchor), 0)
}

// guess marks a request, and those above it short of one whose duration is given.
func (t step) guess(given *engine.Node) {
	for at := t.node; at != nil && at != given; at = at.Above() {
		t.note(at).guessed = true
	}
}

func (s *simulation) whatIfDuration(t step, started engine.Instant) (time.Duration, bool) {
	for at := t.node; at != nil && len(s.WhatIf.Durations) > 0; at = at.Above() {
		for _, name := range namesOf(at) {
			if whole, found := s.WhatIf.Durations[name]; found {
				s.matched[name] = true
				if at == t.node {
					return whole, true
				}
				return t.shareOf(at, whole, started), true
			}
		}
	}
	return 0, false
}

// named reports whether a task of the date, or a request above it, has one of some names.
func (s *simulation) named(t step, names []string) (found bool) {
	for at := t.node; at != nil && len(names) > 0 && t.date == s.date; at = at.Above() {
		for _, name := range namesOf(at) {
			if slices.Contains(names, name) {
				s.matched[name], found = true, true
			}
		}
	}
	return found
}

// namesOf lists what a WhatIf may call a request.
func namesOf(n *engine.Node) (names []string) {
	for at := n; at != nil; at = at.Above() {
		if !at.IsPartOfJob() {
			names = append(names, engine.JoinPath(at.Definition().Name, pathFrom(at, n)))
		}
	}
	return names
}

// pathFrom is a request's path from one at or above it.
func pathFrom(above, n *engine.Node) string { return strings.TrimPrefix(n.Path[len(above.Path):], "/") }
