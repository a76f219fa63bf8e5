package engine

import (
	"slices"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// Causes returns the deepest requests that explain a request's state: those that kept it from
// succeeding or, while it is unfinished, those that will, and then those that keep it from ending.
// With none, that is the request itself.
func Causes(n *Node) []*Node {
	causes := n.causes(nil)
	if n.outcome() != "" {
		return causes
	}
	var failed, unfinished []*Node
	for _, cause := range causes {
		if slices.Contains(spec.FailedStates, cause.outcome()) {
			failed = append(failed, cause)
		} else {
			unfinished = append(unfinished, cause)
		}
	}
	return append(failed, unfinished...)
}

func (n *Node) causes(found []*Node) []*Node {
	before := len(found)
	for _, explains := range n.explanations() {
		for _, kid := range n.children() {
			if !kid.marked(MarkReplaced) && explains(kid) {
				found = kid.causes(found)
			}
		}
		if len(found) > before {
			return found
		}
	}
	return append(found, n)
}

// explanations are tests of a request's children. The first that any passes counts.
func (n *Node) explanations() []func(kid *Node) bool {
	switch state := n.outcome(); {
	case state == "":
		return []func(*Node) bool{func(kid *Node) bool { return kid.Phase != PhaseEnded || (!kid.State.Passed() && kid.failsRun()) }}
	case countsAsSuccess(state) || (n.Task != "" && n.Verdict != "" && !n.Verdict.Passed()):
		return nil
	case n.Phase == PhaseHeld && state.Passed():
		return nil
	default:
		return []func(*Node) bool{
			func(kid *Node) bool { return kid.State.Failed() && (!state.Passed() || kid.Role == RolePost) },
			func(kid *Node) bool { return kid.State == state },
			func(kid *Node) bool { return !countsAsSuccess(kid.State) },
		}
	}
}
