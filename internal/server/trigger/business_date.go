package trigger

import (
	"cmp"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A DayClock tells which business day an instant is in.
type DayClock struct {
	zone     *time.Location
	start    time.Duration
	Calendar *spec.Calendar // nil if there is none
}

// DayClockOf takes the calendar of what is run, else the trigger's; and that calendar's zone, else the trigger's, else the site's.
func DayClockOf(view catalog.View, t *spec.Trigger, site *time.Location) DayClock {
	name := t.Calendar
	if flow, found := view.Lookup(t.Ref().Kind, t.Ref().Name).(spec.Flow); found {
		name = cmp.Or(flow.Options().Calendar, name)
	}
	clock, zone := DayClock{zone: site}, t.TimeZone
	if calendar, found := view.Lookup(spec.Calendars, name).(*spec.Calendar); found {
		clock.Calendar, clock.start, zone = calendar, calendar.DayStart(), cmp.Or(calendar.TimeZone, zone)
	}
	if named, err := schedule.Zone(zone); zone != "" && err == nil {
		clock.zone = named
	}
	return clock
}

// HasDayStart reports whether the calendar says when its days start.
func (c DayClock) HasDayStart() bool { return c.Calendar != nil && c.Calendar.DayStartsAt != "" }

// DayAt is the day that has started at an instant, open or not.
func (c DayClock) DayAt(at time.Time) schedule.Date { return schedule.DayAt(at, c.zone, c.start) }

// Today is the business date of a submission that gives none: the date in the zone of its calendar or of the site or,
// if that calendar says when its days start, the latest open day that has started.
func Today(view catalog.View, runnable spec.Runnable, now time.Time, site *time.Location) string {
	clock := DayClockOf(view, &spec.Trigger{Runnable: runnable}, site)
	day := clock.DayAt(now)
	if clock.HasDayStart() {
		day = clock.Calendar.Days().LatestOpen(day)
	}
	return day.String()
}
