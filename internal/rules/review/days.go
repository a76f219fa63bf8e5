package review

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// findDayErrors checks times, day rules, needs and lock pools across definitions, as the server would.
func (r *reviewer) findDayErrors() {
	ranBefore := map[spec.Ref]bool{} // what the definitions that the plan changes used to run
	for _, e := range r.edits {
		if e.before == nil {
			continue
		}
		for _, reference := range spec.References(e.before.def) {
			ranBefore[reference.Ref] = ranBefore[reference.Ref] || reference.Runs()
		}
	}
	var concerned []spec.Ref
	for _, v := range r.after.live(spec.Jobs, spec.JobSets, spec.Stepsets, spec.Triggers) {
		if len(v.faults) > 0 {
			continue
		}
		if r.concerns(v) {
			concerned = append(concerned, v.Ref)
		}
		r.checkNeeds(v, ranBefore)
		if flow, isFlow := v.def.(spec.Flow); isFlow {
			r.refuseNew(v, spec.CheckLockPools(flow, r.before), spec.CheckLockPools(flow, pools{r}))
		}
	}
	r.refuse(nil, spec.CheckDays(concerned, r.after))
	r.refuse(nil, spec.CheckNeedCycles(concerned, r.after, func(ref spec.Ref) []spec.Ref {
		return mapped(r.referrers[ref], func(by referrer) spec.Ref { return by.from })
	}))
}

// checkNeeds reports the needs of a definition that nothing can meet, if the plan has a part in that.
func (r *reviewer) checkNeeds(v *version, ranBefore map[spec.Ref]bool) {
	r.refuseNew(v, spec.CheckNeeds(v.def, r.before), spec.CheckNeeds(v.def, r.after))
	for _, need := range spec.NeedsOf(v.def) {
		switch needed := need.Ref(); {
		case slices.ContainsFunc(r.referrers[needed], referrer.Runs): // a deleted one goes on serving those that run it
		case r.deleted(needed):
			r.remark(&r.Errors, v, need.Location, fmt.Sprintf(
				"this plan deletes or renames the %s %s, so the need would never be met", needed.Kind.Noun(), needed.Name))
		case ranBefore[needed]:
			r.remark(&r.Errors, v, need.Location, fmt.Sprintf(
				"after this plan no step or trigger runs the %s %s, so the need would never be met", needed.Kind.Noun(), needed.Name))
		}
	}
}

// pools resolves lock pools. One that the plan deletes is known to be gone; one that is not seen may be anything.
type pools struct{ *reviewer }

func (p pools) Lookup(kind spec.Kind, name string) spec.Definition {
	if p.deleted(spec.Ref{Kind: kind, Name: name}) {
		return nil
	}
	return p.after.Lookup(kind, name)
}

// findUnseenDependants says so if the plan changes what others' needs could name, and the token cannot see them all.
func (r *reviewer) findUnseenDependants() {
	if !r.server.Partial {
		return
	}
	for _, e := range r.edits {
		shared := []spec.Kind{spec.Jobs, spec.JobSets, spec.Stepsets, spec.Triggers, spec.Calendars, spec.LockPools}
		if e.writes() && e.before != nil && slices.Contains(shared, e.before.Kind) {
			r.remark(&r.Unchecked, nil, "", "this token cannot read every job, job set, stepset and trigger, "+
				"so some that need or use what this plan changes may not be covered")
			return
		}
	}
}

// firesLookedAt bounds the search for an early fire time. It is more than a day of minutes.
const firesLookedAt = 1500

// findEarlyFires warns of a schedule that fires before the business day that it is for has started.
// Its author most likely means the night of the day before.
func (r *reviewer) findEarlyFires() {
	for _, v := range r.after.live(spec.Triggers) {
		trigger := v.def.(*spec.Trigger)
		timing, err := timingOf(v, r.after)
		flow, found := r.after.Lookup(trigger.Ref().Kind, trigger.Ref().Name).(spec.Flow)
		if err != nil || timing.trigger == nil || !found || !r.concerns(v) || trigger.BusinessDateOffset > 0 {
			continue
		}
		calendar := r.after.Lookup(spec.Calendars, cmp.Or(flow.Options().Calendar, trigger.Calendar)).(*spec.Calendar)
		zone, _ := schedule.Zone(cmp.Or(calendar.TimeZone, trigger.TimeZone)) // both have passed Parse
		if calendar.DayStart() == 0 {
			continue
		}
		if fire, early := r.firstEarlyFire(timing.schedule(r.From), calendar.DayStart(), zone); early {
			r.remark(&r.Warnings, v, "", fmt.Sprintf(
				"it fires at %s for the business date %s, whose day starts at %s in the calendar %s; "+
					"for the night of the day before, write a time past 24:00 in business_day, or business_date_offset = -1",
				fire.At.In(zone).Format("15:04 on Mon 2 Jan 2006"), fire.BusinessDate, calendar.DayStartsAt, calendar.Name))
		}
	}
}

func (r *reviewer) firstEarlyFire(s *schedule.Schedule, dayStart time.Duration, zone *time.Location) (schedule.Fire, bool) {
	looked := 0
	for fire := range s.After(r.From) {
		looked++
		if looked > firesLookedAt || fire.At.After(r.Until) {
			break
		}
		date, _ := schedule.ParseDate(fire.BusinessDate)
		if fire.At.Before(schedule.DayTime{Clock: dayStart}.On(date, nil, zone)) {
			return fire, true
		}
	}
	return schedule.Fire{}, false
}
