package engine

import (
	"cmp"
	"slices"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Report takes the result of an attempt. It returns false, and changes nothing, if that process
// neither holds that attempt nor has left it in doubt.
func (r *Run) Report(process string, result *wire.Result) bool {
	n := r.claimed(result.AttemptID, process)
	if n == nil {
		return r.takeLateResult(process, result)
	}
	r.tick()
	n.edit().Process = ""
	if result.Released && n.watchesFile() {
		n.enter(PhaseQueued)
	} else {
		r.takeResult(n, result)
		r.noteDoubt(n, process, result)
	}
	r.revisit(n)
	for at := n.parent; at != nil; at = at.parent {
		if at.Order == OrderTerminate && at.running == 0 {
			r.revisitAll(at)
		} else if at.Order == OrderHold {
			r.revisit(at)
		}
	}
	r.settle()
	return true
}

func (r *Run) takeResult(n *Node, result *wire.Result) {
	record := n.edit()
	record.Verdict, record.Reason = result.State, cmp.Or(result.Why, reason.Text(result.Reason))
	record.Message, record.ExitCode, record.Output = result.Message, result.ExitCode, result.Output
	if n.Verdict == spec.Cancelled && !n.marked(MarkKill) {
		record.Verdict, record.Reason = spec.Aborted, cmp.Or(n.Reason, reason.StoppedByAgent.With())
	}
	if count := max(len(result.Output), len(result.Subrequests)); count > spec.MaxListItems {
		record.Verdict, record.Output = spec.Aborted, nil
		record.Reason = reason.WroteTooMany.With(count, spec.MaxListItems)
	} else if why := r.checkResultSize(result); why != nil {
		record.Verdict, record.Output, record.Message, record.Reason = spec.Aborted, nil, "", why
	} else if err := r.takeEffects(n, result); err != nil && n.Verdict.Passed() {
		record.Verdict, record.Reason = spec.Error, reason.Of(err)
		r.noteDenial(n, err)
	}
	if result.Hold != nil && r.Root().Order == OrderNone {
		r.order(r.Root(), OrderHold, reason.HeldByStep.With(cmp.Or(n.Path, n.Job), *result.Hold))
	}
	if sender := n.lastKid(); n.live > 0 && !n.Verdict.Passed() {
		r.order(sender, OrderCancel, reason.ReceiverStopped.With())
	}
	n.enter(PhaseSettling)
}

// takeEffects checks the set and submit lines of a result, and keeps them for when it concludes.
func (r *Run) takeEffects(n *Node, result *wire.Result) error {
	if len(result.Set)+len(result.SealedSet)+len(result.Subrequests) == 0 {
		return nil
	}
	set, err := r.setLines(n, result)
	if err == nil {
		err = r.checkSet(n, set)
	}
	if err != nil {
		return err
	}
	n.editDetail().Set = set
	if !n.Verdict.Passed() {
		return nil
	}
	if err := r.checkSubrequests(n, result.Subrequests); err != nil {
		return err
	}
	n.editDetail().Subrequests, n.editDetail().OwnOutputs = result.Subrequests, len(n.Output)
	return nil
}

func (r *Run) checkSubrequests(n *Node, subrequests []wire.Subrequest) error {
	for i, sub := range subrequests {
		if err := r.checkSubrequest(n, sub); err != nil {
			return reason.InSubrequest.With(i+1, err)
		}
	}
	return nil
}

func (r *Run) checkSubrequest(n *Node, sub wire.Subrequest) error {
	if !slices.Contains(n.unit.taskOptions.Subrequests, sub.Job) {
		return reason.NotASubrequest.With(sub.Job)
	}
	options := r.plan.unit(spec.Ref{Kind: spec.Jobs, Name: sub.Job}).options
	for name := range GivenValues(sub.Values, sub.ListValues) {
		if p := options.Parameter(name); p == nil || p.ReadOnly || p.Secret {
			return reason.NoSubrequestParameter.With(sub.Job, name)
		}
	}
	return nil
}

// concludeAttempt tries a task again, or lets its verdict stand.
func (r *Run) concludeAttempt(n *Node) bool {
	order := r.orderOver(n)
	if sender := n.failedSender(); sender != nil && !n.Verdict.Passed() && order < OrderCancel && !n.InDoubt() {
		if sender.State.Failed() && (n.marked(MarkKill) || n.Reason == nil) {
			n.edit().Verdict, n.edit().Reason = sender.State, reason.InSender.With(sender.Summary())
		}
	}
	n.edit().Marks &^= MarkKill
	switch {
	case n.Verdict == spec.Cancelled && order >= OrderCancel:
		r.cut(n, order)
		return false
	case order < OrderCancel && n.mayRetry():
		n.fileAttempt(r.now)
		n.enter(PhaseRetrying)
		return true
	}
	applySet(n)
	if len(n.detail().Subrequests) > 0 {
		n.enter(PhaseFlowing)
		return true
	}
	return r.endBody(n, n.Verdict)
}
