package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// Values are parameters' values, by name.
type Values map[string]Value

// A Value is a parameter's value. A secret's text, or each of its items, is sealed.
type Value struct {
	spec.Value
	Secret bool `json:"secret,omitempty"`
	Given  bool `json:"given,omitempty"` // submitted, bound or set by a step: only override replaces it

	unsure bool // in a rehearsal: a step or a source may yet change it
}

// GivenValues makes values out of those of a submission or a binding.
func GivenValues(texts map[string]string, lists map[string][]string) Values {
	if len(texts)+len(lists) == 0 {
		return nil
	}
	values := Values{}
	for name, text := range texts {
		values[name] = Value{Value: spec.Text(text), Given: true}
	}
	for name, items := range lists {
		values[name] = Value{Value: spec.List(items), Given: true}
	}
	return values
}

// Split is the inverse of GivenValues. show decides what stands for a secret.
func (v Values) Split(show func(sealed string) string) (texts map[string]string, lists map[string][]string) {
	texts, lists = map[string]string{}, map[string][]string{}
	for name, value := range v {
		if value.Secret {
			value = value.mapped(show)
		}
		if value.IsList {
			lists[name] = append([]string{}, value.List...)
		} else {
			texts[name] = value.Text
		}
	}
	return texts, lists
}

func (v Value) mapped(f func(string) string) Value {
	if !v.IsList {
		v.Text = f(v.Text)
		return v
	}
	v.List = slices.Clone(v.List)
	for i, item := range v.List {
		v.List[i] = f(item)
	}
	return v
}

func (r *Run) sealed(v Value) Value {
	if !v.Secret {
		v = v.mapped(r.world.Seal)
		v.Secret = true
	}
	return v
}

func (r *Run) opened(v Value) (plain spec.Value, err error) {
	if !v.Secret {
		return v.Value, nil
	}
	return v.mapped(func(sealed string) string {
		text, failure := r.world.Open(sealed)
		if failure != nil {
			err = failure
		}
		return text
	}).Value, err
}

// given returns what a job or a job set is handed: by its step, its submitter or the task above it.
func (r *Run) given(n *Node) (Values, []string, error) {
	switch {
	case n.parent == nil:
		return r.Header.Values, r.Header.Targets, r.checkTargets(n, r.Header.Targets, nil)
	case n.Role == roleSubrequest:
		sub := n.parent.More.Subrequests[n.Slot]
		return GivenValues(sub.Values, sub.ListValues), nil, nil
	case n.unit.bindings == nil:
		return nil, nil, nil
	}
	guessed := r.guessed
	values, err := r.expandValues(n.parent, n.unit.bindings.Values, n.unit.bindings.ListValues)
	if r.guessed = guessed; err != nil { // an unsure value casts doubt only where it is used
		return nil, nil, err
	}
	targets, err := r.resolveTargets(n.parent, n.unit.bindings.Targets)
	return values, targets, err
}

// expandValues expands templates as a request sees them. What is made from a secret is secret.
func (r *Run) expandValues(n *Node, texts map[string]string, lists map[string][]string) (Values, error) {
	values := GivenValues(texts, lists)
	for name, value := range values {
		s := r.scope(n)
		var err error
		if value.IsList {
			value.List, err = s.lookup().ExpandList(value.List)
		} else {
			value.Text, err = s.lookup().Expand(value.Text)
		}
		if value.unsure = s.unsure; s.failure(err) != nil && !s.unsure {
			return nil, fmt.Errorf("the value of %s: %w", name, s.failure(err))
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
	n.edit().Values = maps.Clone(given)
	for i := range declared {
		p := &declared[i]
		value, found := given[p.Name]
		if !found && !p.Secret && !p.ReadOnly {
			value, found = r.passedDown(n, p.Name)
		}
		if found && value.Secret && !p.Secret {
			return invalid(p, fmt.Errorf("its value is made from a secret, which can be passed only to a secret parameter"))
		}
		unsure := value.unsure
		switch {
		case found:
		case p.IsList() && p.DefaultList != nil:
			value = Value{Value: spec.List(p.DefaultList)}
		case p.Default != nil:
			value = Value{Value: spec.Text(*p.Default)}
		case unsure:
			n.putValue(p.Name, value)
			continue
		default:
			continue
		}
		value.unsure = unsure
		if err := r.assign(n, n, p, value, !found); err != nil {
			return err
		}
	}
	return nil
}

// passedDown finds the value that the requests above n offer it by name.
func (r *Run) passedDown(n *Node, name string) (Value, bool) {
	unsure := false
	for at := n; at.parent != nil && at.unit.passValues; {
		at = at.parent
		unsure = unsure || (r.mode == rehearsing && at.declared(name) != nil)
		if value, found := at.more().Values[name]; found {
			value.unsure = value.unsure || (unsure && (!value.Given || at.unit.sourcesReplace(value)))
			// A secret parameter offers nothing. A plain one that has been given a secret does, and is refused.
			p := at.holder().declared(name)
			return value, !value.Secret || (p != nil && !p.Secret)
		}
	}
	return Value{unsure: unsure}, false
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

// assign checks a value against its declaration, as n sees things, and stores it in holder.
// literal says that it is the definition's own, which its author has answered for.
func (r *Run) assign(n, holder *Node, p *spec.Parameter, value Value, literal bool) error {
	if p.IsList() && !value.IsList {
		value.Value = spec.List([]string{value.Text})
	}
	plain, err := r.opened(value)
	switch {
	case err != nil, value.unsure:
	case value.IsList && !p.IsList():
		err = fmt.Errorf("it takes one value, not a list")
	case value.Secret:
		if r.plan.check(p, plain.Items()) != nil {
			err = errors.New("its secret value is not one that it may have")
		}
	case !literal:
		if err = r.plan.check(p, plain.Items()); err == nil && p.Type == "target" {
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
	r.touch(holder)
	return nil
}

func (n *Node) putValue(name string, value Value) {
	if n.edit().Values == nil {
		n.More.Values = Values{}
	}
	n.More.Values[name] = value
}

// A ParameterError is a value that its parameter cannot have.
type ParameterError struct {
	Parameter *spec.Parameter
	Err       error
}

func (e *ParameterError) Error() string {
	return fmt.Sprintf("parameter %s: %v", e.Parameter.Name, e.Err)
}

func (e *ParameterError) Unwrap() error { return e.Err }

func invalid(p *spec.Parameter, err error) error { return &ParameterError{p, err} }
