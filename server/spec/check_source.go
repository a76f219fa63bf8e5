package spec

import (
	"maps"
	"slices"
)

func (c *checker) source(at string, s *Source, all declarations) {
	switch c.exactlyOne(at, s, "inline", "sql", "credential", "properties", "check") {
	case "inline":
		c.sourceValues(at+".inline", s.Inline.Values, s.Inline.ListValues, all)
	case "check":
		c.forbid(at, s, "a check sets nothing, so it has nothing to override", "override")
		c.sourceValues(at+".check", s.Check.Values, s.Check.ListValues, all)
	case "sql":
		for i, name := range s.SQL.Names {
			c.declared(ItemAt(at+".sql.names", i), name, all)
		}
	case "properties":
		c.sourceKeys(at+".properties.keys", s.Properties.Keys, all)
	case "credential":
		c.sourceKeys(at+".credential.keys", s.Credential.Keys, all)
		if c.exactlyOne(at+".credential", s.Credential, "name", "set") == "name" {
			c.forbid(at+".credential", s.Credential, "belongs to a look-up by set, not to one by name",
				"targets", "containers", "scope")
		}
	}
}

// declared returns the declaration of a name that a source gives, or nil.
func (c *checker) declared(at, name string, all declarations) *declaration {
	if !all.open && all.named[name] == nil && !c.full() {
		c.failf(at, "%.80q is not a parameter of this job%s", name, didYouMean(name, maps.Keys(all.named)))
	}
	return all.named[name]
}

func (c *checker) sourceKeys(at string, keys map[string]string, all declarations) {
	for _, name := range sortedKeys(keys) {
		c.declared(Within(at, name), name, all)
		if keys[name] == "" {
			c.failf(Within(at, name), "must not be empty")
		}
	}
}

func (c *checker) sourceValues(at string, values map[string]string, lists map[string][]string, all declarations) {
	if len(values)+len(lists) == 0 && c.known(at) {
		c.failf(at, "needs values or list_values")
	}
	for s := range settings(at, values, lists) {
		d := c.declared(s.at, s.name, all)
		if d == nil {
			continue
		}
		c.refuse(s.at, d.takes(s.Value))
		if literals := s.literals(c.unknown, all.scope); d.Secret && holdsText(literals) {
			c.failf(s.at, literalSecret)
		} else {
			c.refuse(s.at, d.check(literals...))
		}
	}
}

func holdsText(texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return text != "" })
}
