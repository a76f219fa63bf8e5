package spec

// CheckSecretBindings finds the steps of a job set or a stepset that bind a literal to a secret
// parameter. Other faults of bindings can wait for the whole tree, but this one must not be stored.
func CheckSecretBindings(def Definition, defs Resolver) (faults []Fault) {
	anyName := func(string) (Value, bool) { return Value{}, true }
	check := func(i int, runs Ref, bindings *Bindings) {
		for s := range settings(ItemAt("steps", i), bindings.Values, bindings.ListValues) {
			callee, found := defs.Lookup(runs.Kind, runs.Name).(Flow)
			if !found {
				return
			}
			if p := callee.Options().Parameter(s.name); p != nil && p.Secret && holdsText(s.literals(nil, anyName)) {
				faults = append(faults, Fault{s.at, literalSecret})
			}
		}
	}
	switch def := def.(type) {
	case *JobSet:
		for i := range def.Steps {
			check(i, def.Steps[i].Ref(), &def.Steps[i].Bindings)
		}
	case *Stepset:
		for i := range def.Steps {
			check(i, Ref{Jobs, def.Steps[i].Job}, &def.Steps[i].Bindings)
		}
	}
	return faults
}
