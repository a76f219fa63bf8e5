package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A call is a place where one definition runs another.
type call struct {
	callee          Ref // with no name for a task
	at              string
	bindings        Bindings
	values, targets bool // whether these pass on with no binding
	late            bool // another step may have run before it
	certain         bool // it runs whenever all succeeds
}

// A callKey is the same for calls that pass on the same demands.
type callKey struct {
	callee                Ref
	bound                 string
	values, targets, late bool
}

func (c *call) binds(name string) bool {
	_, plain := c.bindings.Values[name]
	_, list := c.bindings.ListValues[name]
	return plain || list
}

// call checks a call, and takes on those demands of the callee that the call does not meet.
func (s *summary) call(c call) {
	callee := &demands{requests: 1}
	if c.callee.Name != "" {
		callee = &s.node(c.callee).demands
	}
	if c.certain {
		s.requests = min(s.requests+callee.requests, MaxRunRequests+1)
	}
	if c.callee.Name == "" {
		return
	}
	var bound []string
	for setting := range settings(c.at, c.bindings.Values, c.bindings.ListValues) {
		bound = append(bound, setting.name)
		s.binding(setting, c.callee, callee)
	}
	for _, fault := range callee.checkTargets(c.at+".targets", c.bindings.Targets, s.defs) {
		s.failf(s.place(fault.Location), "%s", fault.Message)
	}
	hidden := func(attribute string) bool { return s.unknown != nil && s.unknown.hides(c.at+attribute) }
	if hidden(".values") || hidden(".list_values") || hidden(".pass_values") {
		s.open = true
		return
	}
	job, isJob := s.node(c.callee).def.(*Job)
	if len(c.bindings.Targets) > 0 || hidden(".targets") || (isJob && len(job.Targets) > 0) {
		c.targets = false
	}
	if key := (callKey{c.callee, strings.Join(bound, " "), c.values, c.targets, c.late}); !s.called[key] {
		s.called[key] = true
		s.inherit(c, callee)
	}
}

func (s *summary) inherit(c call, callee *demands) {
	for u, at := range callee.uses.all() {
		s.uses.add(u, at)
	}
	for key, n := range callee.required.all() {
		switch {
		case c.binds(key.name):
		case key.secret:
			s.failf(s.place(c.at), "the secret %s %s, and a secret passes only by a binding", key.name, n.why)
		case !c.values:
			s.failf(s.place(c.at), "%s %s; bind it, or set pass_values", key.name, n.why)
		default:
			key.late = key.late || c.late
			s.required.add(key, n)
		}
	}
	if c.targets {
		for types, job := range callee.typed.all() {
			s.typed.add(types, job)
		}
	}
	if !c.values {
		return
	}
	s.open = s.open || callee.open
	for name, a := range callee.declared.all() {
		s.declare(name, a)
	}
	for name, receivers := range callee.receivers.all() {
		if !c.binds(name) {
			for key, r := range receivers.all() {
				s.receive(name, key, r)
			}
		}
	}
}

func (s *summary) binding(b setting, of Ref, callee *demands) {
	if s.full() {
		return
	}
	literals, d := b.literals(s.unknown, s.scope), callee.own.named[b.name]
	secret := d != nil && d.Secret
	if secret && holdsText(literals) {
		s.failf(s.place(b.at), literalSecret)
	} else if err := callee.accepts(of, b, literals); err != nil {
		s.failf(s.place(b.at), "%v", err)
	}
	if secret || callee.own.open {
		return
	}
	for _, template := range b.Items() {
		for _, u := range usesIn(template, asPlain, s.scope) {
			s.uses.add(u, s.place(b.at))
		}
	}
}

// accepts says why a flow cannot be given a setting, of whose items some are known.
func (d *demands) accepts(of Ref, s setting, known []string) error {
	own := d.own.named[s.name]
	switch access := d.declared.get(s.name); {
	case own != nil && own.ReadOnly:
		return fmt.Errorf("%s is read_only in %s", s.name, of)
	case own != nil && own.Secret:
		return cmp.Or(own.takes(s.Value), own.check(known...))
	case access == settable || d.open:
	case access == onlyReadOnly:
		return fmt.Errorf("%s is read_only wherever it is declared below %s", s.name, of)
	case access == onlySecret:
		return fmt.Errorf("%s is a secret of something below %s; declare it there as a secret too, and bind it in the step",
			s.name, of)
	default:
		return fmt.Errorf("%.80s is not a parameter of %s, or of anything that it passes values to%s",
			s.name, of, didYouMean(s.name, maps.Keys(d.declared.values)))
	}
	return reaches(d.receivers.get(s.name), of, s.Value, known)
}

// reaches says why a value does not suit the parameters that get it. A plain value that one of them
// asks for becomes the one item of any that is a list.
func reaches(receivers *table[limitsKey, receiver], of Ref, value Value, known []string) error {
	plainWanted := false
	for _, r := range receivers.all() {
		plainWanted = plainWanted || !r.IsList()
	}
	for _, r := range receivers.all() {
		err := r.check(known...)
		if value.IsList || !plainWanted {
			err = cmp.Or(r.takes(value), err)
		}
		if err != nil && r.of != of {
			return fmt.Errorf("%w (in %s)", err, r.of)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// checkTargets checks the types of those of some targets that defs has.
func (d *demands) checkTargets(at string, names []string, defs Resolver) []Fault {
	c := &checker{}
	for _, job := range d.typed.all() {
		for i, name := range names {
			target, found := defs.Lookup(Targets, name).(*Target)
			if found && !target.unknown.hides("type") && !slices.Contains(job.TargetTypes, target.Type) {
				c.failf(ItemAt(at, i), "the target %s has the type %q, and the job %s takes only %s",
					name, target.Type, job.Name, either(job.TargetTypes))
			}
		}
	}
	return c.faults
}
