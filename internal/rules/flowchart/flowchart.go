// Package flowchart lays out the steps of a job set or a stepset as boxes and arrows, left to right.
package flowchart

import (
	"cmp"
	"slices"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// MaxSteps is the most that a chart has. More cannot be taken in at a glance.
const MaxSteps = 120

// A Chart is a flow with every part in its place.
type Chart struct {
	Mode          string // the set's mode or type
	Boxes         []Box  // in the order of the definition
	Arrows        []Arrow
	Width, Height int
}

// A Box is a step.
type Box struct {
	ID   string
	Runs spec.Ref // zero for a task
	Task string
	Case *string
	Point
}

// A Point is counted from the top left.
type Point struct{ X, Y int }

// An Arrow leads from a step to one that follows it.
type Arrow struct {
	From, To int
	When     Condition
	Route    []Point // each pair is a curve across the gap between two columns
}

// A Condition is what an arrow asks of the step that it leaves.
type Condition string

// The conditions.
const (
	OnSuccess Condition = ""
	OnWarning Condition = "warning"
	OnFailure Condition = "failure"
	Always    Condition = "always"
)

// conditionOf has the whens of a graph that are not OnSuccess.
var conditionOf = map[string]Condition{spec.AnyFailed: OnFailure, spec.AllDone: Always}

// Of lays out a job set or a stepset. For anything else, or over MaxSteps, it returns nil.
func Of(definition spec.Definition) *Chart {
	chart := &Chart{}
	switch set := definition.(type) {
	case *spec.JobSet:
		if len(set.Steps) <= MaxSteps {
			chart.addJobSet(set)
		}
	case *spec.Stepset:
		if len(set.Steps) <= MaxSteps {
			chart.addStepset(set)
		}
	}
	if len(chart.Boxes) == 0 {
		return nil
	}
	chart.layOut()
	return chart
}

func (c *Chart) index(id string) int {
	return slices.IndexFunc(c.Boxes, func(b Box) bool { return b.ID == id })
}

// link adds an arrow, unless it has no end. Two steps have at most one, which a success and a failure may share.
func (c *Chart) link(from, to int, when Condition) {
	switch at := slices.IndexFunc(c.Arrows, func(a Arrow) bool { return a.From == from && a.To == to }); {
	case from < 0 || to < 0:
	case at < 0:
		c.Arrows = append(c.Arrows, Arrow{From: from, To: to, When: when})
	case c.Arrows[at].When == OnSuccess && when == OnFailure:
		c.Arrows[at].When = Always
	}
}

func (c *Chart) addJobSet(set *spec.JobSet) {
	c.Mode = cmp.Or(set.Mode, spec.Serial)
	for _, step := range set.Steps {
		c.Boxes = append(c.Boxes, Box{ID: step.ID, Runs: step.Ref()})
	}
	switch c.Mode {
	case spec.Serial:
		for from, links := range set.Links() {
			for i, when := range []Condition{OnSuccess, OnWarning, OnFailure, OnFailure} {
				c.link(from, links[i], when)
			}
		}
	case spec.Graph:
		for to, step := range set.Steps {
			for _, id := range step.After {
				c.link(c.index(id), to, conditionOf[step.When])
			}
		}
	}
}

func (c *Chart) addStepset(set *spec.Stepset) {
	c.Mode = set.Type
	previous := -1 // the last step that has no condition
	for i, step := range set.Steps {
		box := Box{ID: step.ID, Task: step.Kind(), Case: step.Case}
		if step.Job != "" {
			box.Runs = spec.Ref{Kind: spec.Jobs, Name: step.Job}
		} else if step.Stepset != "" {
			box.Runs = spec.Ref{Kind: spec.Stepsets, Name: step.Stepset}
		}
		c.Boxes = append(c.Boxes, box)
		switch failed := cmp.Or(step.FailureOf, step.AbortOf); {
		case set.Type == spec.Parallel || set.Type == spec.Switch:
		case failed != "":
			c.link(c.index(failed), i, OnFailure)
		case step.SuccessOf != "":
			c.link(c.index(step.SuccessOf), i, OnSuccess)
		default:
			c.link(previous, i, OnSuccess)
			if previous >= 0 && goesOnPast(set, set.Steps[previous].ID) {
				c.link(previous, i, OnFailure)
			}
			previous = i
		}
	}
}

// goesOnPast reports whether a serial stepset goes on after a step has ended ERROR.
func goesOnPast(set *spec.Stepset, id string) bool {
	answers := func(step spec.StepsetStep) bool { return step.FailureOf == id }
	return set.ContinueOnFailure || set.StatusFrom != "" || slices.ContainsFunc(set.Steps, answers)
}
