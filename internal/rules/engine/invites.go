package engine

import (
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Invites reports whether an operation that makes no new run, and decides no approval, may change the
// request. Of a step of a run that has ended, only confirm-stopped can.
func (r *Record) Invites(operation wire.Operation) bool {
	isStep, outcome := r.Parent != 0, r.outcome()
	switch {
	case operation == wire.ConfirmStopped:
		return r.InDoubt()
	case r.Superseded() || r.InDoubt() || r.Order >= OrderCancel:
		return false
	case operation == wire.Retry:
		return isStep && outcome != "" && !outcome.Passed() && r.Role != RoleApproval
	case operation == wire.Skip:
		return isStep && r.Task != "approval" && (r.waits() || outcome == spec.Warning || (outcome != "" && !outcome.Passed()))
	case r.Phase == PhaseEnded:
		return operation == wire.Release && isStep && r.Reason.Has(reason.PastNotAfter) && !r.marked(MarkUnbound)
	}
	switch operation {
	case wire.Hold:
		return r.Order != OrderHold
	case wire.Resume:
		return r.Order != OrderNone
	case wire.Terminate:
		return !isStep && r.Order != OrderTerminate
	case wire.Release:
		return !r.marked(MarkUnbound) && (r.Phase == PhaseNeeds || r.Phase == PhaseNew && (isStep || r.Reason.Has(reason.StartsAt)))
	default:
		return operation == wire.Cancel
	}
}

// InvitesAhead is Record.Invites for a step whose turn has not come.
func (r *Run) InvitesAhead(n *Node, operation wire.Operation) bool {
	if r.Root().Phase == PhaseEnded {
		return false
	}
	switch d := r.directive(n.Path); operation {
	case wire.Hold:
		return d.Hold == nil
	case wire.Resume:
		return d.Hold != nil
	case wire.Skip:
		return d.Skip == nil && !n.unit.approves
	case wire.Unskip:
		return d.Skip != nil
	default:
		return operation == wire.Release && !d.Release
	}
}

// LosersOfSkip lists the steps that would lose their input if a step were skipped now.
func (n *Node) LosersOfSkip() []string {
	if n.Unfit() { // its earlier output is kept
		return nil
	}
	return n.inputTakers()
}
