package engine

import (
	"slices"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// These say which steps of a body can follow which, from its definition alone.

// reachedFrom marks the steps that can follow one, whatever the results.
func (b *body) reachedFrom(start int) []bool { return b.spread(start, b.successors) }

// leadingTo marks the steps that one can follow.
func (b *body) leadingTo(end int) []bool {
	predecessors := b.predecessors()
	return b.spread(end, func(slot int) []int { return predecessors[slot] })
}

// predecessors lists, for each step, those that it can come straight after.
func (b *body) predecessors() [][]int {
	predecessors := make([][]int, len(b.steps))
	for slot := range b.steps {
		for _, next := range b.successors(slot) {
			predecessors[next] = append(predecessors[next], slot)
		}
	}
	return predecessors
}

func (b *body) spread(start int, neighbours func(slot int) []int) []bool {
	reached := make([]bool, len(b.steps))
	for todo := []int{start}; len(todo) > 0; todo = todo[1:] {
		for _, slot := range neighbours(todo[0]) {
			if !reached[slot] {
				reached[slot], todo = true, append(todo, slot)
			}
		}
	}
	return reached
}

// successors lists the steps that can come straight after one.
func (b *body) successors(slot int) (slots []int) {
	switch b.flow.(type) {
	case graphFlow:
		return b.dependents[slot]
	case serialStepsFlow, iterationsFlow:
		slots = []int{slot + 1}
	case serialSetFlow:
		for _, state := range []spec.State{spec.Succeeded, spec.Warning, spec.Error, spec.Aborted} {
			slots = append(slots, b.set.Follow(slot, state, b.index))
		}
	}
	return slices.DeleteFunc(slots, func(next int) bool { return next < 0 || next >= len(b.steps) })
}

// rankSteps numbers the steps so that each comes after all that it can follow, and otherwise as it is defined.
func (b *body) rankSteps() []int {
	predecessors := b.predecessors()
	ranks, next := make([]int, len(b.steps)), 0
	var place func(slot int)
	place = func(slot int) {
		if ranks[slot] != 0 {
			return
		}
		ranks[slot] = -1
		for _, before := range predecessors[slot] {
			place(before)
		}
		next++
		ranks[slot] = next
	}
	for slot := range b.steps {
		place(slot)
	}
	return ranks
}
