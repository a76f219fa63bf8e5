package engine

import (
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A hold on a step that runs lets its work finish. The step then keeps its verdict but does not end,
// so that nothing which follows it starts, until it is resumed.

// An AwaitedResume is the end that a held step has come to.
type AwaitedResume struct {
	State  spec.State
	Reason *reason.Reason
	At     Instant
}

func (a AwaitedResume) describe() (*reason.Reason, string) {
	return reason.Explain(reason.FinishedUnderHold.With(a.State), a.Reason), ""
}

// holdsBack keeps a step from ending if it is held, and reports whether it did.
func (r *Run) holdsBack(n *Node, state spec.State) bool {
	isStep := n.parent != nil && n.Role != RoleSender
	if n.Order != OrderHold || !isStep || !n.hasStarted() || n.Phase == PhaseHeld || r.ends(r.orderOver(n)) {
		return false
	}
	n.enter(PhaseHeld)
	n.editDetail().Awaits = AwaitedResume{State: state, Reason: n.Reason, At: r.now}
	r.noteFailure(n)
	return true
}

// endHeld ends a step as it would have ended without its hold.
func (r *Run) endHeld(n *Node) {
	finished := n.detail().Awaits.(AwaitedResume)
	n.edit().Reason = finished.Reason
	r.end(n, finished.State)
	n.edit().Ended = finished.At
}

// outcome is how a request's work has ended, or "" if it has not.
func (r *Record) outcome() spec.State {
	switch r.Phase {
	case PhaseEnded:
		return r.State
	case PhaseHeld:
		return r.detail().Awaits.(AwaitedResume).State
	default:
		return ""
	}
}
