package spec

import (
	"iter"
	"strings"
)

const literalSecret = "no definition may hold a secret's value; take it from a credential, or from another secret parameter"

func (c *checker) parameters(parameters []Parameter, all declarations) {
	taken := make(map[string]string, len(parameters))
	for i := range parameters {
		at, p := ItemAt("parameters", i), &parameters[i]
		c.parameterName(at+".name", p.Name)
		variable := strings.ToUpper(strings.ReplaceAll(p.Name, "-", "_"))
		if first, found := taken[variable]; found {
			c.failf(at+".name", "%s is declared already; names must differ in more than their case, or - and _", first)
		}
		taken[variable] = p.Name
		if _, err := p.compile(); err != nil {
			c.failf(at+".pattern", "%v", err)
		}
		switch {
		case p.Secret:
			c.forbid(at, p, literalSecret, "default", "default_list", "allowed")
		case p.IsList():
			c.forbid(at, p, "the default of a list is default_list", "default")
		case c.known(at + ".type"):
			c.forbid(at, p, `needs type = "list"`, "default_list")
		}
	}
	for _, d := range all.ordered {
		c.declaration(d)
	}
}

func (c *checker) parameterName(at, name string) {
	switch {
	case !isIdentifier(name) || len(name) > maxNameLength:
		c.failf(at, "%.80q is not a parameter's name: use a letter, then up to %d letters, digits, _ and -", name, maxNameLength-1)
	case strings.HasPrefix(name, "job_"):
		c.failf(at, "names that start with job_ are kept for the built-in ones")
	case use{name: name}.builtIn():
		c.failf(at, "%s is a built-in name", name)
	}
}

func (c *checker) declaration(d *declaration) {
	if d.Secret {
		return
	}
	for i, item := range d.Allowed {
		c.refuse(ItemAt(d.at+".allowed", i), d.check(item))
	}
	if d.Default != nil {
		c.refuse(d.at+".default", d.check(*d.Default))
	}
	for i, item := range d.DefaultList {
		c.refuse(ItemAt(d.at+".default_list", i), d.check(item))
	}
	if d.ReadOnly && d.lacksValue() {
		c.failf(d.at+".required", "%s can never have a value: it is read_only, and no default or source sets it", d.Name)
	}
}

// A setting is one entry of values or of list_values.
type setting struct {
	name, at string
	Value
}

// settings lists the values and the list_values of the object at a location.
func settings(at string, values map[string]string, lists map[string][]string) iter.Seq[setting] {
	return func(yield func(setting) bool) {
		for _, name := range sortedKeys(values) {
			if !yield(setting{name, Within(at, "values."+name), Text(values[name])}) {
				return
			}
		}
		for _, name := range sortedKeys(lists) {
			if !yield(setting{name, Within(at, "list_values."+name), List(lists[name])}) {
				return
			}
		}
	}
}

// literals returns those of the setting's templates that are known and have no placeholder, as
// the texts that they give.
func (s setting) literals(unknown unknowns, scope Scope) []string {
	var texts []string
	for i, template := range s.Items() {
		if text, is := literal(template, scope); is && (unknown == nil || !unknown.hides(ItemAt(s.at, i))) {
			texts = append(texts, text)
		}
	}
	return texts
}

// valueNames checks the keys of values and list_values, where the declarations are another definition's.
func (c *checker) valueNames(at string, values map[string]string, lists map[string][]string) {
	for s := range settings(at, values, lists) {
		c.parameterName(s.at, s.name)
		if _, plainToo := values[s.name]; s.IsList && plainToo && c.known(Within(at, "values."+s.name)) {
			c.failf(s.at, "%s is in values too", s.name)
		}
	}
}
