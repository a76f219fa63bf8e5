package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// An approval is given for certain work. When an operator changes that work in a live run, the step
// first asks again: it makes a request at the path of each approval before it, one at a time.

// An Approval is one that a step has to be given anew.
type Approval struct{ Path, Role, Prompt string }

// approvalsBefore lists the approvals that were given on the way to the end of a trail.
func approvalsBefore(trail []place) (given []*Node) {
	for i, at := range trail[:len(trail)-1] {
		for _, key := range at.preceding(trail[i+1].key) {
			given = at.past.kid(key).approvals(given)
		}
	}
	given = slices.DeleteFunc(given, func(n *Node) bool { return !n.Verdict.Passed() })
	slices.SortStableFunc(given, func(a, b *Node) int { return cmp.Compare(a.Ended, b.Ended) })
	return given
}

func approvalsOf(nodes []*Node) (approvals []Approval) {
	for _, n := range nodes {
		awaited, _ := n.detail().Awaits.(AwaitedApproval)
		approvals = append(approvals, Approval{Path: n.Path, Role: awaited.Role, Prompt: n.Message})
	}
	return approvals
}

func (a Approval) unit() *unit {
	task := &spec.Task{Approval: &spec.Approval{Role: a.Role, Prompt: strings.ReplaceAll(a.Prompt, "%", "%%")}}
	return &unit{Label: Label{Task: task.Kind()}, task: task, taskOptions: &spec.TaskOptions{}, flow: subrequestsFlow{}}
}

// pendingApprovals are those that a request has yet to be given.
func (n *Node) pendingApprovals() []Approval {
	pending := n.detail().Approvals
	if n.State.Passed() || n.ReusedFrom != 0 && n.Phase == PhaseEnded {
		return nil
	}
	for _, kid := range n.aside() {
		if kid.Role == RoleApproval && kid.State == spec.Succeeded {
			pending = pending[1:]
		}
	}
	return pending
}

// advanceApprovals asks for the next approval, and lets the request go on once it has them all.
func (r *Run) advanceApprovals(n *Node, order Order) bool {
	pending := n.pendingApprovals()
	asked := len(n.aside())
	switch {
	case n.live > 0:
		return false
	case r.ends(order):
		r.cut(n, order)
		return false
	case len(pending) == 0:
		n.enter(PhaseNew)
		return true
	case asked+len(pending) > len(n.detail().Approvals):
		n.edit().Reason = reason.Explain(reason.NotApprovedAnew.With(pending[0].Path), n.aside()[asked-1].Summary())
		r.end(n, spec.Error)
		return false
	case order == OrderNone && r.roomForRequest():
		r.spawn(n, RoleApproval, asked, "", func(kid *Node) { kid.Path = pending[0].Path })
	}
	return false
}

// wasRejected reports whether an approval at or below a request was refused.
func (n *Node) wasRejected() bool {
	for below := range n.tree() {
		if below.Task == "approval" && below.Verdict == spec.Error {
			return true
		}
	}
	return false
}

// addCauser bars a user from the approvals that the run asks from now on.
func (r *Run) addCauser(user string) {
	if causers := r.Root().detail().Causers; !slices.Contains(causers, user) {
		r.Root().editDetail().Causers = append(slices.Clip(causers), user)
	}
}

// Causers lists who has changed a run's work since it was submitted, given its root.
func (r *Record) Causers() []string { return r.detail().Causers }
