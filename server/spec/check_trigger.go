package spec

import (
	"regexp"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

// absolutePath is the start of one on any agent: /srv, D:\ or \\host\share\.
var absolutePath = regexp.MustCompile(`^(/|[A-Za-z]:[\\/]|\\\\[^\\/*?]+[\\/][^\\/*?]+[\\/])`)

func (t *Trigger) check(c *checker) {
	c.exactlyOne("", t, "job", "job_set")
	c.valueNames("", t.Values, t.ListValues)
	c.distinct("targets", t.Targets)
	before := len(c.faults)
	kind := c.exactlyOne("", t, "cron", "datetime", "repeat", "business_day", "after", "file", "webhook")
	switch kind {
	case "datetime":
		t.Datetime.check(c)
	case "repeat":
		t.Repeat.check(c)
	case "business_day":
		c.noDayZero("business_day.days_of_month", t.BusinessDay.DaysOfMonth)
		if len(t.BusinessDay.Times) == 0 {
			c.failf("business_day.times", "needs at least one time, such as 09:00")
		}
		if t.Calendar == "" {
			c.failf("calendar", "is required with business_day")
		}
	case "after":
		if c.exactlyOne("after", t.After, "job", "job_set") != "" && t.After.Ref() == t.Ref() {
			c.failf(Within("after", t.Ref().Kind.Singular()), "is what the trigger submits, so it would never stop; use repeat")
		}
	case "file":
		if !absolutePath.MatchString(t.File.Pattern) {
			c.failf("file.pattern", "%q is not an absolute path with * and ? as wildcards, such as /srv/inbox/*.csv", t.File.Pattern)
		}
	}
	if t.TimeZone == "" && (kind == "cron" || kind == "datetime" || kind == "business_day") {
		c.failf("time_zone", "is required with %s; write an IANA name such as Asia/Tokyo or UTC", kind)
	}
	if t.Calendar == "" && c.known("calendar") {
		c.forbid("", t, "needs a calendar, which says what days are closed", "on_closed_day")
	}
	compiled := t.compile(time.Time{}, c)
	if t.EndAt != "" && compiled.End.Before(compiled.Start) {
		c.failf("end_at", "is before start_at, so the trigger can never fire")
	}
	// A calendar can move a time into the window, so with one the window waits for CheckCalendar.
	if t.OnClosedDay != "" || !c.known("on_closed_day") {
		compiled.Start, compiled.End = time.Time{}, time.Time{}
	}
	if len(c.faults) == before && kind != "repeat" && kind != "" && c.known(kind, "time_zone") {
		c.failAll(neverFires(compiled, kind, "matches no date%s, so the trigger can never fire"))
	}
}

// CheckCalendar finds a checked trigger that can never fire on its calendar, which neither shows alone.
func (t *Trigger) CheckCalendar(calendar *Calendar) []Fault {
	if t.unknown.touches("") || calendar.unknown.touches("") || t.Repeat != nil && t.StartAt == "" {
		return nil
	}
	compiled, err := t.Schedule(calendar, time.Time{})
	if err != nil {
		return nil // Parse has said so
	}
	return neverFires(compiled, "calendar", "is closed at all of the trigger's times%s, so it can never fire")
}

// neverFires looks from a fixed instant, not from today: a definition that has run its course stays valid.
func neverFires(s *schedule.Schedule, location, format string) []Fault {
	if _, found := s.Next(time.Unix(0, 0).AddDate(0, 0, -1)); found || s.Rule == nil {
		return nil
	}
	window := ""
	if !s.Start.IsZero() || !s.End.IsZero() {
		window = " within start_at and end_at"
	}
	var c checker
	c.failf(location, format, window)
	return c.faults
}

func (d *Datetime) check(c *checker) {
	c.noDayZero("datetime.days", d.Days)
	if dated := given(d, "years", "months", "weekdays", "days"); len(dated) > 0 && len(d.Hours) == 0 {
		c.failf("datetime.hours", "is required with %s; without it the trigger would fire all day", dated[0])
	}
	if len(d.Hours) > 0 && len(d.Minutes) == 0 {
		c.failf("datetime.minutes", "is required with hours; without it the trigger would fire each minute")
	}
}

func (r *Repeat) check(c *checker) {
	switch {
	case r.Interval == "" && r.Count != 1 && c.known("repeat.count"):
		c.failf("repeat.interval", "is required unless count is 1")
	case r.Interval.Or(time.Second) < time.Second:
		c.failf("repeat.interval", "must be 1s or more")
	}
}

func (k *Calendar) check(c *checker) {
	k.compile(c)
	_, err := schedule.Zone(k.TimeZone)
	c.refuse("time_zone", err)
	if k.DayStartsAt != "" {
		_, err = schedule.ParseDayStart(k.DayStartsAt)
		c.refuse("day_starts_at", err)
	}
}

func (c *checker) noDayZero(at string, days []int) {
	for i, day := range days {
		if day == 0 {
			c.failf(ItemAt(at, i), "cannot be 0: the first is 1, and the last is -1")
		}
	}
}
