package review

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/forecast"
	"github.com/tejun-scheduler/tejun/internal/rules/freeze"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A playable estate is one in which what the review cannot see, or cannot make sense of, has a stand-in that takes no time.
type playable struct {
	live   map[spec.Ref]spec.Definition
	all    map[spec.Ref]spec.Definition // with those that are deleted, but still serve
	unseen map[spec.Ref]bool
	fixed  bool // it no longer notes what it stands in for, and so is safe for concurrent use
}

// standInJob is the one step of a job set that stands in. No real name has a space.
const standInJob = "not seen"

// Lookup implements spec.Resolver.
func (p *playable) Lookup(kind spec.Kind, name string) spec.Definition {
	ref := spec.Ref{Kind: kind, Name: name}
	if definition := p.all[ref]; definition != nil || name == "" {
		return definition
	}
	definition := standIn(kind, name)
	if definition != nil && !p.fixed {
		p.all[ref], p.unseen[ref] = definition, true
	}
	return definition
}

// standIn returns nil for a kind that needs none.
func standIn(kind spec.Kind, name string) spec.Definition {
	meta, step := spec.Meta{Name: name}, spec.StepMeta{ID: "unseen"}
	noop := spec.Task{Noop: &spec.Noop{}}
	switch kind {
	case spec.Jobs:
		return &spec.Job{Meta: meta, Task: noop}
	case spec.JobSets:
		steps := []spec.JobSetStep{{StepMeta: step, Runnable: spec.Runnable{Job: standInJob}}}
		return &spec.JobSet{Meta: meta, Mode: spec.Serial, Steps: steps}
	case spec.Stepsets:
		return &spec.Stepset{Meta: meta, Type: spec.Serial, Steps: []spec.StepsetStep{{StepMeta: step, Task: noop}}}
	case spec.Calendars:
		return &spec.Calendar{Meta: meta}
	case spec.Targets:
		return &spec.Target{Meta: meta, Agent: name}
	default:
		return nil
	}
}

// flowAttributes are those that decide when work happens. A definition with one of them unknown cannot be played.
var flowAttributes = []string{
	"steps", "mode", "type", "stepset", "needs", "wait", "calendar", "not_before", "not_after", "deadline", "locks",
}

// canPlay allows unknown values in what a step is given, since the forecast does not read them.
func (v *version) canPlay() bool {
	if len(v.faults) > 0 {
		return false
	}
	if v.Kind == spec.Calendars {
		return !v.veiledIn(calendarTiming...) && !v.veiledIn("time_zone", "day_starts_at")
	}
	for at := range v.veils {
		isValue := strings.Contains(at, "values") || strings.HasSuffix(at, "description")
		if top := spec.FirstAttribute(at); top == "" || !isValue && slices.Contains(flowAttributes, top) {
			return false
		}
	}
	return true
}

// site prepares an estate for the forecast.
func (e estate) site(server *Server) *forecast.Site {
	p := &playable{live: map[spec.Ref]spec.Definition{}, all: map[spec.Ref]spec.Definition{}, unseen: map[spec.Ref]bool{}}
	for ref, v := range e {
		if !v.canPlay() {
			continue
		}
		p.all[ref] = v.def
		if !v.retired {
			p.live[ref] = v.def
		}
	}
	var windows []freeze.Window
	for ref, definition := range p.live {
		if declared, isWindow := definition.(*spec.MaintenanceWindow); isWindow && len(e[ref].veils) == 0 {
			window, _ := freeze.NewWindow(declared, int64(len(windows)), "", freeze.Span{}) // it has passed Parse
			windows = append(windows, window)
		}
		for _, reference := range spec.References(definition) {
			p.Lookup(reference.Kind, reference.Name) // so that it is known to be unseen
		}
		if trigger, isTrigger := definition.(*spec.Trigger); isTrigger {
			_, err := timingOf(e[ref], e)
			p.unseen[ref] = err != nil
			if trigger.Ref().Name == "" {
				delete(p.live, ref)
			}
		}
	}
	estate := forecast.NewEstate(p, p.live, &forecast.Gaps{Unseen: p.unseen, Opaque: e})
	p.fixed = true
	site := &forecast.Site{Estate: estate, Zone: time.UTC, Freezes: freeze.NewSet(nil, windows)}
	if server != nil {
		site.Zone, site.History = cmp.Or(server.Zone, site.Zone), forecast.NewHistory(server.Durations)
	}
	return site
}

// A PlannedSite is what a plan leaves for a forecast to play.
type PlannedSite struct {
	*forecast.Site
	Guessed  []string // the definitions that are not known
	Disabled int      // how many triggers do not fire
	Errors   []Remark
}

// Site is the estate as it will be once a plan is applied, for a forecast. server may be nil.
// With all, its disabled triggers fire too.
func Site(plan *Plan, server *Server, all bool) (planned PlannedSite) {
	r := newReviewer(plan, Options{From: cmp.Or(plan.Timestamp, time.Now()), Server: server})
	r.findChanges()
	r.findImpacts()
	r.findTreeErrors()
	for _, v := range r.after.live(spec.Triggers) {
		trigger := v.def.(*spec.Trigger)
		if all {
			trigger.Enabled = nil
		} else if !trigger.IsEnabled() {
			planned.Disabled++
		}
	}
	planned.Site, planned.Errors = r.after.site(server), r.Errors
	for _, ref := range planned.Unseen() {
		if ref.Name != standInJob && ref.Kind != spec.Targets {
			planned.Guessed = append(planned.Guessed, ref.String())
		}
	}
	slices.Sort(planned.Guessed)
	return planned
}
