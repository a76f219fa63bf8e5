package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/server/spec"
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
		if (at.Role == roleIteration || at.Role == roleTarget) && !confined {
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
func (r *Run) checkSet(task *Node, set map[string][]string) error {
	for _, name := range slices.Sorted(maps.Keys(set)) {
		found, declared := settings(task, name)
		if !declared {
			return fmt.Errorf("set.%s: neither its job nor a job set around it declares that parameter", name)
		}
		for _, s := range found {
			if s.parameter.ReadOnly {
				return fmt.Errorf("set.%s: the parameter is read_only", name)
			}
			if err := r.assign(task, &Node{dirty: true}, s.parameter, setValue(s.parameter, set[name]), false); err != nil {
				return fmt.Errorf("set.%s: %w", name, err)
			}
		}
	}
	return nil
}

// sealSet seals the lines that set a secret parameter, since the task's record keeps them.
func (r *Run) sealSet(task *Node, set map[string][]string) Values {
	values := Values{}
	for name, lines := range set {
		value := Value{Value: spec.List(lines)}
		if found, _ := settings(task, name); slices.ContainsFunc(found, func(s setting) bool { return s.parameter.Secret }) {
			value = r.sealed(value)
		}
		values[name] = value
	}
	return values
}

func (r *Run) applySet(task *Node) {
	for name, lines := range task.more().Set {
		found, _ := settings(task, name)
		for _, s := range found {
			value := setValue(s.parameter, lines.List)
			value.Secret = lines.Secret
			s.holder.putValue(name, value)
			r.touch(s.holder)
		}
	}
}

func setValue(p *spec.Parameter, lines []string) Value {
	if p.IsList() || len(lines) == 0 {
		return Value{Value: spec.Value{List: lines, IsList: p.IsList()}, Given: true}
	}
	return Value{Value: spec.Text(lines[len(lines)-1]), Given: true}
}
