package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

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
	late  map[datedStep]lateness
	stuck map[datedStep]stuckStep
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

func newOutlook() outlook {
	return outlook{late: map[datedStep]lateness{}, stuck: map[datedStep]stuckStep{}}
}

func (o outlook) note(played *forecast.Forecast) {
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
}

func (o outlook) isClear() bool { return len(o.late)+len(o.stuck) == 0 }

// A stretch is some dates of the horizon. Stretches are played side by side.
type stretch struct {
	from, to schedule.Date
	outlook
	err error
}

const (
	// stretchDays is long beside the few dates that lead up to a stretch, which are played twice.
	stretchDays = 50
	// maxPlayers is how many stretches are played at once. Each takes the memory of a few dates.
	maxPlayers = 4
)

func stretchesOf(from, to schedule.Date) (stretches []*stretch) {
	for ; from <= to; from += stretchDays {
		stretches = append(stretches, &stretch{from: from, to: min(from+stretchDays-1, to)})
	}
	return stretches
}

// playAll plays some stretches of a horizon that starts on a date, and sums them up.
func playAll(site *forecast.Site, start schedule.Date, stretches []*stretch) (outlook, error) {
	playing, failed := errgroup.WithContext(context.Background())
	playing.SetLimit(min(runtime.GOMAXPROCS(0), maxPlayers))
	for _, s := range stretches {
		if failed.Err() != nil {
			break
		}
		s.outlook = newOutlook()
		playing.Go(func() error {
			s.err = site.PlayEach(start, s.from, s.to, s.note)
			return s.err
		})
	}
	_ = playing.Wait() // the error to tell of is that of the earliest date, not the first to come
	all := newOutlook()
	for _, s := range stretches {
		if s.err != nil {
			return all, s.err
		}
		maps.Copy(all.late, s.late)
		maps.Copy(all.stuck, s.stuck)
	}
	return all, nil
}

// outlooks plays a horizon after a change. Only where something is then late or stuck does it matter how it was before.
func outlooks(was, will *forecast.Site, from, to schedule.Date) (before, after outlook, err error) {
	stretches := stretchesOf(from, to)
	after, err = playAll(will, from, stretches)
	if err == nil {
		before, err = playAll(was, from, slices.DeleteFunc(stretches, (*stretch).isClear))
	}
	return before, after, err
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
	was, will := r.before.site(r.server), r.after.site(r.server)
	was.Estate, will.Estate = forecast.Narrow(was.Estate, will.Estate, changed)
	was.TrustsHands, will.TrustsHands = true, true
	before, after, err := outlooks(was, will, schedule.DateOf(r.From), schedule.DateOf(r.Until)-1)
	if err != nil {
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
	replayBefore, replayAfter := &replay{Site: was}, &replay{Site: will}
	for i, days := range byStep(after.late, worse) {
		r.Deadlines = append(r.Deadlines, deadlineChange(replayBefore, replayAfter, days, after.late[days[0]], i < maxItems))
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
func deadlineChange(before, after *replay, days []datedStep, late lateness, details bool) DeadlineChange {
	first, zone := days[0], after.Zone
	change := DeadlineChange{Step: first.name, Days: len(days), FirstDate: first.date.String()}
	clock := func(at engine.Instant) string { return at.Time().In(zone).Format("15:04") }
	expected := "does not end well"
	if details {
		if played, t := after.findStep(first); t != nil && t.EndsWell() {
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
		if played, t := before.findStep(first); t != nil && t.EndsWell() {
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

// A replay plays single dates again. It keeps the last, since one change mostly makes its steps late from the same date.
type replay struct {
	*forecast.Site
	last *forecast.Forecast
}

// findStep returns the run of a step that does worst on its date.
func (r *replay) findStep(at datedStep) (played *forecast.Forecast, found *forecast.Step) {
	if r.last == nil || r.last.Date() != at.date {
		var err error
		r.last, err = r.Play(at.date)
		if err != nil {
			return nil, nil
		}
	}
	for _, run := range r.last.Runs {
		for i := range run.Steps {
			if t := &run.Steps[i]; (found == nil || t.AtRisk) && t.Name() == at.name {
				found = t
			}
		}
	}
	return r.last, found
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
