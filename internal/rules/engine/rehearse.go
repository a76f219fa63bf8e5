package engine

import (
	"errors"
	"slices"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A rehearsal checks a submission before anything runs. It walks the tree with foreseen requests,
// gives each its values, and evaluates its sources and privileges as the run will. It refuses what
// would surely fail: a missing privilege, target or credential. Whatever rests on a value that a
// step may yet change is left to the run.
type rehearsal struct {
	run    *Run // a copy, whose values the rehearsal makes unknown
	budget int  // a tree that uses one definition many times over is far larger than its text
}

// An outlook is how sure a rehearsal is of the request that it has come to.
type outlook struct {
	runs  bool // no condition stands above it, and no earlier run has done it
	bound bool // it has the values and targets that it will have
}

// refuses reports whether an error refuses the submission. The submitter must be allowed even what may not run.
func (o outlook) refuses(err error) bool {
	return err != nil && o.bound && !errors.Is(err, ErrUnknown) && (o.runs || isDenied(err))
}

func (r *Run) rehearse() error {
	if !r.Root().unit.checked {
		return nil
	}
	copied := r.copyWithRoot()
	w := rehearsal{copied, 2 * spec.MaxListItems}
	return w.below(copied.Root(), outlook{runs: true, bound: true})
}

// visit checks what comes before a request's body, and then that body.
func (w *rehearsal) visit(n *Node, o outlook) error {
	w.budget--
	if w.budget < 0 {
		return nil
	}
	if w.run.directive(n.Path).Skip != nil || w.run.pastOf(n).keptWhole() || w.run.isOtherDay(n) {
		o.runs = false
	}
	if n.Role == RoleTarget {
		n.takeTarget()
	}
	done, err := true, w.run.receive(n, nil)
	if err == nil && n.unit.gate != nil {
		done, err = w.run.evaluate(n, "")
	}
	if err == nil && n.Order == OrderHold {
		err = reason.CheckFailed.With(n.detail().Cause.Args[0].Reason)
	}
	if o.refuses(err) {
		return inStep(n, err)
	}
	o.bound = o.bound && done && err == nil
	if !o.bound && n.unit.gate != nil {
		if err := w.checkPlainPrivileges(n); err != nil {
			return inStep(n, err)
		}
	}
	return w.below(n, o)
}

// checkPlainPrivileges checks the privileges that name no targets, and so rest on no value.
func (w *rehearsal) checkPlainPrivileges(n *Node) error {
	for _, required := range n.unit.gate.RequiredPrivileges {
		if required.At != spec.AtExecution && len(required.Targets) == 0 {
			if err := w.run.checkPrivilege(n, required); err != nil {
				return err
			}
		}
	}
	return nil
}

// below checks a request's task or its children.
func (w *rehearsal) below(n *Node, o outlook) error {
	u := n.unit
	blurValues(n, u.sourcesReplace)
	if u.task != nil {
		if _, _, err := w.run.route(n); o.refuses(err) {
			return inStep(n, err)
		}
	}
	if u.sender != nil {
		if err := w.visit(w.run.newChild(n, RoleSender, 0, senderID), o); err != nil {
			return err
		}
	}
	blurValues(n, func(value Value) bool { return !value.Given })
	for kid := range w.run.foreseeKids(n) {
		if !kid.unit.checked {
			continue
		}
		outlook := o
		outlook.runs = o.runs && kid.Role != RoleIteration && (kid.Role != RoleStep || !u.body.isSwitch())
		if err := w.visit(kid, outlook); err != nil {
			return err
		}
	}
	return nil
}

// blurValues makes unknown those of a request's own values that may yet change.
func blurValues(n *Node, mayChange func(Value) bool) {
	if n.unit.options == nil {
		return
	}
	for i := range n.unit.options.Parameters {
		if p := &n.unit.options.Parameters[i]; mayChange(n.detail().Values[p.Name]) {
			n.blur(p)
		}
	}
}

// sourcesReplace reports whether a job has a source, to be evaluated when it is due, that could replace a value.
func (u *unit) sourcesReplace(value Value) bool {
	return u.job != nil && slices.ContainsFunc(u.job.ParameterSources, func(s spec.Source) bool {
		return s.At == spec.AtExecution && s.Check == nil && (s.Override || !value.Given)
	})
}

func inStep(n *Node, err error) error {
	if n.Path == "" {
		return err
	}
	return reason.InStep.With(n.Path, err)
}
