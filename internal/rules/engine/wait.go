package engine

import (
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// beginWait starts a task that no agent runs: an approval, or a wait for another run.
func (r *Run) beginWait(n *Node) bool {
	n.editDetail().Since = r.now
	r.startAttempt(n, PhaseWaiting)
	if approval := n.unit.task.Approval; approval != nil {
		n.editDetail().Awaits = AwaitedApproval{Role: approval.Role, Barred: r.Root().Causers()}
		n.edit().Message = r.expandMasked(n, approval.Prompt)
		why := reason.Explain(reason.NeedsApproval.With(approval.Role), reason.Text(n.Message))
		r.Changes.Events = append(r.Changes.Events, Event{Type: "approval", Request: n.ID, Path: n.Path, Reason: why})
	}
	return true
}

// ApprovalQueue is the Record.Queue of the requests that wait for a person.
const ApprovalQueue = "approval"

func (r *Run) endWait(n *Node, verdict spec.State, why *reason.Reason) {
	if n.Process != "" {
		r.Changes.Stops = append(r.Changes.Stops, n.Process)
	}
	record := n.edit()
	record.Process, record.Verdict, record.Reason = "", verdict, why
	n.enter(PhaseSettling)
	r.revisit(n)
}

func (r *Run) timeOutWait(n *Node) {
	if n.Phase == PhaseQueued {
		n.edit().Attempt++ // no agent took it, but it counts against retries
	}
	r.endWait(n, spec.Error, reason.TimedOut.With(n.timeout()))
}

// ApprovalRole returns the role whose approval a request waits for, or "".
func (r *Record) ApprovalRole() string {
	if approval, is := r.detail().Awaits.(AwaitedApproval); is && r.Phase == PhaseWaiting {
		return approval.Role
	}
	return ""
}

// BarsApprover reports whether a user has had a hand in what an approval is about, and so cannot give it.
func (r *Record) BarsApprover(h *Header, user string) bool {
	awaited, _ := r.detail().Awaits.(AwaitedApproval)
	return slices.ContainsFunc(append(h.Causers(), awaited.Barred...), func(other string) bool { return access.SameUser(other, user) })
}

func (r *Run) decideApproval(n *Node, call Call) error {
	if n.ApprovalRole() == "" {
		return wire.Conflictf("request %d is %s, and does not wait for an approval", n.ID, n.State)
	}
	verdict, said := spec.Error, reason.RejectedBy
	if call.Operation == wire.Approve {
		verdict, said = spec.Succeeded, reason.ApprovedBy
	}
	n.editDetail().Remark = call.did(said)
	r.endWait(n, verdict, nil)
	return nil
}
