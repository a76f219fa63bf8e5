package engine

import (
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A request with once_per_business_date asks, last before its body, whether it may start. Its caller
// answers in the same commit, and sees to it that no two servers answer at once.

// askOnceAgainAfter is how soon a request asks again if history could not tell, as just after an upgrade.
const askOnceAgainAfter = 2 * time.Second

// An AwaitedHistory is the answer to whether a definition has run for the business date.
type AwaitedHistory struct{ Since Instant }

func (AwaitedHistory) describe() (*reason.Reason, string) { return reason.WaitsForHistory.With(), "" }

// OnlyOnce reports whether a request must be the only execution of its definition for the business date.
func (r *Run) OnlyOnce(n *Node) bool {
	return n.unit.options != nil && n.unit.options.OncePerBusinessDate && !r.Header.Force && n.ReusedFrom == 0
}

func (r *Run) asksOnce(n *Node) bool {
	if !r.OnlyOnce(n) || n.marked(MarkOnce) {
		return false
	}
	n.editDetail().Awaits = AwaitedHistory{Since: r.now}
	n.enter(PhaseOnce)
	r.Changes.Once = append(r.Changes.Once, n)
	return true
}

// Definition names the job or the job set that a request runs.
func (r *Record) Definition() spec.Ref { return spec.Runnable{Job: r.Job, JobSet: r.JobSet}.Ref() }

// Executions lists the run's executions of a job or a job set. One that has been let start counts as started.
func (r *Run) Executions(definition spec.Ref) (executions []need.Execution) {
	for _, n := range r.nodes {
		if n.Role != RoleTarget && n.Definition() == definition {
			executions = append(executions, r.Execution(n))
		}
	}
	return executions
}

// Execution is how a request stands, for needs and for once_per_business_date.
func (r *Run) Execution(n *Node) need.Execution {
	return need.Execution{
		Run: r.ID(), Request: n.ID, Chain: r.firstOfChain(), Path: n.Path, State: n.State, Superseded: n.Superseded(),
		Created: int64(max(n.Created, r.Root().Created)), // one that is kept has the time of the run that it was copied from
		Started: n.StartedForOnce() || n.marked(MarkOnce) && n.Phase != PhaseEnded,
	}
}

// StartedForOnce reports whether a request counts as started under once_per_business_date. One that only takes
// over an earlier result, and is no success, does not: the request that did the work says whether that failed.
func (r *Record) StartedForOnce() bool {
	return r.Started != 0 && (r.ReusedFrom == 0 || !r.State.Ended() || r.State == spec.Succeeded)
}

// RefuseOnce says why a request may not start beside the executions of its definition and business date, or is nil.
func (r *Run) RefuseOnce(n *Node, executions []need.Execution) *reason.Reason {
	if need.Forbids(executions, r.Execution(n), n.unit.task != nil) {
		return reason.RanAlready.With(n.Definition(), r.Header.BusinessDate)
	}
	return nil
}

// DecideOnce answers a request that has asked, given every execution of its definition and business date.
func (r *Run) DecideOnce(n *Node, executions []need.Execution) {
	if n.Phase != PhaseOnce {
		return
	}
	r.tick()
	n.editDetail().Awaits = nil
	if why := r.RefuseOnce(n, executions); why != nil {
		r.abort(n, why)
	} else {
		n.edit().Marks |= MarkOnce
		n.enter(PhaseCleared)
	}
	r.revisit(n)
	r.settle()
}
