package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// keptAttempts bounds the history in a request's record. The logs of all attempts stay.
const keptAttempts = 100

func (r *Run) beginAttempt(n *Node) bool {
	if r.mode == previewing {
		n.Started, n.Verdict, n.past = r.now, spec.Succeeded, n.past.withoutKids()
		return r.endBody(n, spec.Succeeded)
	}
	task := n.unit.task
	if task.Approval != nil || (task.Wait != nil && task.Wait.File == "") {
		return r.beginWait(n)
	}
	agent, err := r.route(n)
	if err != nil {
		return r.abort(n, err)
	}
	if agent != "" {
		n.edit().Route = agent
	}
	if task.Wait != nil {
		n.edit().Since, n.More.Awaits = r.now, r.expandMasked(n, task.Wait.File)
	}
	r.enter(n, phaseQueued)
	return true
}

func (n *Node) watchesFile() bool { return n.Task == "wait" }

func (n *Node) pool() string {
	if n.watchesFile() || n.Role == roleSender {
		return wire.NoSlot
	}
	return cmp.Or(n.unit.taskOptions.Pool, spec.DefaultPool)
}

func (n *Node) queue() string {
	if agent := n.more().Route; agent != "" {
		return AgentQueue(agent, n.pool())
	}
	return ApplicationQueue(n.Application, n.pool())
}

// ProcessKey names an agent process in Record.Process. The agent's name is part of it, so that
// no agent can speak for another's.
func ProcessKey(agent, process string) string { return agent + "/" + process }

// Claim starts the next attempt of a request on an agent process, if it still waits in that queue.
func (r *Run) Claim(id int64, queue, process string) *Node {
	n := r.byID[id]
	if n == nil || n.Queue != queue || n.Phase != phaseQueued {
		return nil
	}
	r.tick()
	if r.checkClocks(n); n.Phase != phaseQueued {
		r.stir(n)
		r.settle()
		return nil
	}
	n.Agent, _, _ = strings.Cut(process, "/")
	n.Process = process
	r.Changes.Delays = append(r.Changes.Delays, r.now.Time().Sub(n.QueuedAt().Time()))
	r.startAttempt(n, phaseClaimed)
	if n.unit.sender != nil && r.roomForRequest() {
		r.spawn(n, roleSender, n.Attempt, senderID, nil)
	}
	r.settle()
	return n
}

func (r *Run) startAttempt(n *Node, phase Phase) {
	n.Attempt++
	n.Message, n.ExitCode, n.Output = "", nil, nil
	n.past = n.past.withoutKids() // what it submits this time is new
	if n.Started == 0 {
		n.Started = r.now
	} else if !n.watchesFile() {
		n.edit().Since = r.now
	}
	r.enter(n, phase)
	r.stir(n)
}

// claimed returns the request whose present attempt a process holds, or nil.
func (r *Run) claimed(id wire.AttemptID, process string) *Node {
	if n := r.byID[id.Request]; n != nil && n.Phase == phaseClaimed && n.Process == process && n.Attempt == id.Attempt {
		return n
	}
	return nil
}

// watchClaim has a running attempt killed if it is no longer wanted.
func (r *Run) watchClaim(n *Node, order Order) bool {
	if n.watchesFile() && r.ends(order) {
		r.cut(n, order)
	} else if (order >= orderCancel || n.failedSender() != nil) && !n.marked(markKill) {
		n.Marks |= markKill
		r.touch(n)
		r.Changes.Stops = append(r.Changes.Stops, n.Process)
	}
	return false
}

func (n *Node) failedSender() *Node {
	if sender := n.lastKid(); sender != nil && sender.Role == roleSender && sender.Phase == phaseEnded && !sender.State.Passed() {
		return sender
	}
	return nil
}

// Report takes the result of an attempt. It returns false, and changes nothing, if that process
// does not hold that attempt.
func (r *Run) Report(process string, result *wire.Result) bool {
	n := r.claimed(result.AttemptID, process)
	if n == nil {
		return false
	}
	r.tick()
	n.Process = ""
	if result.Released && n.watchesFile() {
		r.enter(n, phaseQueued)
	} else {
		r.takeResult(n, result)
	}
	r.stir(n)
	for at := n.parent; at != nil; at = at.parent {
		if at.Order == orderTerminate && at.running == 0 {
			r.stirAll(at)
		} else if at.Order == orderHold {
			r.stir(at)
		}
	}
	r.settle()
	return true
}

func (r *Run) takeResult(n *Node, result *wire.Result) {
	n.Verdict, n.Reason, n.Message, n.ExitCode, n.Output = result.State, result.Reason, result.Message, result.ExitCode, result.Output
	if n.Verdict == spec.Cancelled && !n.marked(markKill) {
		n.Verdict, n.Reason = spec.Aborted, cmp.Or(n.Reason, "its agent stopped it")
	}
	if count := max(len(result.Output), len(result.Subrequests)); count > spec.MaxListItems {
		n.Verdict, n.Output = spec.Aborted, nil
		n.Reason = fmt.Sprintf("it wrote %d items, over the limit of %d in a list", count, spec.MaxListItems)
	} else if err := r.takeEffects(n, result); err != nil && n.Verdict.Passed() {
		n.Verdict, n.Reason = spec.Error, err.Error()
		r.noteDenial(n, err)
	}
	if result.Hold != nil && r.Root().Order == orderNone {
		r.order(r.Root(), orderHold, fmt.Sprintf("held by step %s: %s", cmp.Or(n.Path, n.Job), *result.Hold))
	}
	if sender := n.lastKid(); n.live > 0 && !n.Verdict.Passed() {
		r.order(sender, orderCancel, "the receiving end has stopped")
	}
	r.enter(n, phaseSettling)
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
	n.edit().Set = set
	if !n.Verdict.Passed() {
		return nil
	}
	if err := r.checkSubrequests(n, result.Subrequests); err != nil {
		return err
	}
	n.More.Subrequests, n.More.OwnOutputs = result.Subrequests, len(n.Output)
	return nil
}

func (r *Run) checkSubrequests(n *Node, subrequests []wire.Subrequest) error {
	for i, sub := range subrequests {
		if err := r.checkSubrequest(n, sub); err != nil {
			return fmt.Errorf("subrequest %d: %w", i+1, err)
		}
	}
	return nil
}

func (r *Run) checkSubrequest(n *Node, sub wire.Subrequest) error {
	if !slices.Contains(n.unit.taskOptions.Subrequests, sub.Job) {
		return fmt.Errorf("the job %.128q is not among the task's subrequests", sub.Job)
	}
	options := r.plan.unit(spec.Ref{Kind: spec.Jobs, Name: sub.Job}).options
	for name := range GivenValues(sub.Values, sub.ListValues) {
		if p := options.Parameter(name); p == nil || p.ReadOnly || p.Secret {
			return fmt.Errorf("the job %s has no parameter %.128q that a task can give it", sub.Job, name)
		}
	}
	return nil
}

// concludeAttempt tries a task again, or lets its verdict stand.
func (r *Run) concludeAttempt(n *Node) bool {
	order := r.orderOver(n)
	if sender := n.failedSender(); sender != nil && !n.Verdict.Passed() && order < orderCancel {
		if sender.State.Failed() && (n.marked(markKill) || n.Reason == "") {
			n.Verdict, n.Reason = sender.State, "the sending end: "+sender.summary()
		}
	}
	n.Marks &^= markKill
	switch {
	case n.Verdict == spec.Cancelled && order >= orderCancel:
		r.cut(n, order)
		return false
	case order < orderCancel && n.mayRetry():
		n.fileAttempt(r.now)
		r.enter(n, phaseRetrying)
		return true
	}
	r.applySet(n)
	if len(n.more().Subrequests) > 0 {
		r.enter(n, phaseFlowing)
		return true
	}
	return r.endBody(n, n.Verdict)
}

func (n *Node) mayRetry() bool {
	retriable := n.Verdict == spec.Error || (n.Verdict == spec.Aborted && n.unit.taskOptions.RetryAborted)
	if !retriable || n.Role == roleSender || n.unit.task.Approval != nil {
		return false
	}
	for at := n; at != nil; at = at.retriesFrom() {
		if retries := at.unit.attempts.Retries; retries != nil {
			return n.Attempt <= *retries
		}
	}
	return false
}

// retriesFrom is the request whose retries are the default for n's. Those of a task are its own:
// its subrequests and its post_process may not be safe to run twice.
func (n *Node) retriesFrom() *Node {
	above := n.parent
	for n.Role != roleTarget && above != nil && above.unit.runsTask() {
		above = above.parent
	}
	return above
}

// fileAttempt moves a failed attempt into the request's history.
func (n *Node) fileAttempt(now Instant) {
	more := n.edit()
	more.Attempts = append(more.Attempts[max(0, len(more.Attempts)+1-keptAttempts):], wire.Attempt{
		Attempt: n.Attempt, State: n.Verdict, Reason: n.Reason, Message: n.Message, ExitCode: n.ExitCode,
		Agent: n.Agent, StartedAt: cmp.Or(more.Since, n.Started).Time(), EndedAt: now.Time(),
	})
	n.Verdict, n.Output, more.Set, more.Since = "", nil, nil, now
}

func (n *Node) retryAt() Instant {
	for at := n; at != nil; at = at.retriesFrom() {
		if delay := at.unit.attempts.RetryDelay; delay != "" {
			return n.More.Since.add(delay.Or(0))
		}
	}
	return n.More.Since
}

// timeout is that of each attempt of a task.
func (n *Node) timeout() spec.Duration {
	if n.Role == roleTarget {
		return n.parent.unit.attempts.Timeout
	}
	return n.unit.attempts.Timeout
}
