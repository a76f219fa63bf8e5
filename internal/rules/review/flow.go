package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A StepChange is what becomes of one step of a job set or a stepset.
type StepChange struct {
	ID          string       `json:"id"`
	Action      string       `json:"action"` // add, remove or change
	Runs        string       `json:"runs"`   // such as: job extract
	Differences []Difference `json:"differences,omitempty"`
}

// A flow is the steps of a job set or a stepset, and the arrows between them.
type flow struct {
	ids    []string
	runs   map[string]string
	docs   document
	arrows []arrow
}

// An arrow joins two steps, by id. One from "" comes from the start.
type arrow struct{ from, to, label string }

func flowOf(v *version) flow {
	f := flow{runs: map[string]string{}, docs: document{}}
	if v == nil {
		return f
	}
	steps, _ := v.doc["steps"].([]any)
	for i, step := range steps {
		id := identity(step, i)
		f.ids, f.docs[id] = append(f.ids, id), step
	}
	if len(v.faults) > 0 || len(steps) == 0 {
		return f
	}
	switch def := v.def.(type) {
	case *spec.JobSet:
		f.jobSet(def)
	case *spec.Stepset:
		f.stepset(def)
	}
	return f
}

func runs(ref spec.Ref) string {
	if ref.Name == "" {
		return "not known yet"
	}
	return ref.Kind.Noun() + " " + ref.Name
}

func (f *flow) jobSet(set *spec.JobSet) {
	links := set.Links()
	for i, id := range f.ids {
		step := &set.Steps[i]
		f.runs[id] = runs(step.Ref())
		for _, after := range step.After {
			when := strings.TrimPrefix(step.When, spec.AllSucceeded) // the default needs no label
			f.arrows = append(f.arrows, arrow{after, id, strings.ReplaceAll(when, "_", " ")})
		}
		if len(step.After) == 0 && (i == 0 || set.Mode != spec.Serial) {
			f.arrows = append(f.arrows, arrow{"", id, ""})
		}
		for n, label := range []string{"", "warning", "error", "aborted"} {
			if next := links[i][n]; set.Mode == spec.Serial && next >= 0 {
				f.arrows = append(f.arrows, arrow{id, f.ids[next], label})
			}
		}
	}
}

func (f *flow) stepset(set *spec.Stepset) {
	previous, label := "", ""
	if set.Iterative() {
		label = "each of " + set.IterateOver
	}
	for i, id := range f.ids {
		step := &set.Steps[i]
		f.runs[id] = step.Kind()
		if step.Stepset != "" {
			f.runs[id] = runs(spec.Ref{Kind: spec.Stepsets, Name: step.Stepset})
		} else if f.runs[id] == "" {
			f.runs[id] = runs(spec.Ref{Kind: spec.Jobs, Name: step.Job})
		}
		switch {
		case step.Case != nil:
			f.arrows = append(f.arrows, arrow{"", id, set.SwitchOn + " = " + *step.Case})
		case set.Type == spec.Parallel || set.Type == spec.Switch:
			f.arrows = append(f.arrows, arrow{"", id, ""})
		case step.SuccessOf != "":
			f.arrows = append(f.arrows, arrow{step.SuccessOf, id, "success"})
		case step.FailureOf != "":
			f.arrows = append(f.arrows, arrow{step.FailureOf, id, "error"})
		case step.AbortOf != "":
			f.arrows = append(f.arrows, arrow{step.AbortOf, id, "aborted"})
		default:
			f.arrows = append(f.arrows, arrow{previous, id, label})
			previous, label = id, ""
		}
	}
}

// describeFlow moves the differences in steps to the steps, and draws the flow if it has changed.
func (c *Change) describeFlow(before, after *version) {
	if _, isVeiled := after.doc["steps"].(veiled); isVeiled {
		return
	}
	c.Differences = slices.DeleteFunc(c.Differences, func(d Difference) bool { return strings.HasPrefix(d.Attribute, "steps") })
	old, now := flowOf(before), flowOf(after)
	for _, id := range now.ids {
		if old.docs[id] == nil {
			step := StepChange{id, "add", now.runs[id], compare("", nil, now.docs[id])}
			step.Differences = slices.DeleteFunc(step.Differences, func(d Difference) bool {
				return slices.Contains([]string{"id", "job", "job_set", "stepset", "noop"}, d.Attribute)
			})
			c.Steps = append(c.Steps, step)
		} else if differences := compare("", old.docs[id], now.docs[id]); len(differences) > 0 {
			c.Steps = append(c.Steps, StepChange{id, "change", cmp.Or(now.runs[id], old.runs[id]), differences})
		}
	}
	for _, id := range old.ids {
		if now.docs[id] == nil {
			c.Steps = append(c.Steps, StepChange{ID: id, Action: "remove", Runs: old.runs[id]})
		}
	}
	oldOrder, newOrder := old.idsAlsoIn(now), now.idsAlsoIn(old)
	if !slices.Equal(oldOrder, newOrder) {
		c.Differences = append(c.Differences, Difference{"order of steps", oldOrder, newOrder})
	}
	if len(c.Steps) > 0 || !slices.Equal(old.arrows, now.arrows) {
		c.Diagram = diagram(old, now, c.Steps)
	}
}

func (f flow) idsAlsoIn(other flow) []string {
	return slices.DeleteFunc(slices.Clone(f.ids), func(id string) bool { return other.docs[id] == nil })
}
