package engine

import (
	"errors"
	"maps"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// given returns what a job or a job set is handed: by its step, its submitter or the task above it.
func (r *Run) given(n *Node) (Values, []string, error) {
	switch {
	case n.parent == nil:
		return r.Header.Values, r.Header.Targets, r.checkTargets(n, r.Header.Targets, nil)
	case n.Role == RoleSubrequest:
		sub := n.parent.detail().Subrequests[n.Slot]
		return GivenValues(sub.Values, sub.ListValues), nil, nil
	case n.unit.bindings == nil:
		return nil, nil, nil
	}
	values, err := r.expandValues(n.parent, n.unit.bindings.Values, n.unit.bindings.ListValues)
	if err != nil {
		return nil, nil, err
	}
	targets, err := r.resolveTargets(n.parent, n.unit.bindings.Targets)
	return values, targets, err
}

// expandValues expands templates as a request sees them. What is made from a secret is secret,
// and what is made from an unknown value is unknown.
func (r *Run) expandValues(n *Node, texts map[string]string, lists map[string][]string) (Values, error) {
	values := GivenValues(texts, lists)
	total := 0
	for name, value := range values {
		s := r.scope(n)
		var err error
		if value.IsList {
			value.List, err = s.lookup().ExpandList(value.List)
		} else {
			value.Text, err = s.lookup().Expand(value.Text)
		}
		err = s.failure(err)
		if errors.Is(err, ErrUnknown) {
			value.Value, value.Unknown = spec.Value{IsList: value.IsList}, true
		} else if err != nil {
			return nil, reason.InValue.With(name, err)
		}
		if err := r.checkBinding(value.Value, &total); err != nil {
			return nil, reason.InValue.With(name, err)
		}
		if s.secret {
			value = r.sealed(value)
		}
		values[name] = value
	}
	return values, nil
}

// bindValues gives each parameter the first of: what is given, what is passed down, its default.
// A given value that the request does not declare is kept for those below it.
func (r *Run) bindValues(n *Node, given Values) error {
	declared := n.unit.options.Parameters
	if len(declared)+len(given) == 0 {
		return nil
	}
	n.editDetail().Values = maps.Clone(given)
	for i := range declared {
		p := &declared[i]
		value, found := given[p.Name]
		if !found && !p.Secret && !p.ReadOnly {
			value, found = r.passedDown(n, p.Name)
		}
		if found && value.Secret && !p.Secret {
			return invalid(p, reason.SecretToPlain.With())
		}
		switch {
		case found:
		case p.IsList() && p.DefaultList != nil:
			value = Value{Value: spec.List(p.DefaultList)}
		case p.Default != nil:
			value = Value{Value: spec.Text(*p.Default)}
		default:
			continue
		}
		if err := r.assign(n, n, p, value, !found); err != nil {
			return err
		}
	}
	return nil
}

// passedDown finds the value that the requests above n offer it by name.
func (r *Run) passedDown(n *Node, name string) (Value, bool) {
	for at := n; at.parent != nil && at.unit.passValues; {
		at = at.parent
		if value, found := at.detail().Values[name]; found {
			// A secret parameter offers nothing. A plain one that has been given a secret does, and is refused.
			p := at.holder().declared(name)
			return value, !value.Secret || (p != nil && !p.Secret)
		}
	}
	return Value{}, false
}

func (n *Node) declared(name string) *spec.Parameter {
	switch {
	case n.unit == nil:
		return nil
	case n.unit.options != nil:
		return n.unit.options.Parameter(name)
	case n.unit.job != nil:
		return n.unit.job.Parameter(name)
	}
	return nil
}

// parameters are those that a request's job or job set declares.
func (n *Node) parameters() []spec.Parameter {
	switch {
	case n.unit.options != nil:
		return n.unit.options.Parameters
	case n.unit.job != nil:
		return n.unit.job.Parameters
	}
	return nil
}

// assign checks a value against its declaration, as n sees things, and stores it in holder.
// literal says that it is the definition's own, which its author has answered for.
func (r *Run) assign(n, holder *Node, p *spec.Parameter, value Value, literal bool) error {
	if p.IsList() && !value.IsList {
		value.Value = spec.List([]string{value.Text})
	}
	plain, err := r.opened(value)
	switch {
	case err != nil, value.Unknown:
	case value.IsList && !p.IsList():
		err = reason.ListForOne.With()
	case value.Secret:
		if r.plan.check(p, plain.Items()) != nil && referencesIn(r.world, plain.Items()...) == nil { // a value in Vault is not known
			err = reason.SecretNotAllowed.With()
		}
	case !literal:
		err = r.checkValue(p, plain)
		if err == nil && p.Type == "target" {
			err = r.checkTargets(n, plain.Items(), nil)
		}
	}
	if err != nil {
		return invalid(p, err)
	}
	if p.Secret {
		value = r.sealed(value)
	}
	holder.putValue(p.Name, value)
	return nil
}

func (n *Node) putValue(name string, value Value) {
	if n.editDetail().Values == nil {
		n.editDetail().Values = Values{}
	}
	n.editDetail().Values[name] = value
}
