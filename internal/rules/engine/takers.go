package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// takers are the parameters, at and below a unit, that get a value which is passed to it, by name.
// A name that only a binding reads has none.
type takers map[string][]*spec.Parameter

// mostTakers bounds how many parameters of one name a retry's value is checked against ahead of their turn.
const mostTakers = 16

func (t takers) add(name string, parameters ...*spec.Parameter) {
	known := t[name]
	for _, p := range parameters {
		if len(known) < mostTakers && !slices.Contains(known, p) {
			known = append(known, p)
		}
	}
	t[name] = known
}

// addStep adds what a step takes from above: what passes to it, and what its bindings may read.
func (t takers) addStep(step *unit) {
	if step.passValues {
		for name, parameters := range step.takes {
			t.add(name, parameters...)
		}
	}
	if b := step.bindings; b != nil {
		templates := slices.AppendSeq(slices.Clone(b.Targets), maps.Values(b.Values))
		for _, list := range b.ListValues {
			templates = append(templates, list...)
		}
		for name := range strings.SplitSeq(strings.Join(templates, "%"), "%") {
			t.add(name) // the text between placeholders too, which does no harm
		}
	}
}

// takersOf is for a job or a job set: its own parameters come first.
func takersOf(options *spec.RunOptions, u *unit) takers {
	t := takers{}
	for i := range options.Parameters {
		t.add(options.Parameters[i].Name, &options.Parameters[i])
	}
	t.addStep(&unit{passValues: true, takes: u.takes})
	if u.post != nil {
		t.addStep(u.post)
	}
	return t
}
