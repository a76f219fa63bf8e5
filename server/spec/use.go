package spec

import (
	"fmt"
	"slices"
	"strings"
)

// A use is a name that a definition reads, and what it needs of it.
type use struct {
	name string
	as   role
}

type role uint8

const (
	asText     role = iota
	asShown         // in a target's name, a lock's or a prompt, which anyone who reads the run sees
	asPlain         // bound to a parameter that is not secret
	asOSUser        // in os_user
	asIndex         // as the index of an item
	asList          // in iterate_over
	asSelector      // in switch_on
)

// roleAt returns the role of the placeholders in an attribute's text.
func roleAt(a *attribute) role {
	switch a.Name {
	case "os_user":
		return asOSUser
	case "name", "target", "targets", "containers", "prompt", "iterate_filter":
		return asShown
	}
	return asText
}

// placeholders lists those of a template. The scope's values are empty: it only tells which of the
// short names are parameters, and which names are lists.
func placeholders(template string, scope Scope) []placeholder {
	var found []placeholder
	for _, piece := range scope.pieces(template) {
		if piece.name != "" {
			found = append(found, piece)
		}
	}
	return found
}

// usesIn lists the names that a template reads.
func usesIn(template string, as role, scope Scope) []use {
	var uses []use
	for _, found := range placeholders(template, scope) {
		uses = append(uses, use{found.name, as})
		if name := leadingName(found.index); name != "" {
			uses = append(uses, use{name, asIndex})
			if as == asPlain || as == asShown {
				uses = append(uses, use{name, as})
			}
		}
	}
	return uses
}

func (u use) builtIn() bool {
	_, found := BuiltIns[u.name]
	return found
}

func (u use) needsIteration() bool { return strings.HasPrefix(u.name, "job_iterate_") && u.builtIn() }

func (u use) needsAgent() bool { return u.builtIn() && !strings.HasPrefix(u.name, "job_") }

// expandedByAgent reports whether a template is part of a task that an agent has been chosen for.
func expandedByAgent(at string, a *attribute) bool {
	if strings.HasPrefix(at, "steps[") {
		_, at, _ = strings.Cut(at, ".")
	}
	body, _, _ := strings.Cut(at, ".")
	return slices.Contains(taskKinds, body) && roleAt(a) != asShown
}

// fault says why a parameter, or with nil a built-in name, cannot be used so; "" if it can.
func (u use) fault(d *declaration) string {
	isList, secret := BuiltIns[u.name], false
	if d != nil {
		isList, secret = d.IsList(), d.Secret
	}
	switch {
	case u.as == asOSUser && (d == nil || !d.ReadOnly || !d.fromCredential):
		return fmt.Sprintf("%%%s%% cannot choose the user: only a read_only parameter that a credential sets can", u.name)
	case u.as == asList && !isList:
		return u.name + " is not a list"
	case u.as == asSelector && isList:
		return u.name + " is a list, so it cannot choose a step"
	case u.as == asIndex && isList:
		return u.name + " is a list, so it cannot be an index"
	case u.as == asPlain && secret:
		return u.name + " is secret, so it can be bound only to another secret parameter"
	case (u.as == asShown || u.as == asSelector) && secret:
		return u.name + " is secret, and would show here to all who can read the run"
	case u.as == asList && secret:
		return u.name + " is secret, and each iteration would show its item; " +
			"iterate over another list, and use %" + u.name + "%[%job_iterate_index%]"
	}
	return ""
}

// undeclared is the message for a name that none of some owner's parameters has, or "" if that is
// no fault.
func (u use) undeclared(owner string, all declarations) string {
	hint := all.hint(u.name)
	switch {
	case u.as == asList || u.as == asSelector:
		return fmt.Sprintf("%s is not a parameter of %s%s", u.name, owner, hint)
	case len(u.name) < shortestUnknownName:
		return ""
	case hint == "":
		hint = "; write %% for a percent sign"
	}
	return fmt.Sprintf("%%%s%% is not a parameter of %s, or a built-in name%s", u.name, owner, hint)
}

// faultIn says what is wrong with the use where only some owner's parameters are seen; "" if nothing is.
func (u use) faultIn(owner string, all declarations) string {
	switch d := all.named[u.name]; {
	case all.open:
		return ""
	case d != nil || u.builtIn():
		return u.fault(d)
	}
	return u.undeclared(owner, all)
}

// literal returns the text that a template gives, if it has no placeholder.
func literal(template string, scope Scope) (string, bool) {
	if len(placeholders(template, scope)) > 0 {
		return "", false
	}
	text, _ := scope.Expand(template)
	return text, true
}

// templates checks the placeholders of a definition. Only a job knows all the names that its own
// templates see; those of a stepset or a job set wait for NewTree.
func (c *checker) templates(def Definition, all declarations) {
	walk(def, "", func(text string, a *attribute, at trail) {
		if !a.substitutes(text) || c.full() {
			return
		}
		for _, found := range placeholders(text, all.scope) {
			if found.index != "" && strings.Trim(found.index, "0") == "" {
				c.failf(string(at), "%s: the items of a list count from 1", found)
			}
		}
		for _, u := range usesIn(text, roleAt(a), all.scope) {
			if c.full() {
				return
			}
			if u.needsAgent() && !expandedByAgent(string(at), a) {
				c.failf(string(at), "%%%s%% is known only inside a task, on its agent", u.name)
			} else if fault := u.faultIn("this job", all); fault != "" {
				c.failf(string(at), "%s", fault)
			}
		}
	})
}
