package engine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// stir has a request looked at again before the present event is done with.
func (r *Run) stir(n *Node) {
	if !n.todo && n.Phase != phaseEnded {
		n.todo = true
		r.todo = append(r.todo, n)
	}
}

func (r *Run) stirAll(n *Node) {
	r.stir(n)
	for _, kid := range n.kids {
		if kid.Phase != phaseEnded {
			r.stirAll(kid)
		}
	}
}

// settle advances the stirred requests until none can go further.
func (r *Run) settle() {
	for len(r.todo) > 0 {
		n := r.todo[0]
		r.todo, n.todo = r.todo[1:], false
		for n.Phase != phaseEnded && r.advance(n) {
		}
		if n.Phase != phaseEnded {
			r.restate(n)
		}
		r.setAlarm(n)
	}
	r.todo = nil
}

// advance takes a request one phase on, and reports whether it did. It depends on the request's
// state alone, so calling it again does no harm.
func (r *Run) advance(n *Node) bool {
	if r.checkClocks(n); n.Phase == phaseEnded {
		return false
	}
	order := r.orderOver(n)
	switch n.Phase {
	case phaseFlowing:
		return r.advanceFlow(n, order)
	case phasePost:
		return r.advancePost(n, order)
	case phaseClaimed:
		return r.watchClaim(n, order)
	case phaseSettling:
		return n.live == 0 && r.concludeAttempt(n)
	default:
	}
	if r.ends(order) {
		r.cut(n, order)
		return false
	}
	if order != orderNone {
		return false
	}
	switch n.Phase {
	case phaseNew, phaseSources, phaseAgents:
		return r.prepare(n)
	case phaseCleared:
		return r.begin(n)
	case phaseRetrying:
		return r.now >= n.retryAt() && r.beginAttempt(n)
	default:
		return false
	}
}

// orderOver returns the strongest order on a request or above it.
func (r *Run) orderOver(n *Node) Order {
	order := orderNone
	for at := n; at != nil; at = at.parent {
		order = max(order, at.Order)
	}
	if n.Role == roleSender && order <= orderTerminate {
		return orderNone // it is half of a task that is running
	}
	return order
}

// ends reports whether an order ends what has not started. Until its last task has finished, a
// terminate is only a hold, so that a resume can take it back.
func (r *Run) ends(order Order) bool {
	return order >= orderCancel || (order == orderTerminate && r.Root().running == 0)
}

// begin starts a request's body.
func (r *Run) begin(n *Node) bool {
	if n.unit.task != nil && n.Verdict == "" {
		return r.beginAttempt(n)
	}
	n.Started = cmp.Or(n.Started, r.now)
	if n.unit.task != nil { // an earlier run did the work
		if err := r.checkSubrequests(n, n.more().Subrequests); err != nil {
			return r.abort(n, fmt.Errorf("what it submitted does not suit the current definitions: %w", err))
		}
		r.applySet(n)
	}
	if opener, opens := n.unit.flow.(opener); opens {
		if err := opener.open(r, n); err != nil {
			return r.abort(n, err)
		}
	}
	r.enter(n, phaseFlowing)
	return true
}

func (r *Run) advanceFlow(n *Node, order Order) bool {
	flow := n.unit.flow
	slot, more := flow.next(n)
	for ; more && order == orderNone; slot, more = flow.next(n) {
		if !r.roomForRequest() {
			return true
		}
		flow.start(r, n, slot)
	}
	if n.live > 0 || (more && !r.ends(order)) {
		return false
	}
	output := flow.output(n)
	if len(output) > spec.MaxListItems {
		return r.abort(n, fmt.Errorf("its output of %d items is over the limit of %d in a list", len(output), spec.MaxListItems))
	}
	n.Output = output
	if r.ends(order) && (more || n.hasCutKid()) {
		r.cut(n, order)
		return false
	}
	n.Reason = "" // an order that took no work away explains nothing
	return r.endBody(n, flow.result(n))
}

func (r *Run) roomForRequest() bool {
	if len(r.nodes) < spec.MaxRunRequests {
		return true
	}
	r.order(r.Root(), orderAbort, fmt.Sprintf("the run has reached the limit of %d requests", spec.MaxRunRequests))
	return false
}

func (n *Node) hasCutKid() bool {
	for _, kid := range n.kids {
		if kid.marked(markCut) && kid.Role != roleSender {
			return true
		}
	}
	return false
}

func (r *Run) endBody(n *Node, state spec.State) bool {
	if n.unit.post == nil || !state.Passed() {
		r.end(n, state)
		return false
	}
	n.edit().Body = state
	r.enter(n, phasePost)
	return true
}

func (r *Run) advancePost(n *Node, order Order) bool {
	post := n.postKid()
	if post == nil && order == orderNone {
		if r.roomForRequest() {
			r.spawn(n, rolePost, 0, postID, func(kid *Node) { kid.Input = n.outputRef() })
		}
		return true
	}
	switch {
	case n.live > 0 || (post == nil && !r.ends(order)):
	case post != nil && post.State.Passed():
		n.Reason = ""
		r.end(n, n.More.Body)
	case order == orderTerminate && (post == nil || post.marked(markCut)), n.Order >= orderTimeout:
		r.cut(n, order)
	case post == nil:
		n.Marks, n.Reason = n.Marks|markCut, "its post_process was cancelled"
		r.end(n, spec.Warning)
	default:
		n.Marks, n.Reason = n.Marks|post.Marks&markCut, "its post_process ended "+string(post.State)
		r.end(n, spec.Warning)
	}
	return false
}

func (n *Node) postKid() *Node {
	if last := n.lastKid(); last != nil && last.Role == rolePost {
		return last
	}
	return nil
}

func (n *Node) lastKid() *Node {
	if len(n.kids) == 0 {
		return nil
	}
	return n.kids[len(n.kids)-1]
}

// cut ends a request that an order has left with work undone.
func (r *Run) cut(n *Node, order Order) {
	state := spec.Cancelled
	switch {
	case n.Order == orderTimeout:
		state = spec.Error
	case n.Order == orderAbort:
		state = spec.Aborted
	case order == orderTerminate:
		state = spec.Terminated
	}
	n.Marks |= markCut
	n.Reason = n.causeOf(order)
	r.end(n, state)
}

// causeOf says who gave the order that is over a request, or why.
func (n *Node) causeOf(order Order) string {
	for at := n; at != nil; at = at.parent {
		if at.Order == order && at != n && order >= orderTimeout {
			return cmp.Or(at.Path, "the run") + " was stopped: " + at.more().Cause
		} else if at.Order == order {
			return at.more().Cause
		}
	}
	return ""
}

// abort ends a request with no verdict from its program. It returns false: nothing is left to advance.
func (r *Run) abort(n *Node, why error) bool {
	n.Reason = why.Error()
	r.noteDenial(n, why)
	r.end(n, spec.Aborted)
	return false
}

func (r *Run) end(n *Node, state spec.State) {
	if n.Process != "" {
		r.Changes.Stops = append(r.Changes.Stops, n.Process)
	}
	n.count(-1)
	n.Phase, n.State, n.Ended = phaseEnded, state, r.now
	n.Queue, n.Process, n.Order, n.graph = "", "", orderNone, nil
	n.count(+1)
	r.touch(n)
	if n.Claim() != nil {
		n.More.Claim = nil
		r.Changes.Locks = append(r.Changes.Locks, n)
	}
	if n.parent == nil {
		r.announceEnd()
		return
	}
	if n.parent.graph != nil {
		n.parent.graph.decide(n.parent.unit.body, n.Slot, n)
	}
	r.stir(n.parent)
}

func (r *Run) announceEnd() {
	root := r.Root()
	event := Event{Type: strings.ToLower(string(root.State)), Request: root.ID, Reason: root.Reason}
	event.Failed = root.State.Failed() || root.State == spec.Expired
	for i := 0; root.State == spec.Warning && !event.Failed && i < len(r.nodes); i++ {
		event.Failed = r.nodes[i].marked(markShort)
	}
	if root.State != spec.Succeeded {
		cause := Causes(root)[0]
		event.Path, event.Reason = cause.Path, cause.summary()
		if cause != root && root.Reason != "" {
			event.Reason = root.Reason
		} else if cause != root {
			root.Reason = fmt.Sprintf("step %s ended %s", cause.Path, cause.State)
		}
	}
	r.Changes.Events = append(r.Changes.Events, event)
}
