package review

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A ScheduleChange is what becomes of a trigger's fire times within the horizon.
type ScheduleChange struct {
	Trigger  string `json:"trigger"`
	Calendar string `json:"calendar,omitempty"` // set if the plan changes it
	TimeZone string `json:"time_zone"`
	Note     string `json:"note,omitempty"`
	FireChanges
}

// The attributes that fire times depend on.
var (
	triggerTiming = []string{
		"cron", "datetime", "repeat", "business_day", "time_zone", "start_at", "end_at", "enabled",
		"calendar", "on_closed_day", "business_date_offset",
	}
	calendarTiming = []string{"weekdays", "holidays", "closed_dates", "open_dates"}
)

// A timing is all that decides a trigger's fire times. The zero one never fires.
type timing struct {
	trigger  *spec.Trigger
	calendar *spec.Calendar
}

// timingOf returns the timing of a trigger, which may be nil, or says why it cannot be told.
func timingOf(v *version, in estate) (timing, error) {
	if v == nil {
		return timing{}, nil
	}
	t := v.def.(*spec.Trigger)
	switch {
	case !t.IsEnabled() || t.After != nil || t.File != nil || t.Webhook != nil:
		return timing{}, nil
	case v.veiledIn(triggerTiming...):
		return timing{}, errors.New("part of its schedule is unknown or sensitive")
	case len(v.faults) > 0:
		return timing{}, errors.New("it has errors")
	}
	timed := &spec.Trigger{
		Cron: t.Cron, Datetime: t.Datetime, Repeat: t.Repeat, BusinessDay: t.BusinessDay, TimeZone: t.TimeZone,
		StartAt: t.StartAt, EndAt: t.EndAt, OnClosedDay: t.OnClosedDay, BusinessDateOffset: t.BusinessDateOffset,
	}
	if t.Calendar == "" {
		return timing{trigger: timed}, nil
	}
	calendar := in[spec.Ref{Kind: spec.Calendars, Name: t.Calendar}]
	if calendar == nil {
		return timing{}, fmt.Errorf("the calendar %s is not in this plan", t.Calendar)
	} else if calendar.veiledIn(calendarTiming...) || len(calendar.faults) > 0 {
		return timing{}, fmt.Errorf("part of the calendar %s is unknown, sensitive or wrong", t.Calendar)
	}
	return timing{timed, calendar.def.(*spec.Calendar)}, nil
}

// A timingKey is equal for equal timings.
type timingKey struct {
	trigger  string
	calendar *spec.Calendar
}

func (t timing) key() timingKey { return timingKey{compact(t.trigger), t.calendar} }

func (t timing) schedule(created time.Time) *schedule.Schedule {
	if t.trigger == nil {
		return nil
	}
	compiled, _ := t.trigger.Schedule(t.calendar, created) // both have passed Parse
	return compiled
}

func (t timing) countsFromCreation() bool {
	return t.trigger != nil && t.trigger.Repeat != nil && t.trigger.StartAt == ""
}

func (r *reviewer) findSchedules() {
	compared := map[[2]timingKey]FireChanges{} // many triggers share a schedule
	for _, e := range r.edits {
		if e.writes() && e.subject().Kind == spec.Triggers {
			r.compareTriggers(e.before, e.after, compared)
		}
	}
	for _, v := range r.after.live(spec.Triggers) {
		if r.edited[v.Ref] == nil && r.changedCalendar(v) != "" {
			r.compareTriggers(v, v, compared)
		}
	}
}

// changedCalendar returns the selector of a trigger's calendar, if the plan changes that.
func (r *reviewer) changedCalendar(trigger *version) string {
	calendar := spec.Ref{Kind: spec.Calendars, Name: trigger.def.(*spec.Trigger).Calendar}
	if r.edited[calendar] == nil {
		return ""
	}
	return calendar.String()
}

func (r *reviewer) compareTriggers(before, after *version, compared map[[2]timingKey]FireChanges) {
	subject := cmp.Or(after, before)
	calendar := r.changedCalendar(subject)
	if calendar == "" && before != nil && after != nil && !differIn(before, after, triggerTiming...) {
		return
	}
	change := ScheduleChange{Trigger: subject.String(), Calendar: calendar, TimeZone: subject.def.(*spec.Trigger).TimeZone}
	old, oldErr := timingOf(before, r.before)
	now, nowErr := timingOf(after, r.after)
	if err := cmp.Or(nowErr, oldErr); err != nil {
		// It counts as a change, so that a check on schedules is not passed by hiding one.
		change.Note = "its fire times cannot be compared: " + err.Error()
		r.Schedules = append(r.Schedules, change)
		r.remark(&r.Unchecked, subject, "", change.Note)
		return
	}
	key := [2]timingKey{old.key(), now.key()}
	if _, done := compared[key]; !done {
		compared[key] = compareFires(old.schedule(r.From), now.schedule(r.From), r.From, r.Until)
	}
	change.FireChanges = compared[key]
	if !change.Until.IsZero() {
		r.remark(&r.Unchecked, subject, "",
			fmt.Sprintf("it fires so often that times after %s are not compared", change.Until.Format(time.RFC3339)))
	}
	if old.countsFromCreation() || now.countsFromCreation() {
		change.Note = "a repeat with no start_at counts from its creation, taken here as the time of the plan"
	}
	if change.LostCount+change.GainedCount+change.MovedCount > 0 {
		r.Schedules = append(r.Schedules, change)
	}
}

func differIn(before, after *version, attributes ...string) bool {
	return slices.ContainsFunc(attributes, func(name string) bool { return !reflect.DeepEqual(before.doc[name], after.doc[name]) })
}
