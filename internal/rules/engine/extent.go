package engine

import (
	"slices"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A run that cannot succeed within the limit on requests is stopped as soon as that is known, before
// it has done half of its work. These count the requests that it needs if all its steps succeed.
// Whatever is not sure counts for nothing.

const (
	overTheLimit = spec.MaxRunRequests + 1
	// foreseenAtMost bounds the work of one count.
	foreseenAtMost = 2000
)

// An extent is what a unit's definition alone says about its size.
type extent struct {
	least  int  // requests, its own among them
	varies bool // lists or targets may make it more
}

func (p *Plan) extentOf(u *unit) extent {
	if known, found := p.extents.Load(u); found {
		return known.(extent)
	}
	e := extent{least: 1, varies: u.perTarget != nil || u.iterates()}
	for _, slot := range u.sureSteps() {
		step := p.extentOf(u.body.steps[slot])
		e.least, e.varies = min(e.least+step.least, overTheLimit), e.varies || step.varies
	}
	p.extents.Store(u, e)
	return e
}

// sureSteps lists the steps that run if all succeed, whatever the day.
func (u *unit) sureSteps() (slots []int) {
	b := u.body
	if b == nil || u.iterates() || b.isSwitch() {
		return nil
	}
	if _, serial := b.flow.(serialSetFlow); serial {
		for slot := 0; slot >= 0 && len(slots) < len(b.steps); slot = b.set.Follow(slot, spec.Succeeded, b.index) {
			slots = append(slots, slot)
		}
	} else {
		for slot := range b.steps {
			if b.isUnconditional(slot) {
				slots = append(slots, slot)
			}
		}
	}
	return slices.DeleteFunc(slots, func(slot int) bool { return b.steps[slot].dayRules != nil })
}

func (b *body) isUnconditional(slot int) bool {
	if b.set != nil {
		return len(b.set.Steps[slot].After) == 0
	}
	step := &b.stepset.Steps[slot]
	return step.SuccessOf+step.FailureOf+step.AbortOf == ""
}

type counter struct {
	run    *Run
	budget int
}

// count is for a request that has its values and targets.
func (c *counter) count(n *Node) int {
	u := n.unit
	if n.IsForeseen() && u.job != nil && len(u.job.ParameterSources) > 0 {
		return c.run.plan.extentOf(u).least // its sources decide its lists
	}
	repeats := c.repeats(n)
	if n.IsForeseen() {
		blurValues(n, func(value Value) bool { return !value.Given }) // a step may set them
	}
	total := 1
	switch {
	case repeats > 0 && u.perTarget != nil:
		kid := c.run.newChild(n, RoleTarget, 0, anyItem)
		kid.takeTarget()
		total += repeats * c.countForeseen(kid)
	case repeats > 0:
		total += repeats * c.countForeseen(c.run.newChild(n, RoleIteration, 0, anyItem))
	}
	for _, slot := range u.sureSteps() {
		kid := c.run.newChild(n, RoleStep, slot, u.body.steps[slot].id)
		if _, serial := u.body.flow.(serialSetFlow); serial && slot > 0 {
			kid.Input = ListRef{} // it is the output of the step before
		}
		total += c.countForeseen(kid)
	}
	return min(total, overTheLimit)
}

func (c *counter) countForeseen(n *Node) int {
	e := c.run.plan.extentOf(n.unit)
	c.budget--
	if !e.varies || c.budget < 0 || c.run.receive(n, nil) != nil {
		return e.least
	}
	return c.count(n)
}

// repeats is how many targets or iterations a request is sure to have.
func (c *counter) repeats(n *Node) int {
	switch u := n.unit; {
	case u.perTarget != nil:
		return len(n.detail().Targets)
	case !u.iterates() || u.body.stepset.IterateFilter != nil:
		return 0
	case u.body.stepset.IterateOver == "job_input_list" && !isUnknownList(c.run.input(n)):
		return len(c.run.input(n))
	}
	list, err := c.run.plainValue(n, n.unit.body.stepset.IterateOver)
	if err != nil {
		return 0
	}
	return len(list.Items())
}

// checkExtent fails if a request that has no children yet would take its run over the limit.
func (r *Run) checkExtent(n *Node) *reason.Reason {
	e := r.plan.extentOf(n.unit)
	needed := e.least
	if e.varies {
		needed = (&counter{r, foreseenAtMost}).count(n)
	}
	if len(r.nodes)-1+needed > spec.MaxRunRequests && r.Header.Restart == nil { // a restart may skip some
		return reason.WouldBeTooMany.With(spec.MaxRunRequests)
	}
	return nil
}

// checkSubmittedExtent is checkExtent for a run that is being admitted.
func (r *Run) checkSubmittedExtent() error {
	root := r.Root()
	if e := r.plan.extentOf(root.unit); !e.varies && e.least <= spec.MaxRunRequests {
		return nil
	}
	copied := r.copyWithRoot()
	blurValues(copied.Root(), root.unit.sourcesReplace)
	blurValues(copied.Root(), func(value Value) bool { return !value.Given })
	if why := copied.checkExtent(copied.Root()); why != nil {
		return why
	}
	return nil
}
