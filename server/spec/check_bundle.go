package spec

// bundled resolves the definitions of a bundle. Nothing is held against what is outside it.
type bundled map[Ref]Definition

// Lookup implements Resolver.
func (b bundled) Lookup(kind Kind, name string) Definition {
	if def := b[Ref{kind, name}]; def != nil {
		return def
	}
	return Opaque(Ref{kind, name})
}

// checkTogether finds what no one of a bundle's definitions can show by itself. Each must have passed Parse.
func checkTogether(members []Member) []Fault {
	defs, referrers := bundled{}, map[Ref][]Ref{}
	var runnable []Ref
	for _, member := range members {
		defs[member.Ref] = member.Definition
		for _, reference := range References(member.Definition) {
			referrers[reference.Ref] = append(referrers[reference.Ref], member.Ref)
		}
		switch member.Definition.(type) {
		case Flow, *Stepset, *Trigger:
			runnable = append(runnable, member.Ref)
		}
	}

	var found faultList
	refuse := func(in Ref, faults []Fault) {
		for _, fault := range faults {
			found.fail(in.Fault(fault))
		}
	}
	for _, member := range members {
		if found.full() {
			return found.faults
		}
		refuse(member.Ref, CheckNeeds(member.Definition, defs))
		if flow, isFlow := member.Definition.(Flow); isFlow {
			refuse(member.Ref, CheckLockPools(flow, defs))
		}
	}
	CheckTrees(members, defs, func(Ref) bool { return !found.full() }, refuse)
	refuse(Ref{}, CheckDays(runnable, defs))
	refuse(Ref{}, CheckNeedCycles(runnable, defs, func(ref Ref) []Ref { return referrers[ref] }))
	return found.faults
}
