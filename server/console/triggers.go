package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/console/view"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	monthLayout   = "2006-01"
	timesInCell   = 3
	firingsListed = 15
)

func triggerRef(name string) spec.Ref { return spec.Ref{Kind: spec.Triggers, Name: name} }

func listTriggers(v *visit) error {
	filter := wire.DefinitionFilter{Paging: v.paging(), Category: v.field("category")}
	page, err := v.services.Triggers.Statuses(v.ctx, v.caller, filter)
	if err != nil {
		return err
	}
	return v.show(triggersPage(v, page))
}

type triggerData struct {
	status  wire.TriggerStatus
	trigger *spec.Trigger
	days    []view.Day // none for a trigger that fires on events
	firings wire.Page[wire.Firing]
}

func showTrigger(v *visit) error {
	name := v.Param("name")
	definition, err := v.services.Definitions.Parsed(v.ctx, v.caller, triggerRef(name))
	if err != nil {
		return err
	}
	d := triggerData{trigger: definition.(*spec.Trigger)}
	d.status, err = v.services.Triggers.Status(v.ctx, v.caller, name)
	if err != nil {
		return err
	}
	paging := wire.Paging{Limit: firingsListed, Cursor: v.field("cursor")}
	d.firings, err = v.services.Triggers.Firings(v.ctx, v.caller, name, paging)
	if err != nil {
		return err
	}
	if d.trigger.Timed() {
		month, err := time.Parse(monthLayout, v.field("month"))
		if err != nil {
			month = v.now.UTC()
			if zone, err := schedule.Zone(d.trigger.TimeZone); err == nil {
				month = v.now.In(zone)
			}
		}
		d.days, err = v.views.TriggerMonth(v.ctx, v.caller, name, month.Year(), month.Month())
		if err != nil {
			return err
		}
	}
	return v.show(triggerPage(v, d))
}

// rule says in a few words when a trigger fires, and by whose clock if that is not the viewer's.
func (v *visit) rule(name string) string {
	t, _ := v.services.Definitions.Readable(v.caller, triggerRef(name)).(*spec.Trigger)
	switch {
	case t == nil:
		return ""
	case t.Timed() && t.Repeat == nil && t.TimeZone != v.zone.String():
		return v.ruleOf(t) + " (" + t.TimeZone + ")"
	}
	return v.ruleOf(t)
}

func (v *visit) ruleOf(t *spec.Trigger) string {
	switch {
	case t.Cron != "":
		return "cron " + t.Cron
	case t.Repeat != nil && t.Repeat.Interval == "":
		return v.T("Once")
	case t.Repeat != nil:
		return v.T("Every %s", t.Repeat.Interval)
	case t.BusinessDay != nil:
		return v.businessDayRule(t.BusinessDay)
	case t.After != nil:
		return v.T("After %s ends as: %s", v.label(t.After.Ref()), v.stateWords(t.After.States))
	case t.Datetime != nil:
		return v.datetimeRule(t.Datetime)
	case t.File != nil:
		return v.T("When a file matches %s", t.File.Pattern)
	}
	return v.T("On a webhook")
}

// stateWords names the states that fire an after trigger.
func (p preferences) stateWords(states []spec.State) string {
	if len(states) == 0 {
		states = []spec.State{spec.Succeeded}
	}
	var words []string
	for _, state := range states {
		words = append(words, p.T(stateLooks[state].word))
	}
	return strings.Join(words, ", ")
}

func (p preferences) datetimeRule(rule *spec.Datetime) string {
	var weekdays, parts []string
	for _, word := range weekdayWords {
		if slices.Contains(rule.Weekdays, strings.ToLower(word)) {
			weekdays = append(weekdays, p.T(word))
		}
	}
	for _, part := range [][2]string{
		{phrase("years %s"), commaList(rule.Years)}, {phrase("months %s"), commaList(rule.Months)},
		{phrase("days %s"), commaList(rule.Days)}, {phrase("weekdays %s"), commaList(weekdays)},
		{phrase("hours %s"), commaList(rule.Hours)}, {phrase("minutes %s"), commaList(rule.Minutes)},
	} {
		if part[1] != "" {
			parts = append(parts, p.T(part[0], part[1]))
		}
	}
	return strings.Join(parts, " · ")
}

func commaList[T any](items []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(items), "[]"), " ", ", ")
}

// nextTime says when a trigger next fires, by the viewer's clock and by its own. It is "" if it has no time ahead.
func (v *visit) nextTime(status wire.TriggerStatus, t *spec.Trigger) string {
	if status.NextTime.IsZero() {
		return ""
	}
	text := v.fullTime(status.NextTime)
	if zone, err := schedule.Zone(t.TimeZone); err == nil && t.TimeZone != "" && t.TimeZone != v.zone.String() {
		text += " = " + status.NextTime.In(zone).Format("2006-01-02 15:04 ") + t.TimeZone
	}
	if status.PausedBy != "" {
		return v.T("None while it is paused. It would be %s", text)
	}
	return text + " (" + v.relative(status.NextTime) + ")"
}

func (p preferences) businessDayRule(rule *spec.BusinessDay) string {
	times := strings.Join(head(rule.Times, itemsListed), ", ")
	switch days := commaList(rule.DaysOfMonth); days {
	case "":
		return p.T("Every business day at %s", times)
	case "-1":
		return p.T("Last business day at %s", times)
	default:
		return p.T("Business day %s at %s", days, times)
	}
}

func (v *visit) isToday(day view.Day) bool {
	return schedule.NewDate(day.Noon.Date()) == schedule.NewDate(v.now.In(day.Noon.Location()).Date())
}
