package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// operateAhead applies an operation to a step whose turn has not come.
func (r *Run) operateAhead(n *Node, call Call) error {
	d, above := r.directive(n.Path), n.parent
	for above.IsForeseen() {
		above = above.parent
	}
	switch {
	case r.Root().Phase == PhaseEnded:
		return wire.Conflictf("run %d is %s, so step %s will not start in it%s", r.ID(), r.Root().State, n.Path, r.endedHint(n, call))
	case countsAsSuccess(above.State):
		return wire.Conflictf("step %s will not start: %s is %s", n.Path, above.Path, above.State)
	case call.Operation == wire.Hold:
		d.Hold = besides(d.Hold, call.did(reason.HeldBy))
	case call.Operation == wire.Resume && d.Hold != nil:
		d.Hold = nil
	case call.Operation == wire.Skip && n.unit.approves:
		return errApprovalSkipped(n)
	case call.Operation == wire.Skip:
		d.Skip = cmp.Or(d.Skip, call.did(reason.SkippedBy))
	case call.Operation == wire.Unskip && d.Skip != nil:
		d.Skip = nil
	case call.Operation == wire.Release:
		d.Release = true
	default:
		return wire.Conflictf("%s does not apply to step %s (%v); hold, skip or release it", call.Operation, n.Path, r.Request(n).Why)
	}
	r.direct(n.Path, func(stored *Directive) { *stored = d })
	return nil
}

// endedHint says how a restart does what an operation would have done in a run that has ended.
func (r *Run) endedHint(n *Node, call Call) string {
	switch {
	case call.Operation == wire.Retry && n.State.Passed():
		return "; restart the run with the option only=" + n.Path
	case r.Root().State == spec.Succeeded:
		return ""
	case call.Operation == wire.Skip || call.Operation == wire.Release:
		return fmt.Sprintf("; restart the run with the option %s=%s", call.Operation, n.Path)
	}
	return "; restart the run"
}

func errApprovalSkipped(n *Node) error {
	return wire.Conflictf("%s is an approval, or has one below it, and cannot be skipped; approve or reject that", n.name())
}

// waits reports whether a request has no work under way, and none below it.
func (r *Record) waits() bool {
	switch r.Phase {
	case PhaseEnded, PhaseHeld, PhaseSettling, PhaseFlowing, PhasePost, PhaseApprovals:
		return false
	case PhaseClaimed:
		return r.watchesFile()
	default:
		return true
	}
}

// skip passes a step that has its request.
func (r *Run) skip(n *Node, call Call) error {
	switch outcome := n.outcome(); {
	case outcome == spec.Skipped:
		return nil
	case n.Role == RoleApproval || n.asksApproval():
		return errApprovalSkipped(n)
	case outcome != "" && outcome != spec.Succeeded:
		return r.reopen(n, call, Directive{Skip: call.did(reason.SkippedBy)})
	case !n.waits() || n.Role == RoleSender:
		return r.forbid(n, call)
	}
	n.edit().Order = OrderNone
	if n.marked(MarkUnfit) {
		n.edit().Marks &^= MarkUnfit
		r.keep(n, r.pastOf(n).latest)
		n.editDetail().Remark = call.did(reason.ResultKeptBy)
		return nil
	}
	r.endSkipped(n, call.did(reason.SkippedBy))
	return nil
}

// asksApproval reports whether a request is an approval, or has one below it.
func (n *Node) asksApproval() bool {
	return n.Task == "approval" || (n.unit != nil && n.unit.approves) || slices.ContainsFunc(n.kids, (*Node).asksApproval)
}

// endSkipped ends a request with no work done, and no output.
func (r *Run) endSkipped(n *Node, why *reason.Reason) {
	record := n.edit()
	record.Reason, record.Output = why, nil
	record.Verdict, record.ReusedFrom = "", 0
	r.end(n, spec.Skipped)
}

// release frees a step that has its request from its times and its needs.
func (r *Run) release(n *Node, call Call) error {
	if !n.waits() && !n.marked(MarkUnbound) {
		return r.forbid(n, call)
	}
	n.edit().Marks |= MarkUnbound
	r.revisit(n)
	return nil
}

// forbid refuses an operation that a request's state rules out, and says what would work.
func (r *Run) forbid(n *Node, call Call) error {
	var hint string
	switch outcome := n.outcome(); {
	case n.Superseded():
		hint = "; it has been superseded, so name the step by its path"
	case r.Root().Phase == PhaseEnded:
		hint = r.endedHint(n, call)
	case r.orderOver(n) >= OrderCancel:
		hint = "; wait until it has stopped"
	case n.parent == nil:
		hint = "; name one of its steps, or hold, terminate or cancel the run"
	case outcome == spec.Warning:
		hint = "; skip it to go on as after a success"
	case outcome.Passed():
		hint = "; once the run has ended, a restart with the option only=" + n.Path + " runs it again"
	case outcome != "":
		hint = "; retry or skip it"
	case n.ApprovalRole() != "":
		hint = "; approve or reject it"
	case n.waits():
		hint = "; hold, skip, release or cancel it"
	case n.live > 0:
		hint = "; name a step inside it, or hold or cancel it"
	default:
		hint = "; hold or cancel it"
	}
	return wire.Conflictf("%s is %s, so %s does not apply to it%s", n.name(), n.State, call.Operation, hint)
}

// name is what a refusal calls a request.
func (n *Node) name() string {
	if n.parent == nil {
		return fmt.Sprintf("request %d", n.ID)
	} else if n.IsForeseen() {
		return "step " + n.Path
	}
	return fmt.Sprintf("request %d (step %s)", n.ID, n.Path)
}

// inputTakers lists the steps whose input list is made from a step's output.
func (n *Node) inputTakers() (paths []string) {
	for ; n.parent != nil && n.parent.unit != nil; n = n.parent {
		if u := n.parent.unit; n.Role == RoleStep && u.body.set != nil {
			next := u.body.successors(n.Slot)
			if u.body.set.Mode == spec.Serial {
				next = []int{u.body.set.Follow(n.Slot, spec.Succeeded, u.body.index)}
			}
			for _, slot := range next {
				if slot >= 0 {
					paths = append(paths, JoinPath(n.parent.Path, u.body.steps[slot].id))
				}
			}
		}
		if len(paths) == 0 && n.parent.unit.post != nil && n.Role != RolePost {
			paths = append(paths, JoinPath(n.parent.Path, postID))
		}
		if len(paths) > 0 {
			break
		}
	}
	return paths
}

// MeetsBySkip reports whether the skip of a step, in its turn, meets a need.
func (r *Run) MeetsBySkip(n *Node, wanted need.Need) bool {
	if wanted.BusinessDate != r.Header.BusinessDate || !slices.Contains(wanted.States, spec.Skipped) {
		return false
	}
	for above := n.parent; above != nil && wanted.Step != ""; above = above.parent {
		if above.Definition() == wanted.Ref && strings.HasPrefix(JoinPath(above.Path, wanted.Step)+"/", n.Path+"/") {
			return true
		}
	}
	return n.unit.any(map[*body]bool{}, func(u *unit) bool { return u.runs(wanted.Ref) })
}
