package spec

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// nests reports whether the other definition runs inside this one whatever its tasks say. A
// subrequest does not, so a job may submit itself; the depth of that is limited as it runs.
func (r Reference) nests() bool { return r.Runs() && !strings.HasSuffix(r.Location, "]") }

// nesting remembers the definitions that have been looked up, and what each one names.
type nesting struct {
	defs  Resolver
	nodes map[Ref]*node
}

func newNesting(defs Resolver) nesting { return nesting{defs, map[Ref]*node{}} }

// A node is one definition of a tree.
type node struct {
	def        Definition // nil if there is none
	references []Reference
	nested     []Ref
	height     int // the levels of requests below it
	demands
}

func (n nesting) node(ref Ref) *node {
	if n.nodes[ref] == nil {
		found := &node{def: n.defs.Lookup(ref.Kind, ref.Name)}
		if found.def != nil {
			found.references = References(found.def)
		}
		for _, reference := range found.references {
			if reference.nests() {
				found.nested = append(found.nested, reference.Ref)
			}
		}
		n.nodes[ref] = found
	}
	return n.nodes[ref]
}

// order returns the definitions nested in some roots, each after those nested in it, or the place
// and the description of a cycle.
func (n nesting) order(roots []Ref) (order []Ref, at place, cycle string) {
	order, loop := depthFirst(roots, func(ref Ref) []Ref { return n.node(ref).nested })
	if loop == nil {
		return order, at, ""
	}
	references := n.node(loop[0]).references
	first := slices.IndexFunc(references, func(r Reference) bool { return r.nests() && r.Ref == loop[1%len(loop)] })
	return nil, place{loop[0], references[first].Location}, "makes a cycle of nesting: " + describeLoop(loop, Ref.String)
}

// CheckCycle refuses a definition that is nested in itself, at any depth. defs must hold the new
// version of it. For triggers, see CheckTriggerCycle.
func CheckCycle(def Ref, defs Resolver) []Fault {
	faults := CheckCycles([]Ref{def}, defs)
	for i, fault := range faults {
		if in, at := fault.Place(); in == def {
			faults[i].Location = at
		}
	}
	return faults
}

// CheckCycles finds a cycle of nesting below any of some definitions. See Fault.Place for its location.
func CheckCycles(roots []Ref, defs Resolver) []Fault {
	_, at, cycle := newNesting(defs).order(roots)
	if cycle == "" {
		return nil
	}
	return []Fault{at.faultf("%s", cycle)}
}

// CheckTriggerCycle refuses an after trigger whose own run would lead to its firing again. Of the
// others, one with the same name is ignored, being its last version.
func CheckTriggerCycle(trigger *Trigger, others iter.Seq[*Trigger]) []Fault {
	if trigger.After == nil {
		return nil
	}
	all := map[string]*Trigger{}
	for other := range others {
		if other.After != nil {
			all[other.Name] = other
		}
	}
	all[trigger.Name] = trigger
	for _, fault := range triggerCycle([]Ref{trigger.After.Ref()}, maps.Values(all)) {
		return []Fault{{"after", fault.Message}}
	}
	return nil
}

// CheckTriggerCycles finds a cycle among after triggers. The fault's Place is one of its triggers.
func CheckTriggerCycles(triggers []*Trigger) []Fault {
	var watched []Ref
	for _, trigger := range triggers {
		if trigger.After != nil {
			watched = append(watched, trigger.After.Ref())
		}
	}
	return triggerCycle(watched, slices.Values(triggers))
}

func triggerCycle(from []Ref, triggers iter.Seq[*Trigger]) []Fault {
	leadsTo := map[Ref][]Ref{}
	for _, trigger := range slices.SortedFunc(triggers, func(a, b *Trigger) int { return strings.Compare(a.Name, b.Name) }) {
		if trigger.After != nil && trigger.After.Ref().Name != "" && trigger.Ref().Name != "" {
			self := Ref{Triggers, trigger.Name}
			leadsTo[trigger.After.Ref()] = append(leadsTo[trigger.After.Ref()], self)
			leadsTo[self] = []Ref{trigger.Ref()}
		}
	}
	_, loop := depthFirst(from, func(ref Ref) []Ref { return leadsTo[ref] })
	if loop == nil {
		return nil
	}
	first := loop[slices.IndexFunc(loop, func(ref Ref) bool { return ref.Kind == Triggers })]
	return []Fault{place{first, "after"}.faultf("makes a cycle that would never stop firing: %s", describeLoop(loop, Ref.String))}
}
