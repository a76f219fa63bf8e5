package engine

import (
	"slices"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// serialSetFlow follows the link of each step's end state.
type serialSetFlow struct{}

func (serialSetFlow) next(n *Node) (int, bool) {
	b, last := n.unit.body, n.lastKid()
	if last == nil {
		return 0, len(b.steps) > 0
	}
	if last.Phase != PhaseEnded {
		return 0, false
	}
	slot := b.set.Follow(last.Slot, last.State, b.index)
	return slot, slot >= 0
}

func (serialSetFlow) start(r *Run, n *Node, slot int) {
	before := n.lastKid()
	r.spawnStep(n, slot, func(kid *Node) {
		if before != nil {
			kid.Input = before.outputRef()
		}
	})
}

func (serialSetFlow) result(n *Node) spec.State {
	b := n.unit.body
	return setResult(n, func(kid *Node) bool {
		return kid == n.lastKid() && b.stopsUnlinked(kid.Slot, kid.State)
	})
}

// stopsUnlinked reports whether a step of a serial set, for want of a link for a state, keeps the next from running.
func (b *body) stopsUnlinked(slot int, state spec.State) bool {
	step := &b.set.Steps[slot]
	links := map[spec.State]string{spec.Warning: step.OnWarning, spec.Error: step.OnError, spec.Aborted: step.OnAborted}
	return links[state] == "" && b.set.Follow(slot, spec.Succeeded, b.index) >= 0
}

func (serialSetFlow) output(n *Node) []string {
	if last := n.lastKid(); last != nil {
		return last.Output
	}
	return nil
}

// parallelSetFlow starts every step at once.
type parallelSetFlow struct{ plainFlow }

func (parallelSetFlow) next(n *Node) (int, bool) {
	return nextInTurn(n, len(n.unit.body.steps), 0, false)
}

func (parallelSetFlow) result(n *Node) spec.State {
	return setResult(n, func(*Node) bool { return false })
}

var setResults = []spec.State{spec.Error, spec.Warning, spec.Expired, spec.Terminated, spec.Cancelled, spec.Succeeded}

// setResult is the result of a job set. blocks reports whether a step that did not succeed kept
// another from running, for want of a link or a when.
func setResult(n *Node, blocks func(kid *Node) bool) spec.State {
	result := spec.Succeeded
	for _, kid := range n.kids {
		state := kid.State
		if countsAsSuccess(state) {
			continue
		}
		if state.Failed() || state == spec.Warning {
			blocked := blocks(kid)
			if blocked && state == spec.Warning {
				n.edit().Marks |= MarkShort
			}
			if !blocked && !n.unit.body.selects(kid.Slot) {
				continue
			}
		}
		if state == spec.Aborted {
			state = spec.Error
		}
		if slices.Index(setResults, state) < slices.Index(setResults, result) {
			result = state
		}
	}
	return result
}

func (b *body) selects(slot int) bool {
	selected := b.set.Steps[slot].SelectState
	return selected == nil || *selected
}
