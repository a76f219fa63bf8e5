package engine

import (
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// endBody ends a request whose body has, or starts its post_process.
func (r *Run) endBody(n *Node, state spec.State) bool {
	if n.unit.post == nil || !state.Passed() {
		r.end(n, state)
		return false
	}
	n.editDetail().Body = state
	n.enter(PhasePost)
	return true
}

func (r *Run) advancePost(n *Node, order Order) bool {
	post := n.postKid()
	if post == nil && order == OrderNone {
		if r.roomForRequest() {
			r.spawn(n, RolePost, 0, postID, func(kid *Node) { kid.Input = n.outputRef() })
		}
		return true
	}
	switch {
	case n.live > 0 || (post == nil && !r.ends(order)):
	case post != nil && post.State.Passed():
		n.edit().Reason = nil
		r.end(n, n.detail().Body)
	case order == OrderTerminate && (post == nil || order.hasCut(post)), n.Order >= OrderTimeout:
		r.cut(n, order)
	case post == nil:
		n.edit().Marks |= MarkCut
		n.edit().Reason = reason.PostCancelled.With()
		r.end(n, spec.Warning)
	default:
		n.edit().Marks |= post.Marks & MarkCut
		n.edit().Reason = reason.PostEnded.With(post.State)
		r.end(n, spec.Warning)
	}
	return false
}

// cut ends a request that an order has left with work undone.
func (r *Run) cut(n *Node, order Order) {
	state := spec.Cancelled
	switch {
	case n.Order == OrderTimeout:
		state = spec.Error
	case n.Order == OrderAbort:
		state = spec.Aborted
	case order == OrderTerminate:
		state = spec.Terminated
	}
	n.edit().Marks |= MarkCut
	n.edit().Reason = n.causeOf(order)
	r.end(n, state)
}

// causeOf says who gave the order that is over a request, or why.
func (n *Node) causeOf(order Order) *reason.Reason {
	for at := n; at != nil; at = at.parent {
		switch {
		case at.Order != order:
		case at == n || order < OrderTimeout:
			return at.detail().Cause
		case at.parent == nil:
			return reason.RunStopped.With(at.detail().Cause)
		default:
			return reason.StepStopped.With(at.Path, at.detail().Cause)
		}
	}
	return nil
}

// abort ends a request with no verdict from its program. It returns false: nothing is left to advance.
func (r *Run) abort(n *Node, why error) bool {
	if r.waitsForUnknown(n, why) {
		return false
	}
	n.edit().Reason = reason.Of(why)
	r.noteDenial(n, why)
	r.end(n, spec.Aborted)
	return false
}

func (r *Run) end(n *Node, state spec.State) {
	if r.holdsBack(n, state) {
		return
	}
	if n.Process != "" {
		r.Changes.Stops = append(r.Changes.Stops, n.Process)
	}
	n.count(-1)
	record := n.edit()
	record.Phase, record.State, record.Ended = PhaseEnded, state, r.now
	record.Queue, record.Process, record.Order = n.detail().Doubt, "", OrderNone
	n.count(+1)
	n.graph = nil
	r.releaseLocks(n)
	if n.parent == nil {
		r.finishCopies()
		r.announceEnd()
		return
	}
	if n.parent.graph != nil {
		n.parent.graph.decide(n.parent.unit.body, n.Slot, n)
	}
	if !state.Passed() {
		r.noteFailure(n)
	}
	r.revisit(n.parent)
}

// releaseLocks frees those of a request that has ended, unless work that it holds them for may still be running.
func (r *Run) releaseLocks(n *Node) {
	if n.Claim() != nil && n.doubts == 0 {
		n.editDetail().Claim = nil
		r.Changes.Locks = append(r.Changes.Locks, n)
	}
}

func (r *Run) announceEnd() {
	root := r.Root()
	event := Event{Type: strings.ToLower(string(root.State)), Request: root.ID, Reason: root.Reason}
	stoppedShort := func(n *Node) bool { return n.marked(MarkShort) }
	event.Failed = slices.Contains(spec.FailedStates, root.State) ||
		root.State == spec.Warning && slices.ContainsFunc(r.nodes, stoppedShort)
	root.edit().Marks &^= MarkFailing
	if event.Failed {
		root.edit().Marks |= MarkFailing
	}
	if root.State != spec.Succeeded {
		cause := Causes(root)[0]
		event.Path, event.Reason = cause.Path, cause.Summary()
		if cause != root && root.Reason != nil {
			event.Reason = root.Reason
		} else if cause != root {
			root.edit().Reason = reason.StepEnded.With(cause.Path, cause.State)
		}
	}
	r.Changes.Events = append(r.Changes.Events, event)
}
