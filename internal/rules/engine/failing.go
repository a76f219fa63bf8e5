package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// failingDelay is how long the event failing waits. A run that ends within it raises only the event of its end.
const failingDelay = 3 * time.Second

// A Failure is the step that a run is bound to fail by.
type Failure struct {
	Request int64
	TellAt  Instant // 0 once the event has been raised
}

// Failing reports whether a run has not ended and is bound to fail, given its root.
func (r *Record) Failing() bool { return r.marked(MarkFailing) && r.Phase != PhaseEnded }

// CountsAsFailed reports whether a run is one that a notification of failed tells of, given its root.
func (r *Record) CountsAsFailed() bool { return r.marked(MarkFailing) }

// noteFailure marks the run as failing if a request's end will fail it.
func (r *Run) noteFailure(n *Node) {
	root := r.Root()
	if n.parent == nil || root.detail().Failure != nil || !n.failsRun() {
		return
	}
	root.edit().Marks |= MarkFailing
	if n.hasNewFailure() {
		root.editDetail().Failure = &Failure{Request: n.ID, TellAt: r.now.Add(failingDelay)}
		r.revisit(root)
	}
}

// hasNewFailure reports whether a request has failed by something that has not been told of: not by
// a failure that is kept from before, nor by one that was there at the last retry.
func (n *Node) hasNewFailure() bool {
	return slices.ContainsFunc(Causes(n), func(cause *Node) bool { return !cause.marked(MarkKept|MarkTold) && cause.ReusedFrom == 0 })
}

func (r *Run) tellFailing(root *Node) {
	failure := root.detail().Failure
	root.editDetail().Failure = &Failure{Request: failure.Request}
	cause := Causes(r.byID[failure.Request])[0]
	event := Event{Type: "failing", Request: cause.ID, Path: cause.Path, Reason: cause.Summary(), Failed: true}
	r.Changes.Events = append(r.Changes.Events, event)
}

// reviewFailing looks at a run anew after a retry or a skip, so that its next failure is told.
func (r *Run) reviewFailing() {
	root := r.Root()
	pending := root.detail().Failure
	root.edit().Marks &^= MarkFailing
	root.editDetail().Failure = nil
	for _, n := range Causes(root) {
		if !slices.Contains(spec.FailedStates, n.outcome()) {
			continue
		}
		if pending != nil && pending.TellAt == 0 {
			n.edit().Marks |= MarkTold
		}
		for at := n; at != nil; at = at.parent {
			r.noteFailure(at)
		}
	}
	r.revisit(root)
}

// failsRun reports whether a request has ended in a way that fails every request above it.
func (n *Node) failsRun() bool {
	state := n.outcome()
	for at := n; at.parent != nil; at = at.parent {
		state = at.parent.failsBy(at, state)
		if state == "" {
			return false
		}
	}
	return true
}

// failsBy returns the failure that a request is bound to end in, if a child ends in a state; or "".
func (n *Node) failsBy(kid *Node, state spec.State) spec.State {
	switch {
	case !slices.Contains(spec.FailedStates, state) || kid.Role == RolePost || kid.Role == RoleSender || n.unit == nil:
		return ""
	case n.outcome() != "":
		return n.outcome()
	case kid.Role != RoleStep:
		return state
	}
	b := n.unit.body
	switch {
	case b.set != nil && state == spec.Expired:
		return state
	case b.set != nil && (b.selects(kid.Slot) || b.blocks(kid.Slot, state)):
		return spec.Error
	case b.set != nil:
		return ""
	case b.stepset.StatusFrom != "" && b.index[b.stepset.StatusFrom] != kid.Slot:
		return ""
	case b.stepset.StatusFrom != "" || n.startsInTurn() || b.stopsAt(kid.Slot, state):
		return state
	}
	return "" // a later step decides
}

// blocks reports whether the failure of a job set's step is sure to keep another from running.
func (b *body) blocks(slot int, state spec.State) bool {
	if b.set.Mode == spec.Serial {
		return b.stopsUnlinked(slot, state)
	}
	return b.set.Mode == spec.Graph && slices.ContainsFunc(b.dependents[slot], func(dependent int) bool {
		return len(b.after[dependent]) == 1 && cmp.Or(b.set.Steps[dependent].When, spec.AllSucceeded) == spec.AllSucceeded
	})
}
