package spec

import (
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

// CheckDays finds what is wrong with the day rules and times below some jobs, job sets and triggers, given the
// calendars that hold there, and with once_per_business_date. See Fault.Place for the faults' locations.
func CheckDays(roots []Ref, defs Resolver) []Fault {
	d := newDayChecker(defs)
	for _, root := range roots {
		if trigger, isTrigger := d.node(root).def.(*Trigger); isTrigger {
			known := !trigger.unknown.touches("calendar")
			d.visit(trigger.Ref(), dayScope{calendar: trigger.Calendar, mayInherit: !known})
		} else {
			d.visit(root, dayScope{mayInherit: true})
		}
	}
	return d.faults
}

// CheckRunDays is CheckDays for a run that is submitted now, with the calendar of its trigger or with none.
// It also refuses a calendar whose holidays are no longer known.
func CheckRunDays(root Ref, calendar string, defs Resolver) []Fault {
	if !BearsOnDays(root, defs) {
		return nil
	}
	d := newDayChecker(defs)
	d.visit(root, dayScope{calendar: calendar})
	d.checkHolidays(place{in: root}, calendar)
	for ref, n := range d.nodes {
		for _, reference := range n.references {
			if reference.Kind == Calendars {
				d.checkHolidays(place{ref, reference.Location}, reference.Name)
			}
		}
	}
	return d.faults
}

func (d *dayChecker) checkHolidays(at place, name string) {
	calendar, found := d.defs.Lookup(Calendars, name).(*Calendar)
	if !found {
		if name != "" {
			d.failf(at, "there is no calendar %s", name)
		}
		return
	}
	if err := calendar.CheckHolidays(); err != nil {
		d.failf(at, "%v", err)
	}
}

func newDayChecker(defs Resolver) *dayChecker {
	return &dayChecker{
		nesting:   newNesting(defs),
		visited:   map[dayVisit]bool{},
		calendars: map[string]*schedule.Calendar{},
	}
}

// BearsOnDays reports whether saving a definition could give CheckDays or CheckNeedCycles anything to find:
// it is a calendar, or it or something that it runs has a time, a day rule, a need or once_per_business_date.
func BearsOnDays(ref Ref, defs Resolver) bool {
	n := newNesting(defs)
	reached, seen := []Ref{ref}, map[Ref]bool{ref: true}
	for i := 0; i < len(reached); i++ {
		if hasDays(n.node(reached[i]).def) {
			return true
		}
		for _, reference := range n.node(reached[i]).references {
			if reference.Runs() && !seen[reference.Ref] {
				reached, seen[reference.Ref] = append(reached, reference.Ref), true
			}
		}
	}
	return false
}

func hasDays(def Definition) bool {
	if flow, isFlow := def.(Flow); isFlow && (flow.Options().Timed() || flow.Options().OncePerBusinessDate) {
		return true
	}
	switch def := def.(type) {
	case *Calendar:
		return true
	case *JobSet:
		return slices.ContainsFunc(def.Steps, func(s JobSetStep) bool { return s.Timed() || s.hasDayRules() })
	default:
		return len(NeedsOf(def)) > 0
	}
}

type dayChecker struct {
	nesting
	faultList
	visited   map[dayVisit]bool
	calendars map[string]*schedule.Calendar
}

// A dayScope is what holds at a place in a tree.
type dayScope struct {
	calendar   string
	mayInherit bool // with no calendar here, whatever runs the tree may still give one
	iteration  Ref  // the nearest definition above that runs its body many times, if any
}

type dayVisit struct {
	Ref
	dayScope
}

func (d *dayChecker) visit(ref Ref, scope dayScope) {
	n := d.node(ref)
	if n.def == nil || d.visited[dayVisit{ref, scope}] || d.full() {
		return
	}
	d.visited[dayVisit{ref, scope}] = true
	if flow, isFlow := n.def.(Flow); isFlow {
		scope = d.flow(ref, flow, scope)
	}
	below := scope
	if iterates(n.def) {
		below.iteration = ref
	}
	if set, isJobSet := n.def.(*JobSet); isJobSet {
		for i := range set.Steps {
			d.step(place{ref, ItemAt("steps", i)}, &set.Steps[i], set.unknown, scope)
		}
	}
	for _, reference := range n.references {
		if reference.Location == "post_process" {
			d.visit(reference.Ref, scope)
		} else if reference.Runs() {
			d.visit(reference.Ref, below)
		}
	}
}

// flow checks a job's or a job set's own attributes, and returns the scope below it.
func (d *dayChecker) flow(ref Ref, flow Flow, scope dayScope) dayScope {
	options := flow.Options()
	if options.Calendar != "" || flow.Metadata().unknown.touches("calendar") {
		scope.calendar, scope.mayInherit = options.Calendar, options.Calendar == ""
	}
	if options.OncePerBusinessDate && scope.iteration != (Ref{}) {
		d.failf(place{ref, "once_per_business_date"},
			"cannot hold inside an iteration, and %s runs it once for each item", scope.iteration)
	}
	d.times(place{in: ref}, &options.Timing, scope)
	return scope
}

func (d *dayChecker) step(at place, step *JobSetStep, unknown unknowns, scope dayScope) {
	d.times(at, &step.Timing, scope)
	for _, list := range []struct {
		name  string
		rules []DayRule
	}{{"run_on", step.RunOn}, {"skip_on", step.SkipOn}} {
		for i := range list.rules {
			if ruleAt := ItemAt(Within(at.at, list.name), i); !unknown.touches(ruleAt) {
				d.rule(place{at.in, ruleAt}, &list.rules[i], scope)
			}
		}
	}
}

func (d *dayChecker) times(at place, t *Timing, scope dayScope) {
	calendar, found := d.defs.Lookup(Calendars, scope.calendar).(*Calendar)
	if !found {
		return
	}
	names := []string{"not_before", "not_after", "deadline"}
	for i, text := range []DayTime{t.NotBefore, t.NotAfter, t.Deadline} {
		time, err := text.Parse()
		if err != nil { // it is not given
			continue
		}
		if err := time.CheckStart(calendar.DayStart()); err != nil {
			d.failf(place{at.in, Within(at.at, names[i])}, "in the calendar %s, %v", calendar.Name, err)
		}
	}
}

func (d *dayChecker) rule(at place, rule *DayRule, scope dayScope) {
	counts := len(rule.BusinessDays) > 0
	if counts && scope.calendar == "" && !scope.mayInherit {
		d.failf(at, "business_days needs a calendar to count open days in: give the job set one")
		return
	}
	openIn, known := d.openDays(rule.Calendar)
	var calendar *schedule.Calendar
	var named []string
	if rule.Calendar != "" {
		named = append(named, rule.Calendar)
	}
	if counts {
		var found bool
		calendar, found = d.openDays(scope.calendar)
		known, named = known && found && calendar != nil, append(named, scope.calendar)
	}
	if known && len(named) > 0 && !rule.Compile(openIn).EverMatches(calendar) {
		d.failf(at, "can match no day with the calendar %s", either(slices.Compact(named)))
	}
}

// openDays compiles a calendar, and reports whether all of it is known. No name gives nil, in which all days are open.
func (d *dayChecker) openDays(name string) (*schedule.Calendar, bool) {
	if name == "" {
		return nil, true
	}
	calendar, found := d.defs.Lookup(Calendars, name).(*Calendar)
	if !found || calendar.unknown.touches("") {
		return nil, false
	}
	if d.calendars[name] == nil {
		d.calendars[name] = calendar.Days()
	}
	return d.calendars[name], true
}
