package writer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/model"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// What is not carried over becomes an approval, and not a task that fails: a failure would start
// the recovery jobs after it, and those that only wait for its end.

// standsIn reports whether an approval stands in the place of a unit's work.
func standsIn(u *model.Unit) bool {
	return len(u.Members) == 0 && u.Command == nil && u.File == nil && !u.Nothing
}

// forItsTask returns a comment with the attributes that a stand-in cannot have, and its real task will need.
func forItsTask(u *model.Unit) []string {
	var attributes []string
	for _, pair := range [][2]string{{"target", u.Host}, {"os_user", u.User}, {"timeout", string(duration(u.Timeout))}} {
		if pair[1] != "" {
			attributes = append(attributes, fmt.Sprintf("%s = %q", pair[0], pair[1]))
		}
	}
	if u.Retries > 0 {
		attributes = append(attributes, fmt.Sprint("retries = ", u.Retries))
	}
	if len(attributes) == 0 {
		return nil
	}
	return []string{"The task that replaces this approval also needs " + strings.Join(attributes, ", ")}
}

// stops lists the unit's own to-dos that must stop its flow.
func stops(u *model.Unit) []model.Todo {
	return slices.DeleteFunc(slices.Clone(u.Todos), func(todo model.Todo) bool { return !todo.Stops })
}

// gateReasons lists what an approval before a unit must ask about.
func (w *writer) gateReasons(u *model.Unit) []model.Todo {
	if standsIn(u) {
		return w.plans[u].waits
	}
	reasons := append(stops(u), w.plans[u].waits...)
	slices.SortStableFunc(reasons, func(a, b model.Todo) int { return a.At.Line - b.At.Line })
	return reasons
}

func (w *writer) gated(u *model.Unit) bool { return len(w.gateReasons(u)) > 0 }

// writeGate writes the approval that comes before a unit.
func (w *writer) writeGate(u *model.Unit) spec.Runnable {
	reasons := w.gateReasons(u)
	job := &spec.Job{
		Meta: spec.Meta{Category: category(u)},
		Task: spec.Task{Approval: w.approval(u, "Approve to let it start.", reasons)},
	}
	item := w.Draft.Add(u.At, spec.Jobs, "todo-"+w.plans[u].ref.Ref().Name, job)
	for _, todo := range reasons {
		w.Lose(item, todo.At, "%s", todo.Message)
	}
	return spec.Runnable{Job: job.Name}
}

// writeGatedRoot writes a job set around a root, since only a step can come before it.
func (w *writer) writeGatedRoot(u *model.Unit) {
	p := w.plans[u]
	ids := draft.StepIDs()
	id := ids.Take(draft.Name(u.Name, "step"))
	w.Put(u.At, spec.JobSets, &spec.JobSet{
		Meta: spec.Meta{Name: p.flow.JobSet, Category: category(u)}, Mode: spec.Serial,
		Steps: []spec.JobSetStep{
			{StepMeta: spec.StepMeta{ID: ids.Take("todo")}, Runnable: w.writeGate(u)},
			{StepMeta: spec.StepMeta{ID: id}, Runnable: p.ref},
		},
	})
}

func (w *writer) approval(u *model.Unit, request string, reasons []model.Todo) *spec.Approval {
	if w.role == "" {
		role := &spec.Role{Meta: spec.Meta{Description: "Decides where a flow has a part that was not carried over."}}
		w.Draft.Add(u.At, spec.Roles, "migration", role)
		w.role = role.Name
	}
	const mostReasons = 3
	var sentences []string
	for _, todo := range reasons[:min(len(reasons), mostReasons)] {
		sentences = append(sentences, todo.Message)
	}
	if len(reasons) > mostReasons {
		sentences = append(sentences, fmt.Sprintf("and %d more", len(reasons)-mostReasons))
	}
	if u.Decides && standsIn(u) {
		request = "Reject if its test holds, to run the dependent unit. Approve to go on without that."
	}
	prompt := fmt.Sprintf("To do for %s: %s. %s", u.Name, strings.Join(sentences, "; "), request)
	return &spec.Approval{Role: w.role, Prompt: draft.Literal(prompt)}
}
