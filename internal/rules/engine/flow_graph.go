package engine

import (
	"slices"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// graphFlow starts each step once those that it comes after are decided.
type graphFlow struct{}

// graphState is derived from a graph's children, and kept so that the end of one costs only its edges.
type graphState struct {
	kids      []*Node // by slot
	undecided []int   // for each step, how many of its after are not decided
	ready     []int
}

func (n *Node) graphState() *graphState {
	if n.graph != nil {
		return n.graph
	}
	b := n.unit.body
	g := &graphState{kids: make([]*Node, len(b.steps)), undecided: make([]int, len(b.steps))}
	for slot, after := range b.after {
		g.undecided[slot] = len(after)
		if len(after) == 0 {
			g.ready = append(g.ready, slot)
		}
	}
	for _, kid := range n.kids {
		g.kids[kid.Slot] = kid
	}
	for _, kid := range n.kids {
		if kid.Phase == PhaseEnded {
			g.decide(b, kid.Slot, kid)
		}
	}
	n.graph = g
	return g
}

// decide notes that a step has ended or, with no request, is not reached.
func (g *graphState) decide(b *body, slot int, kid *Node) {
	if kid != nil && kid.Role != RoleStep {
		return
	}
	g.kids[slot] = kid
	for _, dependent := range b.dependents[slot] {
		if b.set.Steps[dependent].When == spec.AnySucceeded && g.undecided[dependent] > 0 && b.ranWell(kid) {
			g.undecided[dependent] = 1 // the others no longer matter
		}
		g.undecided[dependent]--
		if g.undecided[dependent] != 0 || g.kids[dependent] != nil {
			continue // it may have started before a retry had this step run again
		}
		if g.holds(b, dependent) {
			g.ready = append(g.ready, dependent)
		} else {
			g.decide(b, dependent, nil)
		}
	}
}

func (g *graphState) holds(b *body, slot int) bool {
	switch b.set.Steps[slot].When {
	case spec.AllDone:
		return true
	case spec.AnySucceeded:
		notSkipped := func(i int) bool { return g.kids[i] == nil || g.kids[i].State != spec.Skipped }
		return slices.ContainsFunc(b.after[slot], func(i int) bool { return b.ranWell(g.kids[i]) }) ||
			!slices.ContainsFunc(b.after[slot], notSkipped)
	case spec.AnyFailed:
		return slices.ContainsFunc(b.after[slot], func(i int) bool { return g.kids[i] != nil && g.kids[i].State.Failed() })
	default:
		return !slices.ContainsFunc(b.after[slot], func(i int) bool { return !b.passes(g.kids[i]) })
	}
}

func (b *body) passes(kid *Node) bool {
	return kid != nil && (countsAsSuccess(kid.State) || (kid.State == spec.Warning && b.set.ContinueOnWarning))
}

// ranWell reports whether a step passes, and not by being skipped.
func (b *body) ranWell(kid *Node) bool { return b.passes(kid) && kid.State != spec.Skipped }

func (graphFlow) next(n *Node) (int, bool) {
	g := n.graphState()
	for len(g.ready) > 0 && g.kids[g.ready[0]] != nil {
		g.ready = g.ready[1:]
	}
	if len(g.ready) == 0 {
		return 0, false
	}
	return g.ready[0], true
}

func (graphFlow) start(r *Run, n *Node, slot int) {
	g, after := n.graphState(), n.unit.body.after[slot]
	anyOne := n.unit.body.set.Steps[slot].When == spec.AnySucceeded
	var givers []*Node
	for _, i := range after {
		// After any_succeeded, the others may have failed or may still run.
		if kid := g.kids[i]; kid != nil && len(kid.Output) > 0 && (!anyOne || n.unit.body.passes(kid)) {
			givers = append(givers, kid)
		}
	}
	kid := r.spawnStep(n, slot, func(kid *Node) {
		if len(givers) == 1 {
			kid.Input = givers[0].outputRef()
		} else if len(after) > 0 {
			kid.ownInput(outputs(nil, givers))
		}
	})
	g.kids[slot] = kid
	if why := checkInputSize(kid.detail().Input); why != nil && kid.Phase != PhaseEnded {
		kid.ownInput(nil)
		kid.editDetail().Input = nil
		r.abort(kid, why)
	}
}

func (graphFlow) result(n *Node) spec.State {
	b, g := n.unit.body, n.graphState()
	// A step is blocked by those of its after that ran and did not pass, unless one was not reached.
	blocking := make([]bool, len(b.steps))
	for slot, after := range b.after {
		when := b.set.Steps[slot].When
		if when == spec.AnySucceeded && g.kids[slot] != nil {
			continue
		}
		if when == spec.AllDone || when == spec.AnyFailed || slices.ContainsFunc(after, func(i int) bool { return g.kids[i] == nil }) {
			continue
		}
		for _, i := range after {
			blocking[i] = blocking[i] || !b.passes(g.kids[i])
		}
	}
	return setResult(n, func(kid *Node) bool { return blocking[kid.Slot] })
}

func (graphFlow) output(n *Node) []string {
	var last []*Node
	b, g := n.unit.body, n.graphState()
	for slot, kid := range g.kids {
		if kid != nil && !slices.ContainsFunc(b.dependents[slot], func(i int) bool { return g.kids[i] != nil }) {
			last = append(last, kid)
		}
	}
	return outputs(nil, last)
}
