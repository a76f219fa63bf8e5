package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/forecast"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A DeadlineChange is a step that misses its deadline on days on which it did not, or by more.
type DeadlineChange struct {
	Step      string           `json:"step"`
	Message   string           `json:"message"`
	Days      int              `json:"days"`
	FirstDate string           `json:"first_date"`
	TimeZone  string           `json:"time_zone"`
	Before    []wire.ChainLink `json:"chain_before,omitempty"` // on that date
	After     []wire.ChainLink `json:"chain_after,omitempty"`
}

// A datedStep is one step on one business date.
type datedStep struct {
	name string
	date schedule.Date
}

// An outlook is what an estate's forecasts over the horizon say of deadlines and of waits that never end.
type outlook struct {
	site  *forecast.Site
	late  map[datedStep]lateness
	stuck map[datedStep]stuckStep
	err   error
}

type lateness struct{ end, deadline engine.Instant } // with no end, it never ends well

// worseThan reports whether a step that used to end late now ends later by a minute or more, or never.
func (l lateness) worseThan(before lateness) bool {
	added := (l.end - l.deadline) - (before.end - before.deadline)
	return before.end != 0 && (l.end == 0 || added >= engine.Instant(time.Minute.Microseconds()))
}

type stuckStep struct {
	run spec.Ref
	why string
}

func (o *outlook) play(from, to schedule.Date) {
	o.late, o.stuck = map[datedStep]lateness{}, map[datedStep]stuckStep{}
	o.site.TrustsHands = true
	o.err = o.site.PlayEach(from, to, func(played *forecast.Forecast) {
		for _, run := range played.Runs {
			for i := range run.Steps {
				switch t := &run.Steps[i]; {
				case t.Never != nil && t.Never.IsStuck():
					if blocked := t.Never; blocked.Header.BusinessDate == run.Header.BusinessDate {
						o.stuck[datedStep{blocked.Name(), played.Date()}] = stuckStep{blocked.Header.Runnable.Ref(), blocked.Gist()}
					}
				case t.AtRisk && t.EndsWell():
					o.late[datedStep{t.Name(), played.Date()}] = lateness{t.End, t.Deadline}
				case t.AtRisk && !t.WouldBeSkipped():
					o.late[datedStep{t.Name(), played.Date()}] = lateness{0, t.Deadline}
				}
			}
		}
	})
}

// findForecasts plays the horizon before and after the change, and reports what the change makes worse.
func (r *reviewer) findForecasts() {
	timed := []spec.Kind{
		spec.Jobs, spec.JobSets, spec.Stepsets, spec.Triggers, spec.Calendars, spec.LockPools, spec.MaintenanceWindows,
	}
	var changed []spec.Ref
	for _, e := range r.edits {
		if e.writes() && slices.Contains(timed, e.subject().Kind) {
			changed = append(changed, e.subject().Ref, cmp.Or(e.before, e.after).Ref) // they differ after a rename
		}
	}
	if len(changed) == 0 {
		return
	}
	before, after := &outlook{site: r.before.site(r.server)}, &outlook{site: r.after.site(r.server)}
	before.site.Estate, after.site.Estate = forecast.Narrow(before.site.Estate, after.site.Estate, changed)
	from, to := schedule.DateOf(r.From), schedule.DateOf(r.Until)-1
	var playing sync.WaitGroup
	playing.Go(func() { before.play(from, to) })
	after.play(from, to)
	playing.Wait()
	if err := cmp.Or(before.err, after.err); err != nil {
		r.remark(&r.Unchecked, nil, "", "deadlines and needs are not forecast: "+err.Error())
		return
	}

	for _, days := range byStep(after.stuck, func(at datedStep) bool { return before.stuck[at] == stuckStep{} }) {
		first, stuck := days[0], after.stuck[days[0]]
		message := fmt.Sprintf("%s waits for ever on %s: %s", first.name, daysFrom(days, "Monday 2 January"), stuck.why)
		r.remark(&r.Errors, r.after[stuck.run], "", message)
		r.Stuck = append(r.Stuck, r.Errors[len(r.Errors)-1])
	}
	worse := func(at datedStep) bool {
		old, wasLate := before.late[at]
		return !wasLate || after.late[at].worseThan(old)
	}
	for i, days := range byStep(after.late, worse) {
		r.Deadlines = append(r.Deadlines, deadlineChange(before.site, after.site, days, after.late[days[0]], i < maxItems))
	}
}

// byStep groups the dates that pass a test by their step, both in order.
func byStep[V any](found map[datedStep]V, keep func(datedStep) bool) (groups [][]datedStep) {
	all := slices.SortedFunc(maps.Keys(found), func(a, b datedStep) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.date, b.date))
	})
	for _, at := range slices.DeleteFunc(all, func(at datedStep) bool { return !keep(at) }) {
		if len(groups) == 0 || groups[len(groups)-1][0].name != at.name {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], at)
	}
	return groups
}

func daysFrom(days []datedStep, layout string) string {
	if len(days) == 1 {
		return "1 day, " + days[0].date.Midnight().Format(layout)
	}
	return fmt.Sprintf("%d days, the first on %s", len(days), days[0].date.Midnight().Format(layout))
}

// deadlineChange words a miss. With details, it plays the first of its dates again for the chains.
func deadlineChange(before, after *forecast.Site, days []datedStep, late lateness, details bool) DeadlineChange {
	first, zone := days[0], after.Zone
	change := DeadlineChange{Step: first.name, Days: len(days), FirstDate: first.date.String()}
	clock := func(at engine.Instant) string { return at.Time().In(zone).Format("15:04") }
	expected := "does not end well"
	if details {
		if played, t := findStep(after, first); t != nil && t.EndsWell() {
			zone, change.After = t.Zone(), played.Chain(t, nil)
		} else if t != nil && t.Never != nil {
			why, _ := t.Never.Explain(t, nil)
			zone, expected = t.Zone(), fmt.Sprintf("cannot happen (%v)", why)
		}
	}
	if late.end != 0 {
		expected = "is expected at " + clock(late.end)
	}
	if details {
		if played, t := findStep(before, first); t != nil && t.EndsWell() {
			change.Before = played.Chain(t, nil)
			if late.end != 0 && clock(t.End) != clock(late.end) {
				expected += ", not " + clock(t.End)
			}
		}
	}
	change.TimeZone = zone.String()
	change.Message = fmt.Sprintf("%s %s, and misses %s on %s", first.name, expected, clock(late.deadline), daysFrom(days, "2 January"))
	return change
}

// findStep returns the run of a step that does worst on its date.
func findStep(site *forecast.Site, at datedStep) (played *forecast.Forecast, found *forecast.Step) {
	played, err := site.Play(at.date)
	if err != nil {
		return nil, nil
	}
	for _, run := range played.Runs {
		for i := range run.Steps {
			if t := &run.Steps[i]; (found == nil || t.AtRisk) && t.Name() == at.name {
				found = t
			}
		}
	}
	return played, found
}

func (c DeadlineChange) markdown() string {
	zone, _ := schedule.Zone(c.TimeZone)
	chain := func(label string, links []wire.ChainLink) string {
		if len(links) == 0 {
			return ""
		}
		const shown = 8
		texts := mapped(links[max(len(links)-shown, 0):], func(link wire.ChainLink) string {
			return fmt.Sprintf("%s %s–%s", code(link.Step), link.Start.In(zone).Format("15:04"), link.End.In(zone).Format("15:04"))
		})
		if len(links) > shown {
			texts = append([]string{"…"}, texts...)
		}
		return fmt.Sprintf("  - %s: %s\n", label, strings.Join(texts, " → "))
	}
	return "- " + prose(c.Message) + "\n" + chain("before", c.Before) + chain("after", c.After)
}
