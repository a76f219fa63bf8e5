package writer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/model"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
)

func (w *writer) writeTriggers(root *model.Unit) {
	p := w.plans[root]
	var triggers []*spec.Trigger
	for _, start := range w.mergeStarts(root.Starts) {
		start.Days = w.Both(start.Days, p.limit)
		if w.Never(start.Days) {
			w.Todo(root.At, "a schedule of %s has no day in the years up to %s, so it has no trigger", root.Name, w.LastListed())
			continue
		}
		for _, trigger := range w.timeTriggers(root, start) {
			trigger.Overlap, trigger.StartAt = string(root.Overlap), w.startAt(root, start.From)
			triggers = append(triggers, trigger)
		}
	}
	for _, d := range p.startedBy {
		trigger := &spec.Trigger{After: &spec.After{Runnable: w.plans[d.On].flow, States: states(d)}}
		if !p.limit.Covers(w.plans[d.On].days) {
			trigger.Calendar = w.calendar(w.CalendarOf(p.limit), root)
		}
		triggers = append(triggers, trigger)
	}
	if root.StartsOnFile != "" {
		trigger := &spec.Trigger{File: &spec.FileEvent{Target: w.target(root.Host, root.At), Pattern: root.StartsOnFile}}
		triggers = append(triggers, trigger)
	}
	if len(triggers) == 0 {
		w.Remark(root.At, "it has no schedule, so it has no trigger: `tejun run` starts it")
	}
	for _, trigger := range triggers {
		trigger.Runnable, trigger.Category, trigger.TimeZone = p.flow, category(root), cmp.Or(root.Zone, w.TimeZone)
		if root.HoldsAfterFailure {
			trigger.AfterFailure = "hold"
		}
		w.AddTrigger(root.At, p.ref.Ref().Name, trigger)
	}
}

// mergeStarts makes one start of those that have the same times, so that a day which two of them match runs once.
func (w *writer) mergeStarts(starts []model.Start) (merged []model.Start) {
	for _, start := range starts {
		i := slices.IndexFunc(merged, func(other model.Start) bool { return slices.Equal(other.Times, start.Times) })
		switch {
		case i < 0:
			merged = append(merged, start)
		case merged[i].From == start.From:
			merged[i].Days = w.Either(merged[i].Days, start.Days)
		default:
			days := w.Either(w.Since(merged[i].Days, merged[i].From), w.Since(start.Days, start.From))
			merged[i] = model.Start{Times: start.Times, Days: days}
		}
	}
	return merged
}

func (w *writer) startAt(root *model.Unit, from schedule.Date) spec.Instant {
	if from <= w.Today {
		return ""
	}
	location, _ := schedule.Zone(cmp.Or(root.Zone, w.TimeZone))
	year, month, day := from.Midnight().Date()
	if root.Zone == "" && w.TimeZone == "" {
		w.Remark(root.At, "start_at is written in UTC, since the zone is not known")
	}
	return spec.Instant(time.Date(year, month, day, 0, 0, 0, 0, location).Format(time.RFC3339))
}

// timeTriggers returns triggers that fire at the start's times, and never two at one time.
// They follow rules where they can, and otherwise a calendar that lists the days.
func (w *writer) timeTriggers(root *model.Unit, start model.Start) (triggers []*spec.Trigger) {
	if parts := w.disjointRules(start.Days); len(parts) > 1 && !start.Days.Weekly() {
		for _, part := range parts {
			triggers = append(triggers, w.timeTriggers(root, model.Start{Days: part, Times: start.Times})...)
		}
		return triggers
	}
	rule, plain := w.oneRule(start.Days)
	onClosedDay := ""
	if rule.In != nil && rule.In.Moved != nil && rule == (model.Rule{In: rule.In}) {
		move := rule.In.Moved
		if base, simple := w.oneRule(move.Days); simple && base.In == nil && base.Nth == 0 {
			rule, rule.In = base, move.Calendar
			onClosedDay = map[schedule.Move]string{schedule.Previous: "previous", schedule.Next: "next"}[move.Direction]
		}
	}
	lists := hoursAndMinutes(start.Times)
	byClock := plain && rule.Nth == 0 && slices.Max(start.Times) < model.Day
	switch {
	case plain && rule == (model.Rule{Nth: rule.Nth, CountedIn: rule.CountedIn}) && rule.Nth != 0:
		return w.businessDayTrigger(root, rule.CountedIn, start.Times, rule.Nth)
	case !byClock || onClosedDay == "" && rule.Weekly() && (rule.In != nil || len(lists) > 1):
		return w.businessDayTrigger(root, w.CalendarOf(start.Days), start.Times, 0)
	}
	for _, list := range lists {
		list.Weekdays, list.Months, list.Days = weekdayNames(rule.Weekdays), rule.Months.Numbers(), rule.MonthDays.Numbers()
		triggers = append(triggers, &spec.Trigger{Datetime: list, Calendar: w.calendar(rule.In, root), OnClosedDay: onClosedDay})
	}
	return triggers
}

// oneRule returns a single rule for some days, with their exceptions in its calendar, if there is such a rule.
func (w *writer) oneRule(days model.Days) (model.Rule, bool) {
	rule := days.Rules()[0]
	if len(days.On) > 1 {
		return model.Rule{}, false
	}
	if len(days.Except) > 0 {
		open := model.Days{On: model.DaysOf(model.Rule{In: rule.In}).On, Except: days.Except}
		rule.In = w.CalendarOf(open)
	}
	return rule, true
}

// disjointRules splits some days by their rules, if no date matches two.
func (w *writer) disjointRules(days model.Days) (parts []model.Days) {
	for _, rule := range days.On {
		part := model.Days{On: []model.Rule{rule}, Except: days.Except}
		if slices.ContainsFunc(parts, func(other model.Days) bool { return !w.Never(w.Both(part, other)) }) {
			return nil
		}
		if !w.Never(part) {
			parts = append(parts, part)
		}
	}
	return parts
}

func (w *writer) businessDayTrigger(root *model.Unit, calendar *model.Calendar, times []model.Clock, nth model.Set) []*spec.Trigger {
	days := &spec.BusinessDay{DaysOfMonth: nth.Numbers()}
	for _, clock := range times {
		days.Times = append(days.Times, clock.String())
	}
	return []*spec.Trigger{{BusinessDay: days, Calendar: w.calendar(calendar, root)}}
}

// hoursAndMinutes groups times by the hours that have the same minutes.
func hoursAndMinutes(times []model.Clock) (lists []*spec.Datetime) {
	minutes := map[int][]int{}
	for _, clock := range times {
		minutes[int(clock/60)] = append(minutes[int(clock/60)], int(clock%60))
	}
	byMinutes := map[string]*spec.Datetime{}
	for hour := range 48 {
		if minutes[hour] == nil {
			continue
		}
		key := fmt.Sprint(minutes[hour])
		if byMinutes[key] == nil {
			byMinutes[key] = &spec.Datetime{Minutes: minutes[hour]}
			lists = append(lists, byMinutes[key])
		}
		byMinutes[key].Hours = append(byMinutes[key].Hours, hour)
	}
	return lists
}
