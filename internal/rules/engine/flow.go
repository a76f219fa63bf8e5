package engine

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A flow is the rule by which a request's children follow each other.
type flow interface {
	// next returns the slot of a child that should start now, given the children so far.
	next(n *Node) (slot int, found bool)
	start(r *Run, n *Node, slot int)
	// result and output are asked once every child has ended.
	result(n *Node) spec.State
	output(n *Node) []string
}

// An opener is a flow that fixes something when it starts.
type opener interface {
	open(r *Run, n *Node) error
}

// plainFlow is what flows do unless they say otherwise: their children are steps that share the
// parent's input, the result is the worst, and the output is theirs in the order they started.
type plainFlow struct{}

func (plainFlow) start(r *Run, n *Node, slot int) { r.spawnStep(n, slot, nil) }
func (plainFlow) result(n *Node) spec.State       { return worst(spec.Succeeded, n.kids) }
func (plainFlow) output(n *Node) []string         { return outputs(nil, n.kids) }

func countsAsSuccess(state spec.State) bool { return state == spec.Succeeded || state == spec.Skipped }

var worstFirst = []spec.State{
	spec.Aborted, spec.Error, spec.Expired, spec.Terminated, spec.Cancelled, spec.Warning, spec.Succeeded, spec.Skipped,
}

func worst(state spec.State, nodes []*Node) spec.State {
	for _, n := range nodes {
		if n.Role != RoleSender && slices.Index(worstFirst, n.State) < slices.Index(worstFirst, state) {
			state = n.State
		}
	}
	return state
}

// outputs appends some requests' output lists to items.
func outputs(items []string, nodes []*Node) []string {
	for _, n := range nodes {
		if isUnknownList(items) || isUnknownList(n.Output) {
			return unknownList
		}
		if len(items) == 0 && len(n.Output) > 0 {
			items = slices.Clip(n.Output) // shared, if no other has any
		} else {
			items = append(items, n.Output...)
		}
	}
	return items
}

// nextInTurn hands out the slots below count in order, limit at a time (0 for all at once).
// A step that is tried again comes first, whatever else has failed.
func nextInTurn(n *Node, count, limit int, haltOnFailure bool) (int, bool) {
	if vacant := n.vacant(); len(vacant) > 0 {
		return vacant[0], limit == 0 || int(n.live) < limit
	}
	slot := 0
	if last := n.lastKid(); last != nil {
		slot = last.Slot + 1
	}
	return slot, slot < count && (limit == 0 || int(n.live) < limit) && (!haltOnFailure || n.failed == 0)
}

// kidAt finds a child by its slot, in a flow that starts them in order.
func (n *Node) kidAt(slot int) *Node {
	at, found := slices.BinarySearchFunc(n.kids, slot, func(kid *Node, slot int) int { return cmp.Compare(kid.Slot, slot) })
	if !found {
		return nil
	}
	return n.kids[at]
}

// targetsFlow runs a job once for each of its targets.
type targetsFlow struct{ plainFlow }

func (targetsFlow) next(n *Node) (int, bool) {
	return nextInTurn(n, len(n.detail().Targets), n.unit.job.MaxParallel, n.unit.job.HaltOnFailure)
}

func (targetsFlow) start(r *Run, n *Node, slot int) {
	r.spawn(n, RoleTarget, slot, n.detail().Targets[slot], (*Node).takeTarget)
}

func (n *Node) takeTarget() {
	n.editDetail().Targets = n.parent.detail().Targets[n.Slot : n.Slot+1 : n.Slot+1]
}

// subrequestsFlow runs what a task has submitted, once its own work is done.
type subrequestsFlow struct{}

func (subrequestsFlow) next(n *Node) (int, bool) {
	if len(n.detail().Subrequests) == 0 {
		return 0, false
	}
	return nextInTurn(n, len(n.detail().Subrequests), 0, false)
}

func (subrequestsFlow) start(r *Run, n *Node, slot int) {
	r.spawn(n, RoleSubrequest, slot, strconv.Itoa(slot+1), nil)
}

func (subrequestsFlow) result(n *Node) spec.State { return worst(n.Verdict, n.kids) }
func (subrequestsFlow) output(n *Node) []string   { return outputs(slices.Clip(n.Output), n.kids) }
