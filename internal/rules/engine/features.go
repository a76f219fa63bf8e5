package engine

import (
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/attributes"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A task that needs features which older agents lack waits in a queue of its own, whose name ends with them.
// So those agents are never offered it, and it holds up none of their tasks.

const upgradeQueue = "upgrade/"

// featureSuffix is what a task adds to the name of its queue.
func featureSuffix(task *spec.Task) string {
	features := attributes.FeaturesOf(task)
	if len(features) == 0 {
		return ""
	}
	return "/" + strings.Join(features, ",")
}

// features is the featureSuffix of a request: its task's, with those that its target and its secrets need.
func (n *Node) features() string {
	more := n.detail().Features
	switch {
	case len(more) == 0:
		return n.unit.features
	case n.unit.features == "":
		return "/" + strings.Join(more, ",")
	}
	return n.unit.features + "," + strings.Join(more, ",")
}

// QueueFeatures splits the name of a task queue into that of the plain queue, and the features that its tasks need.
func QueueFeatures(queue string) (plain string, features []string) {
	const slashesWithFeatures = 3
	if !IsTaskQueue(queue) || strings.Count(queue, "/") < slashesWithFeatures {
		return queue, nil
	}
	last := strings.LastIndexByte(queue, '/')
	return queue[:last], strings.Split(queue[last+1:], ",")
}

// ParseAwaitedUpgrade returns the task queue that those in a queue go back to once an agent can run them.
// For any other queue it returns that one, and false.
func ParseAwaitedUpgrade(queue string) (string, bool) { return strings.CutPrefix(queue, upgradeQueue) }

// AwaitUpgrade blocks a queued task, since the agents that could take it are too old. With false, it queues it again.
func (r *Run) AwaitUpgrade(id int64, awaits bool) {
	n := r.byID[id]
	if n == nil || n.Phase != PhaseQueued || n.marked(MarkAwaitsUpgrade) == awaits {
		return
	}
	r.tick()
	n.edit().Marks ^= MarkAwaitsUpgrade
	r.revisit(n)
	r.settle()
}

// queuedState is the state, reason and queue of a task that waits for an agent to take it.
func (n *Node) queuedState() (state spec.State, why *reason.Reason, queue string) {
	if !n.marked(MarkAwaitsUpgrade) {
		return spec.Ready, nil, n.queue()
	}
	owner, _, _ := ParseTaskQueue(n.queue())
	_, features := QueueFeatures(n.queue())
	why = reason.NeedsUpgrade.With(owner.Kind.Noun(), owner.Name, strings.Join(features, ", "))
	return spec.Blocked, why, upgradeQueue + n.queue()
}
