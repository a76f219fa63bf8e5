package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Admit makes a new run's root, evaluates its submission-time sources, with query for those in SQL,
// and checks its privileges and those of its nested jobs. An error refuses the submission.
func (r *Run) Admit(query func(Ask) ([][2]string, error)) error {
	if err := r.admitDay(); err != nil {
		return err
	}
	root, err := r.makeRoot()
	if err == nil && root.unit.gate != nil {
		err = r.evaluateAtSubmission(root, query)
	}
	if err == nil {
		err = r.checkSubmittedExtent()
	}
	if err == nil {
		err = r.rehearse()
	}
	root.enter(PhaseNew)
	return refusal(err)
}

// evaluateAtSubmission answers each SQL source as the root asks it.
func (r *Run) evaluateAtSubmission(root *Node, query func(Ask) ([][2]string, error)) error {
	for {
		done, err := r.evaluate(root, "")
		if done || err != nil {
			return err
		}
		ask := r.Changes.Asks[0]
		r.Changes.Asks = nil
		rows, failure := query(ask)
		if err := r.takeAnswer(root, ask, rows, failure); err != nil {
			return err
		}
	}
}

func (r *Run) makeRoot() (*Node, error) {
	r.tick()
	h := r.Header
	u := r.plan.unit(h.Runnable.Ref())
	root := &Node{unit: u, Record: Record{
		Label: &u.Label, Phase: PhaseNew, State: spec.Ready, Created: r.now,
		Application: cmp.Or(u.options.Application, spec.DefaultApplication),
		Priority:    *cmp.Or(h.Priority, u.priority, new(spec.DefaultPriority)),
	}}
	root.ownInput(h.Input)
	if len(h.Answers) > 0 {
		root.editDetail().Answers = maps.Clone(h.Answers)
		maps.DeleteFunc(root.editDetail().Answers, func(i int, _ Values) bool {
			return u.job.ParameterSources[i].At == spec.AtExecution
		})
	}
	r.add(root)
	r.recallWork(root, r.pastOf(root))
	if u.application != "" && u.application != root.Application {
		return root, fmt.Errorf("%s is submitted to the application %s but runs in %s, so it can run only as a step of another",
			h.Runnable.Ref(), root.Application, u.application)
	}
	err := r.receive(root, nil)
	if err == nil && len(h.Values) > 0 {
		// The header is stored too, so it gets the sealed secrets in place of the plain ones.
		h.Values = maps.Clone(h.Values)
		for name := range h.Values {
			h.Values[name] = root.detail().Values[name]
		}
	}
	return root, err
}

// refusal gives an error of admission its status and its place in the submission.
func refusal(err error) error {
	var problem *wire.Problem
	var parameter *ParameterError
	switch {
	case err == nil:
		return nil
	case isDenied(err):
		return wire.Deniedf("%v", err)
	case errors.As(err, &problem):
		return wire.Problemf(problem.Status, "%v", err)
	case errors.As(err, &parameter) && parameter.Parameter.IsList():
		return wire.Invalidf("list_values."+parameter.Parameter.Name, "%v", err)
	case errors.As(err, &parameter):
		return wire.Invalidf("values."+parameter.Parameter.Name, "%v", err)
	}
	return wire.Invalidf("", "%v", err)
}

// Start returns a copy of an admitted run, advanced as far as it can go. The admitted run is left
// as it is, so that a commit that fails can be tried again.
func (r *Run) Start() *Run {
	started := r.copyWithRoot()
	root := started.Root()
	if past := started.pastOf(root); past.keptWhole() {
		started.keep(root, past.latest)
		return started
	}
	if r.Header.Hold {
		started.order(root, OrderHold, reason.SubmittedOnHold.With(r.Header.User))
	} else if r.repeatsLostFiring() {
		started.order(root, OrderHold, reason.HeldByRestore.With())
	}
	started.revisit(root)
	started.settle()
	return started
}

// copyWithRoot copies a run that has no request but its root.
func (r *Run) copyWithRoot() *Run {
	copied := *r
	copied.nodes, copied.byID, copied.Changes, copied.todo = nil, map[int64]*Node{}, Changes{}, nil
	copied.lists, copied.bytes, copied.slicing = longLists{}, 0, slicing{limit: r.slicing.limit}
	copied.tick()
	root := &Node{unit: r.Root().unit, Record: r.Root().clone()}
	copied.attach(root)
	root.edit()
	return &copied
}
