package engine

import (
	"slices"

	"github.com/tejun-scheduler/tejun/server/spec"
)

func (r *Run) sealed(v Value) Value {
	if !v.Secret {
		v = v.mapped(r.world.Seal)
		v.Secret = true
	}
	return v
}

func (r *Run) opened(v Value) (plain spec.Value, err error) {
	if !v.Secret || v.Unknown {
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

// secrets lists what to mask for the request: the secrets of its job. A list that an iteration runs
// beside has, as a rule, a secret for each host. Unless wholeLists is set, the others' items are left
// out, so that an agent learns only those of its own iteration and those that the task has read.
func (s *scope) secrets(wholeLists bool) []string {
	texts := slices.Clone(s.revealed)
	var iterations []int // the slots of those between the request and the holder of a value
	for at := s.node; at != nil; at = at.parent {
		for _, value := range at.detail().Values {
			if !value.Secret {
				continue
			}
			if value.IsList && len(iterations) > 0 && !wholeLists {
				value.List = itemsAt(value.List, iterations)
			}
			if plain, err := s.run.opened(value); err == nil {
				texts = append(texts, plain.Items()...)
			}
		}
		if at.Role == RoleIteration {
			iterations = append(iterations, at.Slot)
		} else if at.Job != "" && at.Role != RoleTarget {
			break
		}
	}
	return distinct(texts)
}

func itemsAt(list []string, indexes []int) (items []string) {
	for _, index := range indexes {
		if index < len(list) {
			items = append(items, list[index])
		}
	}
	return items
}
