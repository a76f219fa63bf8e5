package engine

import (
	"cmp"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// keptAttempts bounds the history in a request's record. The logs of all attempts stay.
const keptAttempts = 100

func (n *Node) mayRetry() bool {
	retriable := n.Verdict == spec.Error || (n.Verdict == spec.Aborted && n.unit.taskOptions.RetryAborted)
	if !retriable || n.Role == RoleSender || n.unit.task.Approval != nil {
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
	for n.Role != RoleTarget && above != nil && above.unit.runsTask() {
		above = above.parent
	}
	return above
}

// fileAttempt moves a failed attempt into the request's history.
func (n *Node) fileAttempt(now Instant) {
	detail := n.editDetail()
	detail.Attempts = append(detail.Attempts[max(0, len(detail.Attempts)+1-keptAttempts):], Attempt{
		Number: n.Attempt, State: n.Verdict, Reason: n.Reason, Message: n.Message, ExitCode: n.ExitCode,
		Agent: n.Agent, Started: cmp.Or(detail.Since, n.Started), Ended: now,
	})
	n.edit().Verdict, n.edit().Output = "", nil
	detail.Set, detail.Since = nil, now
}

func (n *Node) retryAt() Instant {
	for at := n; at != nil; at = at.retriesFrom() {
		if delay := at.unit.attempts.RetryDelay; delay != "" {
			return n.detail().Since.Add(delay.Or(0))
		}
	}
	return n.detail().Since
}
