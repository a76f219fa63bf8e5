package engine

import (
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// restate derives what an unfinished request shows from its phase and the orders over it.
func (r *Run) restate(n *Node) {
	order := r.orderOver(n)
	state, why, queue := r.stateOfPhase(n)
	switch {
	case n.marked(MarkKill) || order >= OrderCancel:
		state, why = spec.Cancelling, n.causeOf(order)
	case n.Order == OrderTerminate:
		state, why = spec.Terminating, n.causeOf(order)
	case n.Order == OrderHold && n.running > 0:
		state, why = spec.Holding, n.causeOf(OrderHold)
	case n.Order == OrderHold, order != OrderNone && (state == spec.Ready || state == spec.Waiting):
		state, why = spec.Hold, n.causeOf(order)
	}
	if order != OrderNone && n.Phase != PhaseWaiting {
		queue = ""
	}
	if n.InDoubt() {
		queue = n.detail().Doubt
	}
	if n.Phase == PhaseHeld {
		finished, _ := r.awaited(n)
		why = reason.And.With(why, finished)
	}
	if n.Phase == PhaseSettling {
		why = n.Reason
	}
	if queue != "" && n.Queue != queue && r.now != n.Created {
		n.edit().Queued = r.now
	}
	if n.State != state || !reason.Equal(n.Reason, why) || n.Queue != queue {
		record := n.edit()
		record.State, record.Reason, record.Queue = state, why, queue
	}
	if claim := n.Claim(); claim != nil && !claim.Held && claim.Paused != (order != OrderNone) {
		n.editDetail().Claim.Paused = !claim.Paused
		r.Changes.Locks = append(r.Changes.Locks, n)
	}
}

// stateOfPhase is a request's state, reason and queue when no order is over it.
func (r *Run) stateOfPhase(n *Node) (state spec.State, why *reason.Reason, queue string) {
	switch n.Phase {
	case PhaseNew:
		if r.Header.Ordered {
			return spec.Waiting, reason.OrderedFor.With(r.due(n).Time()), ""
		} else if r.gated(n) {
			return spec.Waiting, reason.WaitsForTurn.With(), ""
		} else if r.now < r.startsAt(n) {
			return spec.Waiting, reason.StartsAt.With(r.startsAt(n).Time()), ""
		} else if doubted := n.doubtedUndo(); doubted != nil {
			return spec.Blocked, reason.UndoesDoubted.With(doubted.Path), ""
		}
	case PhaseApprovals:
		if pending := n.pendingApprovals(); len(pending) > 0 {
			return spec.Blocked, reason.AsksApprovalAnew.With(pending[0].Path), ""
		}
	case PhaseNeeds, PhaseFrozen, PhaseAgents, PhaseSuspended, PhaseLocks, PhaseOnce, PhaseWaiting:
		why, queue = r.awaited(n)
		return spec.Blocked, why, queue
	case PhaseUndecided:
		return spec.Blocked, ErrUnknown, ""
	case PhaseRetrying:
		return spec.Waiting, reason.RetriesAt.With(n.retryAt().Time()), ""
	case PhaseQueued:
		return n.queuedState()
	case PhaseClaimed:
		if n.watchesFile() {
			why, _ = r.awaited(n)
			return spec.Blocked, why, ""
		}
		return spec.Running, nil, ""
	case PhaseSettling, PhaseFlowing:
		return spec.Running, nil, ""
	case PhasePost:
		return spec.Completed, nil, ""
	default:
	}
	return spec.Ready, nil, ""
}

// awaited says what keeps a request BLOCKED, and names its queue.
func (r *Run) awaited(n *Node) (why *reason.Reason, queue string) {
	switch awaits := n.detail().Awaits; {
	case n.Phase == PhaseNeeds || n.waitsForRun():
		return describeNeeds(n.unmet())
	case awaits == nil:
		return reason.WaitsForLocks.With(), "" // the lock table has yet to see it
	default:
		return awaits.describe()
	}
}

func (r *Run) gated(n *Node) bool {
	return n.parent == nil && r.Header.Gated && !n.marked(MarkReleased) && n.Phase != PhaseEnded
}

// Gated reports whether the run still waits for its trigger to release it.
func (r *Run) Gated() bool { return r.gated(r.Root()) }
