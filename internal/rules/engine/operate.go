package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A Call is an operation on a request of a run.
type Call struct {
	Request   int64
	Path      string // of a step below that request, which need not have started
	Operation wire.Operation
	Reason    string
	Values    Values // for a retry

	User       string
	Groups     []string
	MayExecute bool // the user may have the run's work done, as it takes to resume a result that does not fit
}

// did words what the caller has done, given a code whose one argument is the user.
func (c Call) did(code reason.Code) *reason.Reason {
	return reason.Explain(code.With(c.User), reason.Text(c.Reason))
}

// Target finds the step that a call is about. One whose turn has not come has no id.
func (r *Run) Target(call Call) (*Node, error) {
	n := r.byID[call.Request]
	if n == nil {
		return nil, wire.NotFound("request", call.Request)
	} else if call.Path == "" {
		return n, nil
	}
	return r.locate(strings.Trim(JoinPath(n.Path, call.Path), "/"))
}

// Operate applies an operation that makes no new run. If it returns an error, nothing has changed.
func (r *Run) Operate(call Call) error {
	n, err := r.Target(call)
	if err != nil {
		return err
	}
	r.tick()
	if n.IsForeseen() {
		return r.operateAhead(n, call)
	}
	if call.Operation == wire.Retry || call.Operation == wire.Skip {
		r.finishCopies()
	}
	err = r.operate(n, call)
	r.settle()
	return err
}

// Outcome is the step of a call that has been applied, as the API shows it. After a retry or a skip
// of a failure, that is the step which has taken its place.
func (r *Run) Outcome(call Call) wire.Request {
	n, err := r.Target(call)
	if err == nil && n.Superseded() && n.Role != RoleApproval {
		n, err = r.locate(n.Path)
	}
	if err != nil { // the flow has yet to make the list that it is part of
		return r.Request(r.byID[call.Request])
	}
	request := r.Request(n)
	if call.Operation == wire.Skip {
		request.Effect = &wire.Effect{}
		if len(n.Output) == 0 {
			request.Effect.LoseInput = n.inputTakers()
		}
	}
	return request
}

// keptOperations bounds how many keys a request remembers.
const keptOperations = 32

// Applied reports whether the operation with a key has been applied to the request.
func (r *Record) Applied(key string) bool { return slices.Contains(r.detail().Operations, key) }

// NoteApplied makes Applied true of a key, so that a call which comes twice, or late, undoes no later one.
func (r *Run) NoteApplied(n *Node, key string) {
	keys := n.detail().Operations
	n.editDetail().Operations = slices.Concat(keys[max(0, len(keys)+1-keptOperations):], []string{key})
}

func (r *Run) operate(n *Node, call Call) error {
	operation, isStep := call.Operation, n.parent != nil
	switch {
	case operation == wire.Approve || operation == wire.Reject:
		return r.decideApproval(n, call)
	case operation == wire.ConfirmStopped:
		return r.confirmStopped(n, call)
	case operation == wire.Skip && n.State == spec.Skipped:
		return nil
	case n.Superseded(), r.Root().Phase == PhaseEnded, r.orderOver(n) >= OrderCancel && operation != wire.Cancel:
		return r.forbid(n, call)
	case operation == wire.Retry && isStep:
		return r.retry(n, call)
	case operation == wire.Skip && isStep:
		return r.skip(n, call)
	case operation == wire.Release && isStep && r.failedPastNotAfter(n):
		n.edit().Marks |= MarkUnbound // for the request that takes its place
		return nil
	case n.Phase == PhaseEnded:
		return r.forbid(n, call)
	}
	switch operation {
	case wire.Hold:
		r.hold(n, call.did(reason.HeldBy))
	case wire.Terminate:
		if isStep {
			return wire.Conflictf("request %d is a step, and is %s; terminate its run, %d, or cancel the step", n.ID, n.State, r.ID())
		}
		r.order(n, OrderTerminate, call.did(reason.TerminatedBy))
	case wire.Resume:
		if n.Order == OrderNone {
			return wire.Conflictf("request %d is %s%s", n.ID, n.State, n.resumeHint())
		}
		if r.Unsettled() && r.ends(n.Order) {
			return wire.Conflictf("run %d has no task left at work, so it is too late to take its terminate back", n.ID)
		}
		if n.Unfit() {
			return r.redo(n, call)
		}
		r.order(n, OrderNone, nil)
	case wire.Cancel:
		if n.Order < OrderCancel {
			r.order(n, OrderCancel, call.did(reason.CancelledBy))
		}
	case wire.Release:
		return r.release(n, call)
	default:
		return r.forbid(n, call)
	}
	return nil
}

func (n *Node) resumeHint() string {
	for at := n.parent; at != nil; at = at.parent {
		if at.Order != OrderNone {
			return fmt.Sprintf(", and the hold is on request %d above it; resume that one", at.ID)
		}
	}
	return "; only HOLD, HOLDING and TERMINATING can be resumed"
}

func (r *Run) order(n *Node, order Order, cause *reason.Reason) {
	n.edit().Order, n.editDetail().Cause = order, cause
	r.revisitAll(n)
}

// Release lets a gated run start or, given a reason, puts it on hold.
func (r *Run) Release(holdReason string) {
	if !r.Gated() {
		return
	}
	r.tick()
	root := r.Root()
	root.edit().Marks |= MarkReleased
	if holdReason != "" && root.Order == OrderNone {
		r.order(root, OrderHold, reason.Text(holdReason))
	}
	r.revisit(root)
	r.settle()
}
