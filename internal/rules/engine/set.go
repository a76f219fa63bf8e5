package engine

import (
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A setting is one place where a set.NAME line takes effect.
type setting struct {
	holder    *Node
	parameter *spec.Parameter
}

// settings lists where a task's set.NAME line takes effect: in its job and the job sets around
// it that declare the name, but inside an iteration or a target, there alone. It also reports
// whether anything around the task declares the name.
func settings(task *Node, name string) (found []setting, declared bool) {
	inOwnJob, confined := true, false
	var within *Node
	for at := task; at != nil; at = at.parent {
		p := at.declared(name)
		if (at.Role == RoleIteration || at.Role == RoleTarget) && !confined {
			confined = true
			if inOwnJob {
				within = at
			}
		}
		if p != nil && (inOwnJob || at.JobSet != "") {
			declared = true
			if !confined {
				found = append(found, setting{at, p})
			} else if within != nil && within.unit != nil {
				found, within = append(found, setting{within, p}), nil
			}
		}
		inOwnJob = inOwnJob && at.Job == ""
	}
	return found, declared
}

// checkSet says what is wrong with a task's set.NAME lines, before any takes effect.
func (r *Run) checkSet(task *Node, set Values) error {
	for _, name := range slices.Sorted(maps.Keys(set)) {
		found, declared := settings(task, name)
		if !declared {
			return reason.SetUndeclared.With(name)
		}
		for _, s := range found {
			if s.parameter.ReadOnly {
				return reason.SetReadOnly.With(name)
			}
			if err := r.assign(task, &Node{}, s.parameter, valueOfLines(s.parameter, set[name]), false); err != nil {
				return reason.InSet.With(name, err)
			}
		}
	}
	return nil
}

// setLines returns a result's set.NAME lines as the task's record keeps them: sealed, if they are
// for a secret parameter or hold a secret.
func (r *Run) setLines(task *Node, result *wire.Result) (Values, error) {
	values, secretNames := Values{}, task.secretNames()
	for name, lines := range result.Set {
		values[name] = Value{Value: spec.List(lines)}
		if slices.Contains(secretNames, name) {
			values[name] = r.sealed(values[name])
		}
	}
	for name, sealed := range result.SealedSet {
		lines := make([]string, len(sealed))
		for i := range sealed {
			var err error
			if lines[i], err = r.world.OpenFrom(result.AttemptID, sealed[i]); err != nil {
				return nil, reason.InSet.With(name, err)
			}
		}
		values[name] = r.sealed(Value{Value: spec.List(lines)})
	}
	return values, nil
}

// secretNames lists the parameters that are secret in a task's job or in a job set around it.
func (n *Node) secretNames() (names []string) {
	inOwnJob := true
	for at := n; at != nil; at = at.parent {
		options := at.unit.options
		if options == nil || (!inOwnJob && at.JobSet == "") {
			continue
		}
		inOwnJob = false
		for i := range options.Parameters {
			if p := &options.Parameters[i]; p.Secret {
				names = append(names, p.Name)
			}
		}
	}
	return names
}

func applySet(task *Node) { applySetWhere(task, func(*Node, string) bool { return true }) }

func applySetWhere(task *Node, wanted func(holder *Node, name string) bool) {
	for name, lines := range task.detail().Set {
		found, _ := settings(task, name)
		for _, s := range found {
			if wanted(s.holder, name) {
				s.holder.setValue(name, valueOfLines(s.parameter, lines))
			}
		}
	}
}

// setValue replaces a value. A request with children remembers what it was, in case a retry takes that back.
func (n *Node) setValue(name string, value Value) {
	if _, remembered := n.detail().Unset[name]; !remembered && n.Task == "" {
		detail := n.editDetail()
		if detail.Unset == nil {
			detail.Unset = map[string]*Value{}
		}
		detail.Unset[name] = nil
		if old, had := detail.Values[name]; had {
			detail.Unset[name] = &old
		}
	}
	n.putValue(name, value)
}

// restoreValues gives some parameters the values that they had before any task set them.
func (n *Node) restoreValues(names map[string]bool) {
	for name, old := range n.detail().Unset {
		if names[name] && old != nil {
			n.putValue(name, *old)
		} else if names[name] {
			delete(n.editDetail().Values, name)
		}
	}
}

// valueOfLines is what set.NAME lines give a parameter: all of them for a list, and else the last.
func valueOfLines(p *spec.Parameter, lines Value) Value {
	lines.IsList, lines.Given = p.IsList(), true
	if !p.IsList() && len(lines.List) > 0 {
		lines.Value = spec.Text(lines.List[len(lines.List)-1])
	}
	return lines
}
