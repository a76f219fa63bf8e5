package engine

import (
	"cmp"
	"slices"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// An attempt that is ABORTED while it may still be running is in doubt, until its agent or an operator
// says that it has stopped. Meanwhile nothing happens that would be safe only once it has.

// DoubtQueue names the queue of the requests that are in doubt on an agent process. Those of which the
// agent will say no more have the key of no process.
func DoubtQueue(processKey string) string { return "doubt/" + processKey }

// InDoubt reports whether a request's last attempt may still be running.
func (r *Record) InDoubt() bool { return r.detail().Doubt != "" }

// EventSettled says that a run which had ended has nothing in doubt any more. It is for its trigger alone.
const EventSettled = "settled"

// SettledAt is when the run ended, or 0 while any work of it may be going on.
func (r *Run) SettledAt() Instant {
	if r.Root().doubts > 0 {
		return 0
	}
	return r.Root().Ended
}

// noteDoubt looks at a result that a process has reported, or that was made for it.
func (r *Run) noteDoubt(n *Node, process string, result *wire.Result) {
	if !result.InDoubt || n.Verdict != spec.Aborted || n.unit.taskOptions.RetryAborted || n.Role == RoleSender {
		return
	}
	n.setDoubt(n.doubtQueueAfter(process, result))
}

// doubtQueueAfter names the queue for an attempt whose result leaves it in doubt.
func (n *Node) doubtQueueAfter(process string, result *wire.Result) string {
	if result.Why.Has(reason.AgentLost) {
		return DoubtQueue(process) // it may come back
	}
	return DoubtQueue(ProcessKey(n.Agent, ""))
}

func (n *Node) setDoubt(queue string) {
	n.count(-1)
	n.editDetail().Doubt, n.edit().Queue = queue, queue
	n.count(+1)
}

// takeLateResult hears a process out on an attempt that was given up while it was silent. The verdict
// stays ABORTED, since the flow has acted on it, but the operator is told what became of the attempt.
func (r *Run) takeLateResult(process string, result *wire.Result) bool {
	n := r.byID[result.Request]
	if n == nil || n.Attempt != result.Attempt || n.detail().Doubt != DoubtQueue(process) || result.Why != nil {
		return false
	}
	r.tick()
	if result.InDoubt {
		n.setDoubt(DoubtQueue(ProcessKey(n.Agent, "")))
		return true
	}
	r.clearDoubt(n, reason.Explain(reason.ReportedLate.With(result.State), reason.Text(cmp.Or(result.Reason, result.Message))))
	r.settle()
	return true
}

// confirmStopped takes an operator's word that all that is in doubt, at or below a request, has stopped.
func (r *Run) confirmStopped(n *Node, call Call) error {
	if n.doubts == 0 {
		return wire.Conflictf("%s is %s, and is not in doubt", n.name(), n.State)
	}
	for _, doubted := range slices.Collect(n.tree()) {
		if doubted.InDoubt() {
			r.clearDoubt(doubted, call.did(reason.ConfirmedStoppedBy))
		}
	}
	return nil
}

func (r *Run) clearDoubt(n *Node, why *reason.Reason) {
	n.setDoubt("")
	n.editDetail().Remark = why
	if root := r.Root(); root.Phase == PhaseEnded && root.doubts == 0 {
		root.edit()
		r.Changes.Events = append(r.Changes.Events, Event{Type: EventSettled, Request: root.ID})
	}
	for at := n; at != nil; at = at.parent {
		if at.Phase == PhaseEnded {
			r.releaseLocks(at)
		} else if at.unit.body != nil && len(at.unit.body.undone) > 0 {
			r.revisitAll(at)
		}
	}
}

func (n *Node) firstInDoubt() *Node {
	if n.doubts == 0 {
		return nil
	}
	for below := range n.tree() {
		if below.InDoubt() {
			return below
		}
	}
	return nil
}

// doubtedUndo returns what is in doubt in a step that a request undoes, or nil.
func (n *Node) doubtedUndo() *Node {
	for _, id := range n.detail().Undoes {
		if undone := n.parent.kidByKey(id); undone != nil && undone.doubts > 0 {
			return undone.firstInDoubt()
		}
	}
	return nil
}

func errInDoubt(n *Node, operation wire.Operation) error {
	return wire.Conflictf("%s is in doubt: it may still be running on the agent %s. Wait for that agent, "+
		"or make sure that it has stopped and use confirm-stopped; then %s", n.name(), n.Agent, operation)
}
