package need

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// byUrgency orders the end states by which of them speaks for several executions: the first.
var byUrgency = []spec.State{
	spec.Aborted, spec.Error, spec.Expired, spec.Cancelled, spec.Terminated, spec.Warning, spec.Succeeded, spec.Skipped,
}

// Deciding returns the index of the execution that speaks for all of a definition's in one run, which are given in order.
// Of several at one path, as after a retry, the last counts. Among paths, one that is unfinished decides, and otherwise
// the one that ended worst.
func Deciding(executions []Execution) int {
	decides := worst(executions, func(Execution) bool { return true })
	if !executions[decides].Superseded {
		return decides
	}
	// A skip above a superseded failure passes it; see Latest. That must not pass another execution, which stands.
	standing := worst(executions, func(e Execution) bool { return !e.Superseded })
	if standing >= 0 && !executions[standing].State.Passed() {
		return standing
	}
	return decides
}

// worst returns the index of the most urgent of the executions that count and are the last at their paths, or -1.
func worst(executions []Execution, counts func(Execution) bool) int {
	decides := -1
	seen := make(map[string]bool, len(executions))
	for i, e := range slices.Backward(executions) {
		if !counts(e) || seen[e.Path] {
			continue
		}
		seen[e.Path] = true
		if decides < 0 || slices.Index(byUrgency, e.State) < slices.Index(byUrgency, executions[decides].State) {
			decides = i
		}
	}
	return decides
}

// Newest chooses among runs' outcomes of one definition and date, and returns an index, or -1 for none. The latest counts,
// but one that was skipped hides one that ran only if it is in a restart of that one's run: an operator has then passed it.
func Newest(outcomes []Execution) int {
	if len(outcomes) == 0 {
		return -1
	}
	newestFirst := make([]int, len(outcomes))
	for i := range newestFirst {
		newestFirst[i] = i
	}
	slices.SortFunc(newestFirst, func(a, b int) int {
		return cmp.Or(cmp.Compare(outcomes[b].Created, outcomes[a].Created), cmp.Compare(outcomes[b].Run, outcomes[a].Run))
	})
	passed := map[int64]bool{}
	for _, i := range newestFirst {
		if outcomes[i].State != spec.Skipped && !passed[outcomes[i].Chain] {
			return i
		}
		passed[outcomes[i].Chain] = true
	}
	return newestFirst[0]
}

// Latest returns the execution that a need follows, given the latest of its subject and those of the
// subject's Containers. All that is below a skipped step is skipped, though it has no request of its own.
// So is what had failed there before an operator skipped that step.
func Latest(own Execution, containers []Execution) Execution {
	skipped := slices.IndexFunc(containers, func(e Execution) bool {
		isBelow := own.Chain == e.Chain && strings.HasPrefix(own.Path, e.Path+"/")
		return e.State == spec.Skipped && (own.Run == 0 || isBelow)
	})
	if skipped < 0 || own.IsConclusive() {
		return own
	}
	latest := containers[skipped]
	latest.Created = max(latest.Created, own.Created) // it answers for all the subject's executions so far
	return latest
}

// IsConclusive reports whether a need follows an execution whatever has become of its subject's Containers.
func (e Execution) IsConclusive() bool {
	return e.Run != 0 && (!e.State.Ended() || e.State == spec.Succeeded)
}
