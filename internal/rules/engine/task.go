package engine

import (
	"cmp"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func (r *Run) beginAttempt(n *Node) bool {
	if r.awaitsThaw(n, true) {
		return false
	}
	task := n.unit.task
	if needsNoAgent(task) {
		return r.beginWait(n)
	}
	agent, target, err := r.route(n)
	if err != nil {
		return r.abort(n, err)
	}
	if agent != "" {
		n.editDetail().Route, n.editDetail().Target = agent, target
	}
	if err := r.noteReach(n); err != nil {
		return r.abort(n, err)
	}
	if task.Wait != nil {
		n.editDetail().Since, n.editDetail().Awaits = r.now, AwaitedFile{r.expandMasked(n, task.Wait.File)}
	}
	n.enter(PhaseQueued)
	return true
}

// needsNoAgent is true of an approval, and of a wait for another run.
func needsNoAgent(task *spec.Task) bool {
	return task.Approval != nil || task.Wait != nil && task.Wait.File == ""
}

// connectionOf names the database that a task uses, or is empty.
func connectionOf(task *spec.Task) string {
	switch {
	case task.SQL != nil:
		return task.SQL.Connection
	case task.PutFile != nil && task.PutFile.FromSQL != nil:
		return task.PutFile.FromSQL.Connection
	}
	return ""
}

func (n *Node) pool() string {
	if n.watchesFile() || n.Role == RoleSender {
		return wire.NoSlot
	}
	return cmp.Or(n.unit.taskOptions.Pool, spec.DefaultPool)
}

func (n *Node) queue() string {
	if agent := n.detail().Route; agent != "" {
		return AgentQueue(agent, n.pool()) + n.features()
	}
	return ApplicationQueue(n.Application, n.pool()) + n.features()
}

// ProcessKey names an agent process in Record.Process. The agent's name is part of it, so that
// no agent can speak for another's.
func ProcessKey(agent, process string) string { return agent + "/" + process }

// Claim starts the next attempt of a request on an agent process, if it still waits in that queue.
func (r *Run) Claim(id int64, queue, process string) *Node {
	n := r.byID[id]
	if n == nil || n.Queue != queue || n.Phase != PhaseQueued {
		return nil
	}
	r.tick()
	r.checkClocks(n)
	// In a large run, an order may not have reached it yet.
	if n.Phase != PhaseQueued || r.orderOver(n) != OrderNone || r.awaitsThaw(n, true) {
		r.revisit(n)
		r.settle()
		return nil
	}
	n.edit().Agent, _, _ = strings.Cut(process, "/")
	n.edit().Process = process
	r.Changes.Delays = append(r.Changes.Delays, r.now.Sub(n.QueuedAt()))
	r.startAttempt(n, PhaseClaimed)
	if n.unit.sender != nil && r.roomForRequest() {
		r.spawn(n, RoleSender, n.Attempt, senderID, nil)
	}
	r.settle()
	return n
}

func (r *Run) startAttempt(n *Node, phase Phase) {
	record := n.edit()
	record.Attempt++
	record.Message, record.ExitCode, record.Output = "", nil, nil
	if n.Started == 0 {
		record.Started = r.now
	} else if !n.watchesFile() {
		n.editDetail().Since = r.now
	}
	n.enter(phase)
	r.revisit(n)
}

// claimed returns the request whose present attempt a process holds, or nil.
func (r *Run) claimed(id wire.AttemptID, process string) *Node {
	if n := r.byID[id.Request]; n != nil && n.Phase == PhaseClaimed && n.Process == process && n.Attempt == id.Attempt {
		return n
	}
	return nil
}

// watchClaim has a running attempt killed if it is no longer wanted.
func (r *Run) watchClaim(n *Node, order Order) bool {
	if n.watchesFile() && r.ends(order) {
		r.cut(n, order)
	} else if (order >= OrderCancel || n.failedSender() != nil) && !n.marked(MarkKill) {
		n.edit().Marks |= MarkKill
		r.Changes.Stops = append(r.Changes.Stops, n.Process)
	}
	return false
}

func (n *Node) failedSender() *Node {
	if sender := n.lastKid(); sender != nil && sender.Role == RoleSender && sender.Phase == PhaseEnded && !sender.State.Passed() {
		return sender
	}
	return nil
}

// timeout is that of each attempt of a task.
func (n *Node) timeout() spec.Duration { return n.owner().unit.attempts.Timeout }
