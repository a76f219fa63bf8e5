package spec

import (
	"fmt"
	"maps"
)

// A declaration is a parameter with what the rest of its job or job set says of it.
type declaration struct {
	constraint
	at             string // its location
	hasDefault     bool
	fromSource     bool // a source may set it
	fromCredential bool // a credential, and no other source, sets it
}

// defaultItems returns the default, if it is known, as a list.
func (d *declaration) defaultItems() []string {
	if d.Default != nil {
		return []string{*d.Default}
	}
	return d.DefaultList
}

// byName reports whether the parameter takes the value of its name from the sets around it.
func (d *declaration) byName() bool { return !d.Secret && !d.ReadOnly }

// lacksValue reports whether the parameter is required and only a caller can give it a value.
func (d *declaration) lacksValue() bool { return d.Required && !d.hasDefault && !d.fromSource }

// takes says why the parameter cannot have a value from values, or from list_values.
func (d *declaration) takes(value Value) error {
	switch {
	case d.IsList() && !value.IsList:
		return fmt.Errorf("%s is a list; give it in list_values", d.Name)
	case !d.IsList() && value.IsList:
		return fmt.Errorf("%s is not a list; give it in values", d.Name)
	}
	return nil
}

// declarations are the parameters of a job or a job set.
type declarations struct {
	named   map[string]*declaration
	ordered []*declaration
	open    bool // they are not known yet, so any name may be among them
}

func declarationsOf(flow Flow) declarations {
	unknown, parameters := flow.Metadata().unknown, flow.Options().Parameters
	all := declarations{named: make(map[string]*declaration, len(parameters)), open: unknown.hides("parameters")}
	for i, parameter := range parameters {
		at := ItemAt("parameters", i)
		for _, essential := range []string{".name", ".type", ".secret", ".read_only"} {
			all.open = all.open || unknown.hides(at+essential)
		}
		d := &declaration{at: at, hasDefault: parameter.Default != nil || parameter.DefaultList != nil}
		if unknown.touches(at+".default") || unknown.touches(at+".default_list") {
			d.hasDefault, parameter.DefaultList = true, nil
		}
		if unknown.touches(at + ".allowed") {
			parameter.Allowed = nil
		}
		d.constraint, _ = parameter.compile() // Parse reports a bad pattern
		all.named[d.Name], all.ordered = d, append(all.ordered, d)
	}
	if all.open {
		return declarations{open: true}
	}
	if job, isJob := flow.(*Job); isJob {
		all.noteSources(job)
	}
	return all
}

func (all declarations) noteSources(job *Job) {
	unknown := job.unknown.touches("parameter_sources")
	setsAny, byCredential, byOther := unknown, map[string]bool{}, map[string]bool{}
	for _, source := range job.ParameterSources {
		setsAny = setsAny || (source.SQL != nil && len(source.SQL.Names) == 0)
		for _, name := range source.sets() {
			byCredential[name] = byCredential[name] || source.Credential != nil
			byOther[name] = byOther[name] || source.Credential == nil
		}
	}
	for name, d := range all.named {
		d.fromSource = setsAny || byCredential[name] || byOther[name]
		d.fromCredential = unknown || (byCredential[name] && !byOther[name])
	}
}

// sets lists the parameters that the source names as those that it sets.
func (s *Source) sets() []string {
	switch {
	case s.Inline != nil:
		return append(sortedKeys(s.Inline.Values), sortedKeys(s.Inline.ListValues)...)
	case s.SQL != nil:
		return s.SQL.Names
	case s.Credential != nil:
		return sortedKeys(s.Credential.Keys)
	case s.Properties != nil:
		return sortedKeys(s.Properties.Keys)
	}
	return nil
}

// scope is the Scope of the parameters and the built-in names, all empty.
func (all declarations) scope(name string) (Value, bool) {
	if d := all.named[name]; d != nil {
		return Value{IsList: d.IsList()}, true
	}
	isList, builtIn := BuiltIns[name]
	return Value{IsList: isList}, builtIn || all.open
}

// hint names the parameter, or else the built-in name, that a misspelt one is near to.
func (all declarations) hint(name string) string {
	if hint := didYouMean(name, maps.Keys(all.named)); hint != "" {
		return hint
	}
	return didYouMean(name, maps.Keys(BuiltIns))
}
