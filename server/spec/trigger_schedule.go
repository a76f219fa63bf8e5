package spec

import (
	"fmt"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

var (
	weekdayNames   = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
	closedDayMoves = map[string]schedule.Move{"previous": schedule.Previous, "next": schedule.Next}
)

// IsEnabled reports whether the definition lets the trigger fire.
func (t *Trigger) IsEnabled() bool { return t.Enabled == nil || *t.Enabled }

// Timed reports whether the trigger has a schedule, and not an event.
func (t *Trigger) Timed() bool {
	return t.Cron != "" || t.Datetime != nil || t.Repeat != nil || t.BusinessDay != nil
}

// Schedule compiles a trigger that has been decoded. With a nil calendar, every day is open. A repeat with
// no start_at counts from created. An event's schedule has no times. The error is a Fault.
func (t *Trigger) Schedule(calendar *Calendar, created time.Time) (*schedule.Schedule, error) {
	var c checker
	compiled := t.compile(created, &c)
	if calendar != nil {
		compiled.Calendar = calendar.compile(&c)
	}
	if len(c.faults) > 0 {
		return nil, c.faults[0]
	}
	return compiled, nil
}

// Days compiles a calendar that has been checked, for callers that share it between many schedules.
func (c *Calendar) Days() *schedule.Calendar { return c.compile(new(checker)) }

// CheckHolidays finds a stored calendar whose holiday list has since been withdrawn. Its Days would lack the holidays.
func (c *Calendar) CheckHolidays() error {
	if c.Holidays == "" {
		return nil
	}
	if _, err := schedule.NationalHolidays(c.Holidays); err != nil {
		return fmt.Errorf("the calendar %s cannot be used: %w", c.Name, err)
	}
	return nil
}

func (t *Trigger) compile(created time.Time, check *checker) *schedule.Schedule {
	s := &schedule.Schedule{OnClosedDay: closedDayMoves[t.OnClosedDay], Offset: t.BusinessDateOffset}
	var err error
	s.Zone, err = schedule.Zone(t.TimeZone)
	check.refuse("time_zone", err)
	s.Start, err = t.StartAt.Parse()
	check.refuse("start_at", err)
	s.End, err = t.EndAt.Parse()
	check.refuse("end_at", err)

	switch {
	case t.Cron != "":
		s.Rule, err = schedule.ParseCron(t.Cron)
		check.refuse("cron", err)
	case t.Datetime != nil:
		d := t.Datetime
		s.Rule = schedule.Lists{
			Years: d.Years, Months: d.Months, Weekdays: weekdaysOf(d.Weekdays), Days: d.Days, Hours: d.Hours, Minutes: d.Minutes,
		}.Matcher()
	case t.Repeat != nil:
		// Times are stored to the microsecond.
		repeat := schedule.Repeat{From: s.Start.Add(time.Microsecond - 1).Truncate(time.Microsecond), Count: t.Repeat.Count}
		if t.StartAt == "" {
			repeat.From = created.Add(time.Second - 1).Truncate(time.Second)
		}
		repeat.Interval, err = t.Repeat.Interval.Parse()
		check.refuse("repeat.interval", err)
		repeat.Interval = repeat.Interval.Truncate(time.Microsecond)
		s.Rule = repeat
	case t.BusinessDay != nil:
		times := make([]int, len(t.BusinessDay.Times))
		for i, text := range t.BusinessDay.Times {
			times[i], err = schedule.ParseClock(text)
			check.refuse(ItemAt("business_day.times", i), err)
		}
		s.Rule = schedule.NewBusinessDays(times, t.BusinessDay.DaysOfMonth)
	}
	return s
}

func (c *Calendar) compile(check *checker) *schedule.Calendar {
	compiled := &schedule.Calendar{Weekdays: weekdaysOf(c.Weekdays)}
	if c.Weekdays == nil {
		compiled.Weekdays = weekdaysOf(weekdayNames[time.Monday:time.Saturday])
	}
	if c.Holidays != "" {
		var err error
		compiled.Holidays, err = schedule.NationalHolidays(c.Holidays)
		check.refuse("holidays", err)
	}
	for i, text := range c.ClosedDates {
		check.refuse(ItemAt("closed_dates", i), compiled.Closed.Add(text))
	}
	for i, text := range c.OpenDates {
		check.refuse(ItemAt("open_dates", i), compiled.Opened.Add(text))
	}
	return compiled
}

func weekdaysOf(names []string) (weekdays []time.Weekday) {
	for weekday, name := range weekdayNames {
		if slices.Contains(names, name) {
			weekdays = append(weekdays, time.Weekday(weekday))
		}
	}
	return weekdays
}
