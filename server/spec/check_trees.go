package spec

// CheckTrees finds, among some definitions, what a submission or a firing would be refused for, and cycles of nesting
// and of triggers. It checks those that are wanted. The others only show what runs what.
//
// defs must give an Opaque definition for one that it lacks, or that has not passed Parse.
// The faults that refuse gets are in the definition that comes with them, unless their Place is another.
func CheckTrees(members []Member, defs Resolver, wanted func(Ref) bool, refuse func(in Ref, faults []Fault)) {
	var checked []Ref
	var triggers []*Trigger
	nested := map[Ref]bool{}
	for _, member := range members {
		if wanted(member.Ref) {
			checked = append(checked, member.Ref)
		}
		if trigger, isTrigger := defs.Lookup(member.Kind, member.Name).(*Trigger); isTrigger {
			triggers = append(triggers, trigger)
			continue
		}
		for _, reference := range References(member.Definition) {
			if reference.Runs() && reference.Ref != member.Ref {
				nested[reference.Ref] = true
			}
		}
	}
	refuse(Ref{}, CheckTriggerCycles(triggers))

	// A cycle that nothing leads into has no root, and one that has would only be found again by each tree.
	if faults := CheckCycles(checked, defs); len(faults) > 0 {
		refuse(Ref{}, faults)
		return
	}

	trees := map[Ref]*Tree{} // nil for one that has faults
	treeOf := func(root Ref) *Tree {
		if _, built := trees[root]; !built && root.Name != "" {
			tree, faults := NewTree(root, defs)
			trees[root] = tree
			refuse(root, faults)
		}
		return trees[root]
	}
	for _, ref := range checked {
		if !wanted(ref) { // a caller may have had enough faults by now
			continue
		}
		switch def := defs.Lookup(ref.Kind, ref.Name).(type) {
		case Flow:
			// One that is nested may rely on the sets around it, and is checked there.
			if !nested[ref] {
				treeOf(ref)
			}
		case *Trigger:
			if tree := treeOf(def.Ref()); tree != nil {
				refuse(ref, tree.CheckTrigger(def))
			}
			refuse(ref, def.CheckCalendar(defs.Lookup(Calendars, def.Calendar).(*Calendar)))
		}
	}
}
