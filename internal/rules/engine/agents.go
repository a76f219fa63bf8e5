package engine

import (
	"cmp"
	"time"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// An agent-bound job starts neither itself nor a task while an agent of its targets is down.

// boundJob returns the agent-bound job that a request is, or is a task of; or nil.
func (n *Node) boundJob() *spec.Job {
	job := n.holder().unit.job
	if job == nil || n.Role == RoleSender || !*cmp.Or(job.AgentBound, new(job.Each())) {
		return nil
	}
	return job
}

// awaitsAgents keeps a request in a phase while an agent is down, and aborts it after the job's agent_timeout.
func (r *Run) awaitsAgents(n *Node, phase Phase) bool {
	down := r.downAgent(n)
	if down == "" {
		return false
	}
	awaited := AwaitedAgent{Name: down, Since: r.now}
	if before, waiting := n.detail().Awaits.(AwaitedAgent); waiting && n.Phase == phase {
		awaited.Since = before.Since
	}
	if n.Phase != phase || n.detail().Awaits != awaited {
		n.editDetail().Awaits = awaited
		n.enter(phase)
	}
	if limit := r.deadlines(n).agents; limit != 0 && limit <= r.now {
		r.abort(n, reason.AgentStayedDown.With(down, n.boundJob().AgentTimeout))
	}
	return true
}

// With more than manyTargets, their agents are looked at once a second, and not for every task.
const manyTargets = 100

func (r *Run) downAgent(n *Node) string {
	if n.boundJob() == nil {
		return ""
	}
	targets, last := n.targets(), &r.lastDown
	if len(targets) > manyTargets && last.of == n.holder() && r.now < last.at.Add(time.Second) {
		return last.agent
	}
	last.of, last.at, last.agent = n.holder(), r.now, ""
	for _, name := range targets {
		if agent := r.target(name).Agent; agent != "" && !r.world.AgentUp(agent) {
			last.agent = agent
			break
		}
	}
	return last.agent
}

// nextLookAtAgents is when a queued task next makes sure that its job's agents are up, or 0.
// Nothing else would tell it, and only agent_timeout needs it to know.
func (r *Run) nextLookAtAgents(n *Node) Instant {
	job := n.boundJob()
	if job == nil || job.AgentTimeout == "" || n.watchesFile() {
		return 0
	}
	interval := Instant(min(max(job.AgentTimeout.Or(0), time.Second), time.Minute).Microseconds())
	return n.QueuedAt() + (max(r.now-n.QueuedAt(), 0)/interval+1)*interval
}

// Recheck has a request that waits for an agent, or for a freeze to end, look again.
func (r *Run) Recheck(id int64) {
	if n := r.byID[id]; n != nil && (n.Phase == PhaseAgents || n.Phase == PhaseSuspended || n.Phase == PhaseFrozen) {
		r.tick()
		r.revisit(n)
		r.settle()
	}
}
