package engine

import (
	"cmp"
	"slices"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// revisit has a request looked at again before the present event is done with.
func (r *Run) revisit(n *Node) {
	if !n.todo && n.Phase != PhaseEnded {
		n.todo = true
		r.todo = append(r.todo, n)
	}
}

func (r *Run) revisitAll(n *Node) {
	r.revisit(n)
	for _, kid := range n.children() {
		if kid.Phase != PhaseEnded {
			r.revisitAll(kid)
		}
	}
}

// settle advances the requests that are to be revisited, until none can go further or the slice is full.
func (r *Run) settle() {
	r.advanceRevisited()
	r.markIfUnsettled()
}

func (r *Run) advanceRevisited() {
	changedBefore := len(r.Changes.Nodes)
	for next := 0; next < len(r.todo); next++ { // the list grows meanwhile
		if r.sliceIsFull() && len(r.Changes.Nodes) >= changedBefore+min(leastChanges, r.slicing.limit) {
			r.todo = r.todo[next:]
			r.postpone()
			return
		}
		n := r.todo[next]
		n.todo = false
		phase := n.Phase
		for n.Phase != PhaseEnded && r.advance(n) {
		}
		if n.Phase != PhaseEnded {
			r.restate(n)
		}
		r.setAlarm(n)
		if n.Phase != phase {
			r.weigh(n)
			r.checkSize()
		}
	}
	r.todo = r.todo[:0]
}

// advance takes a request one phase on, and reports whether it did. It depends on the request's
// state alone, so calling it again does no harm.
func (r *Run) advance(n *Node) bool {
	r.checkClocks(n)
	if n.Phase == PhaseEnded {
		return false
	}
	order := r.orderOver(n)
	switch n.Phase {
	case PhaseFlowing:
		return r.advanceFlow(n, order)
	case PhasePost:
		return r.advancePost(n, order)
	case PhaseClaimed:
		return r.watchClaim(n, order)
	case PhaseApprovals:
		return r.advanceApprovals(n, order)
	case PhaseHeld:
		if n.Order != OrderHold || r.ends(order) {
			r.endHeld(n)
		}
		return false
	case PhaseSettling:
		return n.live == 0 && r.concludeAttempt(n)
	case PhaseWaiting:
		if r.endMetWait(n) {
			return true
		}
	default:
	}
	if r.ends(order) {
		r.cut(n, order)
		return false
	}
	if order != OrderNone {
		return false
	}
	switch n.Phase {
	case PhaseNew, PhaseNeeds, PhaseSources, PhaseAgents:
		return r.prepare(n)
	case PhaseFrozen:
		return r.thaw(n)
	case PhaseCleared:
		return !r.asksOnce(n) && r.begin(n)
	case PhaseQueued, PhaseSuspended:
		if !n.watchesFile() && !r.awaitsAgents(n, PhaseSuspended) && n.Phase == PhaseSuspended {
			n.enter(PhaseQueued)
		}
		return false
	case PhaseRetrying:
		return r.now >= n.retryAt() && r.beginAttempt(n)
	default:
		return false
	}
}

// orderOver returns the strongest order on a request or above it.
func (r *Run) orderOver(n *Node) Order {
	order := OrderNone
	for at := n; at != nil; at = at.parent {
		order = max(order, at.Order)
	}
	if n.Role == RoleSender && order <= OrderTerminate {
		return OrderNone // it is half of a task that is running
	}
	return order
}

// ends reports whether an order ends what has not started. Until its last task has finished, a
// terminate is only a hold, so that a resume can take it back.
func (r *Run) ends(order Order) bool {
	return order >= OrderCancel || (order == OrderTerminate && r.Root().running == 0)
}

// begin starts a request's body.
func (r *Run) begin(n *Node) bool {
	if n.unit.task != nil && n.Verdict == "" {
		return r.beginAttempt(n)
	}
	n.edit().Started = cmp.Or(n.Started, r.now)
	if n.unit.task != nil { // an earlier run did the work
		if err := r.checkSubrequests(n, n.detail().Subrequests); err != nil {
			return r.abort(n, reason.SubrequestsUnfit.With(err))
		}
		applySet(n)
	}
	if opener, opens := n.unit.flow.(opener); opens {
		if err := opener.open(r, n); err != nil {
			return r.abort(n, err)
		}
	}
	if n.unit.iterates() || n.unit.perTarget != nil {
		if why := r.checkExtent(n); why != nil {
			r.abortRun(why)
		}
	}
	n.enter(PhaseFlowing)
	return true
}

func (r *Run) advanceFlow(n *Node, order Order) bool {
	flow := n.unit.flow
	slot, more := flow.next(n)
	for started := 0; more && order == OrderNone; slot, more = flow.next(n) {
		if n.inBacklog && r.sliceIsFull() {
			return false
		}
		if started == childrenAtOnce || (started > 0 && r.sliceIsFull()) {
			r.revisit(n)
			return false
		}
		started++
		if !r.roomForRequest() {
			return true
		}
		flow.start(r, n, slot)
	}
	if n.live > 0 || (more && !r.ends(order)) || (n.parent == nil && len(r.slicing.copying) > 0) {
		return false
	}
	output := flow.output(n)
	if len(output) > spec.MaxListItems {
		return r.abort(n, reason.OutputTooLong.With(len(output), spec.MaxListItems))
	}
	if spec.ListBytes(output) > spec.MaxListBytes {
		return r.abort(n, reason.OutputTooLarge.With(spec.MaxListBytes>>20))
	}
	n.edit().Output = output
	if r.ends(order) && (more || slices.ContainsFunc(n.kids, order.hasCut)) {
		r.cut(n, order)
		return false
	}
	n.edit().Reason = nil // an order that took no work away explains nothing
	return r.endBody(n, flow.result(n))
}

func (r *Run) roomForRequest() bool {
	if len(r.nodes) < spec.MaxRunRequests {
		return r.checkSize()
	}
	r.abortRun(reason.TooManyRequests.With(spec.MaxRunRequests))
	return false
}

// hasCut reports whether an order took work away from a request. A terminate counts only the requests
// that it ended itself, and not one that a cancel or a timeout had cut short before.
func (o Order) hasCut(n *Node) bool {
	return n.marked(MarkCut) && n.Role != RoleSender && (o != OrderTerminate || n.State == spec.Terminated)
}
