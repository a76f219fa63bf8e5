package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// Whoever looks ahead at a run, to check, preview or forecast it, cannot know what its tasks will
// output and set. They give the engine unknown values and lists in place of those. The engine hands
// such a one on like any other, and a request that needs to read it stays undecided. A run that is
// stored never has one.

// ErrUnknown is the failure to read a value or a list that is unknown. A World that only looks ahead gives it for a secret.
var ErrUnknown = reason.NotKnownYet.With()

// unknownList stands for a list that is not known. No real item is invalid UTF-8.
var unknownList = []string{"\xff"}

func isUnknownList(items []string) bool { return len(items) == 1 && items[0] == unknownList[0] }

// Undecided reports whether what a request does next rests on an unknown value.
func (r *Record) Undecided() bool { return r.Phase == PhaseUndecided }

// assumeSuccess ends a request that has no unfinished children as if all its work had succeeded.
// What that work could have output or set is unknown from then on.
func (r *Run) assumeSuccess(n *Node) {
	r.tick()
	record := n.edit()
	record.Started, record.Reason = cmp.Or(n.Started, r.now), nil
	if n.unit.writesResults {
		record.Output = unknownList
		n.blurSettable()
	}
	if n.unit.task == nil || n.Undecided() {
		r.end(n, spec.Succeeded)
	} else {
		record.Attempt++
		record.Verdict = spec.Succeeded
		n.enter(PhaseSettling)
		record.Process = ""
		r.revisit(n)
	}
	r.settle()
}

// blurSettable makes unknown each value that a task, at a request or below it, could set.
func (n *Node) blurSettable() {
	n.blurSettableIf(func(*Node, string) bool { return true })
}

// blurSettableIf is blurSettable for only some values, each given by its holder and its name.
func (n *Node) blurSettableIf(chosen func(holder *Node, name string) bool) {
	for at := n; at != nil; at = at.parent {
		for _, p := range at.parameters() {
			found, _ := settings(n, p.Name)
			for _, s := range found {
				if !s.parameter.ReadOnly && chosen(s.holder, p.Name) {
					s.holder.blur(s.parameter)
				}
			}
		}
	}
}

// blur makes a request's value of a parameter unknown.
func (n *Node) blur(p *spec.Parameter) {
	had := n.detail().Values[p.Name]
	n.putValue(p.Name, Value{Value: spec.Value{IsList: p.IsList()}, Secret: had.Secret, Given: had.Given, Unknown: true})
}

// unknownValues stands for what a credential source would give.
func unknownValues(keys map[string]string) Values {
	values := Values{}
	for name := range keys {
		values[name] = Value{Unknown: true}
	}
	return values
}

// AssumeAnswer answers a SQL source with unknown values.
func (r *Run) AssumeAnswer(ask Ask) {
	n := r.byID[ask.Request]
	names := n.unit.job.ParameterSources[ask.Source].SQL.Names
	values := Values{}
	for _, p := range n.parameters() {
		if len(names) == 0 || slices.Contains(names, p.Name) {
			values[p.Name] = Value{Unknown: true}
		}
	}
	r.remember(n, ask.Source, values)
	n.enter(PhaseSources)
	r.revisit(n)
	r.settle()
}

// waitsForUnknown leaves a request undecided if an error comes of an unknown value.
func (r *Run) waitsForUnknown(n *Node, err error) bool {
	if !errors.Is(err, ErrUnknown) {
		return false
	}
	n.enter(PhaseUndecided)
	r.revisit(n)
	return true
}
