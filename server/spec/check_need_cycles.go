package spec

import (
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

// CheckNeedCycles finds needs, reached from some definitions, that wait for each other on one business date.
// referrers lists the definitions that name one, and may list others. See Fault.Place for the fault's location.
func CheckNeedCycles(from []Ref, defs Resolver, referrers func(Ref) []Ref) []Fault {
	g := &needGraph{nesting: newNesting(defs), referrers: referrers, orders: map[Ref]*stepOrder{}}
	var roots []milestone
	for _, ref := range from {
		roots = append(roots, milestone{stepRef{ref, whole}, true})
	}
	_, loop := depthFirst(roots, g.waitsFor)
	if loop != nil && !g.someDayHasAll(loop) {
		g.everyDayOnly = true
		_, loop = depthFirst(roots, g.waitsFor)
	}
	// A cycle of nesting is a loop too, but has no need in it.
	for i, waiter := range loop {
		for _, need := range g.needsAt(waiter) {
			if slices.Contains(g.targets(need.Need), loop[(i+1)%len(loop)]) {
				names := g.names(slices.Concat(loop[i:], loop[:i]))
				same := func(name string) string { return name }
				return []Fault{place{waiter.in, need.Location}.faultf(
					"makes a cycle of needs, where each waits for the next: %s", describeLoop(names, same))}
			}
		}
	}
	return nil
}

// A milestone is the start or the end of a step, or of a whole definition.
type milestone struct {
	stepRef
	end bool
}

// whole is the step of a milestone that is a definition's own.
const whole = -1

// A needGraph says which milestones must come before another when every step succeeds.
type needGraph struct {
	nesting
	referrers    func(Ref) []Ref
	orders       map[Ref]*stepOrder
	everyDayOnly bool // leave out the needs and the bodies of steps that have day rules
}

// A stepOrder is how the steps of a job set or a stepset follow each other when all succeed.
type stepOrder struct {
	runs   []bool
	before [][]int
	bodies []Ref
	ids    []string
}

func (g *needGraph) order(ref Ref) *stepOrder {
	if g.orders[ref] != nil {
		return g.orders[ref]
	}
	ids := stepIDs(g.node(ref).def)
	o := &stepOrder{runs: make([]bool, len(ids)), before: make([][]int, len(ids)), bodies: make([]Ref, len(ids)), ids: ids}
	for i := range ids {
		o.bodies[i] = stepBody(g.node(ref).def, i)
	}
	switch def := g.node(ref).def.(type) {
	case *JobSet:
		o.addJobSet(def)
	case *Stepset:
		o.addStepset(def)
	}
	g.orders[ref] = o
	return o
}

func (o *stepOrder) addJobSet(set *JobSet) {
	o.runs = set.successes()
	index := map[string]int{}
	for i := range set.Steps {
		index[set.Steps[i].ID] = i
	}
	links := set.Links()
	for i := range set.Steps {
		step := &set.Steps[i]
		if next := links[i][0]; set.Mode == Serial && o.runs[i] && next >= 0 {
			o.before[next] = []int{i}
		}
		if step.When == AnySucceeded && len(step.After) > 1 {
			continue // no one of them holds it back
		}
		for _, id := range step.After {
			if before, found := index[id]; found {
				o.before[i] = append(o.before[i], before)
			}
		}
	}
}

func (o *stepOrder) addStepset(set *Stepset) {
	for i := range set.Steps {
		step := &set.Steps[i]
		o.runs[i] = !step.conditional() && (set.Type == Serial || set.Type == Parallel)
		if set.Type == Serial && i > 0 {
			o.before[i] = []int{i - 1}
		}
	}
}

func (g *needGraph) waitsFor(m milestone) (before []milestone) {
	def, order := g.node(m.in).def, g.order(m.in)
	if m.end {
		before = append(before, milestone{m.stepRef, false})
	}
	switch {
	case m.step == whole && m.end:
		for i, runs := range order.runs {
			if runs {
				before = append(before, milestone{stepRef{m.in, i}, true})
			}
		}
		if job, isJob := def.(*Job); isJob && job.Stepset != "" {
			before = append(before, milestone{stepRef{Ref{Stepsets, job.Stepset}, whole}, true})
		}
	case m.step == whole:
		before = g.onlyCaller(m.in)
	case m.end:
		if body := order.bodies[m.step]; body.Name != "" && !g.leftOut(m) {
			before = append(before, milestone{stepRef{body, whole}, true})
		}
	default:
		before = append(before, milestone{stepRef{m.in, whole}, false})
		for _, i := range order.before[m.step] {
			before = append(before, milestone{stepRef{m.in, i}, true})
		}
	}
	for _, need := range g.needsAt(m) {
		before = append(before, g.targets(need.Need)...)
	}
	return before
}

func (g *needGraph) needsAt(m milestone) []PlacedNeed {
	switch {
	case m.end || g.leftOut(m):
		return nil
	case m.step == whole:
		return ownNeeds(g.node(m.in).def)
	}
	return stepNeeds(g.node(m.in).def, m.step)
}

// targets lists what must have happened for a need to be met, if it is for the waiter's own date.
func (g *needGraph) targets(need Need) (targets []milestone) {
	if need.BusinessDateOffset != 0 || need.Ref().Name == "" {
		return nil
	}
	if need.Step == "" {
		return []milestone{{stepRef{need.Ref(), whole}, true}}
	}
	route, _ := need.route(g.defs)
	for i, step := range route {
		targets = append(targets, milestone{step, i == len(route)-1})
	}
	return targets
}

// onlyCaller returns the start of the step that runs a definition, if no other step and no trigger does.
func (g *needGraph) onlyCaller(ref Ref) (callers []milestone) {
	places := 0
	seen := map[Ref]bool{}
	for _, referrer := range g.referrers(ref) {
		if seen[referrer] {
			continue
		}
		seen[referrer] = true
		for _, reference := range g.node(referrer).references {
			if reference.Ref == ref && reference.Runs() {
				places++
			}
		}
		if places > 1 {
			return nil
		}
		if i := slices.Index(g.order(referrer).bodies, ref); i >= 0 {
			callers = []milestone{{stepRef{referrer, i}, false}}
		}
	}
	return callers
}

// ruledStep returns the step of a milestone if it has day rules, else nil.
func (g *needGraph) ruledStep(m milestone) *JobSetStep {
	set, isJobSet := g.node(m.in).def.(*JobSet)
	if !isJobSet || m.step == whole || !set.Steps[m.step].hasDayRules() {
		return nil
	}
	return &set.Steps[m.step]
}

func (g *needGraph) leftOut(m milestone) bool { return g.everyDayOnly && g.ruledStep(m) != nil }

// someDayHasAll reports whether there is a date on which no day rule takes one of a loop's waits away.
// A skipped step still waits for its turn, so its rules matter only where the loop goes on by its needs or its body.
func (g *needGraph) someDayHasAll(loop []milestone) bool {
	var steps []func(schedule.Date) bool
	for i, m := range loop {
		next := loop[(i+1)%len(loop)]
		step := g.ruledStep(m)
		if step == nil || next.in == m.in && (!next.end || slices.Contains(g.order(m.in).before[m.step], next.step)) {
			continue
		}
		calendar, rules := g.days(g.node(m.in).def.(*JobSet).Calendar), step.DayRules(g.days)
		steps = append(steps, func(date schedule.Date) bool { return rules.Runs(date, calendar) })
	}
	// Weekdays and dates come round together in 28 years.
	for date := schedule.NewDate(2020, time.January, 1); date < schedule.NewDate(2048, time.January, 1); date++ {
		if !slices.ContainsFunc(steps, func(runs func(schedule.Date) bool) bool { return !runs(date) }) {
			return true
		}
	}
	return false
}

func (g *needGraph) days(name string) *schedule.Calendar {
	if calendar, found := g.defs.Lookup(Calendars, name).(*Calendar); found && name != "" {
		return calendar.Days()
	}
	return nil
}

// names gives each step of a loop as SET/STEP, and each definition as its name, once.
func (g *needGraph) names(loop []milestone) (names []string) {
	for _, m := range loop {
		if m.step == whole {
			names = append(names, m.in.Name)
		} else {
			names = append(names, m.in.Name+"/"+g.order(m.in).ids[m.step])
		}
	}
	names = slices.Compact(names)
	if last := len(names) - 1; last > 0 && names[last] == names[0] {
		return names[:last]
	}
	return names
}
