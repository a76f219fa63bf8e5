package forecast

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// An Estate is some definitions, prepared for any number of forecasts. It is safe for concurrent use.
type Estate struct {
	defs     spec.Resolver
	checked  spec.Resolver
	plan     *engine.Plan
	triggers []*trigger // the enabled ones, by name
	nesting  need.Nesting
	pools    map[string]int
	needs    []need.Subject // all that any definition names, with no date
	dated    map[spec.Ref]bool
	once     []spec.Ref // with once_per_business_date

	providers    map[spec.Ref][]*trigger // those whose runs have a definition somewhere in them
	followers    map[spec.Ref][]*trigger // those that fire after a run of it
	unseen       map[spec.Ref]bool
	partlyUnseen map[spec.Ref]bool       // the roots with a job set, a stepset or a calendar in them that is unseen
	roots        map[spec.Ref][]spec.Ref // what each job set or job runs, itself included
}

type trigger struct {
	*spec.Trigger
	days    *schedule.Calendar
	refusal error // its tree is not sound
	unseen  bool  // its times are not known
}

// Gaps are what is not known of some definitions, as in a plan.
type Gaps struct {
	// Unseen are the definitions that only stand in for others, and the triggers whose times are not known.
	Unseen map[spec.Ref]bool
	// Opaque resolves the definitions with spec.Opaque in place of those, so that no fault is found in a stand-in.
	Opaque spec.Resolver
}

// NewEstate prepares the live definitions, which defs resolves. gaps is nil if all is known.
func NewEstate(defs spec.Resolver, live map[spec.Ref]spec.Definition, gaps *Gaps) *Estate {
	gaps = cmp.Or(gaps, &Gaps{Opaque: defs})
	unseen := gaps.Unseen
	e := &Estate{
		defs: defs, plan: engine.NewPlan(defs), pools: map[string]int{}, dated: map[spec.Ref]bool{}, unseen: unseen,
		checked: gaps.Opaque, partlyUnseen: map[spec.Ref]bool{},
		providers: map[spec.Ref][]*trigger{}, followers: map[spec.Ref][]*trigger{}, roots: map[spec.Ref][]spec.Ref{},
	}
	needed := map[need.Subject]bool{}
	for ref, definition := range live {
		switch definition := definition.(type) {
		case *spec.Trigger:
			if definition.IsEnabled() {
				e.triggers = append(e.triggers, &trigger{Trigger: definition, unseen: unseen[ref]})
			}
		case *spec.LockPool:
			e.pools[ref.Name] = definition.Capacity
		case *spec.Job, *spec.JobSet, *spec.Stepset:
			e.nesting.Add(ref, definition)
			if DeclaresDeadline(definition) {
				e.dated[ref] = true
			}
			if flow, isFlow := definition.(spec.Flow); isFlow && flow.Options().OncePerBusinessDate {
				e.once = append(e.once, ref)
			}
			for _, declared := range spec.NeedsOf(definition) {
				needed[need.Subject{Ref: declared.Ref(), Step: declared.Step}] = true
			}
		}
	}
	for subject := range needed {
		e.needs = append(e.needs, subject)
	}
	for ref := range e.dated {
		for _, above := range e.nesting.Above(ref) {
			e.dated[above] = true
		}
	}
	slices.SortFunc(e.triggers, func(a, b *trigger) int { return cmp.Compare(a.Name, b.Name) })
	e.linkTriggers()
	return e
}

// DeclaresDeadline reports whether a definition, or one of its own steps, has a deadline.
func DeclaresDeadline(definition spec.Definition) bool {
	if flow, isFlow := definition.(spec.Flow); isFlow && flow.Options().Deadline != "" {
		return true
	}
	set, isSet := definition.(*spec.JobSet)
	return isSet && slices.ContainsFunc(set.Steps, func(step spec.JobSetStep) bool { return step.Deadline != "" })
}

func (e *Estate) linkTriggers() {
	calendars, refusals := map[string]*schedule.Calendar{}, map[spec.Ref]error{}
	for _, t := range e.triggers {
		if calendar, found := e.defs.Lookup(spec.Calendars, t.Calendar).(*spec.Calendar); found && calendars[t.Calendar] == nil {
			calendars[t.Calendar] = calendar.Days()
		}
		root := t.Ref()
		if e.roots[root] == nil {
			e.roots[root] = []spec.Ref{root}
			if tree, faults := spec.NewTree(root, e.checked); len(faults) > 0 {
				refusals[root] = wire.Invalid(faults...)
			} else {
				e.roots[root] = tree.Definitions()
			}
		}
		t.days, t.refusal = calendars[t.Calendar], refusals[root]
		for _, ref := range e.roots[root] {
			e.providers[ref] = append(e.providers[ref], t)
			e.partlyUnseen[root] = e.partlyUnseen[root] || e.unseen[ref] && ref.Kind != spec.Jobs
			if flow, isFlow := e.defs.Lookup(ref.Kind, ref.Name).(spec.Flow); isFlow {
				e.partlyUnseen[root] = e.partlyUnseen[root] || e.unseen[spec.Ref{Kind: spec.Calendars, Name: flow.Options().Calendar}]
			}
		}
		if t.After != nil {
			e.followers[t.After.Ref()] = append(e.followers[t.After.Ref()], t)
		}
	}
}

// Needs lists what the definitions name in their needs. The subjects have no date.
func (e *Estate) Needs() []need.Subject { return e.needs }

// Followed lists the definitions whose outcomes a forecast is likely to ask for: those that are needed,
// that triggers run, or that run once for a date.
func (e *Estate) Followed() (refs []spec.Ref) {
	for _, subject := range e.needs {
		refs = append(refs, subject.Ref)
	}
	return slices.Concat(refs, e.once, slices.Collect(maps.Keys(e.roots)))
}

// WithDeadlines lists the definitions that have a deadline, or run one that has.
func (e *Estate) WithDeadlines() []spec.Ref { return slices.Collect(maps.Keys(e.dated)) }

// Submitted lists the jobs and job sets whose history a forecast can use: what triggers run, the jobs
// in that, and what is needed.
func (e *Estate) Submitted() (refs []spec.Ref) {
	for ref := range e.providers {
		if ref.Kind == spec.Jobs || e.roots[ref] != nil {
			refs = append(refs, ref)
		}
	}
	for _, subject := range e.needs {
		refs = append(refs, subject.Ref)
	}
	return refs
}

func (e *Estate) category(ref spec.Ref) string {
	if definition := e.defs.Lookup(ref.Kind, ref.Name); definition != nil {
		return definition.Metadata().Category
	}
	return ""
}

// RunnableOf names a job or a job set as a submission does.
func RunnableOf(ref spec.Ref) spec.Runnable {
	if ref.Kind == spec.Jobs {
		return spec.Runnable{Job: ref.Name}
	}
	return spec.Runnable{JobSet: ref.Name}
}

// Unseen lists the definitions that are not known.
func (e *Estate) Unseen() (refs []spec.Ref) {
	for ref, unseen := range e.unseen {
		if unseen {
			refs = append(refs, ref)
		}
	}
	return refs
}
