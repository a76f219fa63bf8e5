package model

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

// A Calendar says which days are open. On a nil one, all are.
type Calendar struct {
	Name     string      // empty if the files have none for it
	At       draft.Place // where it is defined, if it is
	Weekdays Set
	Dates    map[schedule.Date]bool // open or closed, whatever their weekday

	// Moved is how a computed calendar was made, if a trigger can do the same by itself.
	Moved   *Move
	compute func(schedule.Date) bool
}

// A Move takes each of some days that is closed to the nearest open day in one direction.
type Move struct {
	Days      Days
	Calendar  *Calendar
	Direction schedule.Move
}

// longestGap is how far to look for an open day, as a trigger's on_closed_day does.
const longestGap = 366

// Computed reports whether the calendar follows a rule that Tejun's do not have, so that its dates must be listed.
func (c *Calendar) Computed() bool { return c != nil && c.compute != nil }

// Open reports whether a date is open.
func (c *Calendar) Open(d schedule.Date) bool {
	if c == nil {
		return true
	}
	open, known := c.Dates[d]
	switch {
	case known:
		return open
	case c.compute == nil:
		return c.Weekdays.Has(Weekday(d))
	}
	open = c.compute(d)
	c.Dates[d] = open // so that rules which build on each other are worked out once
	return open
}

// Count counts the open days from one date to another.
func (c *Calendar) Count(from, to schedule.Date) (count int) {
	for d := from; d <= to; d++ {
		if c.Open(d) {
			count++
		}
	}
	return count
}

// Horizon yields the dates for which a computed calendar is listed: last year's, this year's and four more years'.
func (e *Estate) Horizon() iter.Seq[schedule.Date] {
	return func(yield func(schedule.Date) bool) {
		last := e.LastListed()
		for d := schedule.NewDate(e.Today.Year()-1, time.January, 1); d <= last; d++ {
			if !yield(d) {
				return
			}
		}
	}
}

// LastListed is the last date of the horizon.
func (e *Estate) LastListed() schedule.Date {
	return schedule.NewDate(e.Today.Year()+4, time.December, 31)
}

// Never reports whether no date of the horizon is one of some days.
func (e *Estate) Never(days Days) bool {
	key := days.Key()
	never, known := e.never[key]
	if known {
		return never
	}
	never = true
	for d := range e.Horizon() {
		if days.Has(d) {
			never = false
			break
		}
	}
	e.never[key] = never
	return never
}

// Compute returns the days for which a function holds. Two calls with one key must mean the same days.
func (e *Estate) Compute(key string, has func(schedule.Date) bool) Days {
	if e.derived[key] == nil {
		e.derived[key] = &Calendar{Dates: map[schedule.Date]bool{}, compute: has}
	}
	return DaysOf(Rule{In: e.derived[key]})
}

// CalendarOf returns a calendar whose open days are some days.
func (e *Estate) CalendarOf(days Days) *Calendar {
	first := days.Rules()[0]
	if len(days.On) == 1 && len(days.Except) == 0 && first == (Rule{In: first.In}) {
		return first.In
	}
	key := days.Key()
	if !days.Weekly() {
		return e.Compute(key, days.Has).On[0].In
	}
	if e.derived[key] == nil {
		e.derived[key] = weeklyCalendar(days)
	}
	return e.derived[key]
}

func weeklyCalendar(days Days) *Calendar {
	c := &Calendar{Dates: map[schedule.Date]bool{}, Name: weeklyName(days)}
	unlisted := schedule.NewDate(10_000, time.January, 1)
	for d := unlisted; d < unlisted+7; d++ {
		if days.Has(d) {
			c.Weekdays |= SetOf(Weekday(d))
		}
	}
	for _, rule := range slices.Concat(days.On, days.Except) {
		if rule.In == nil {
			continue
		}
		for d := range rule.In.Dates {
			c.Dates[d] = days.Has(d)
		}
	}
	return c
}

// WeekdayNames are as Tejun writes them, from Sunday.
var WeekdayNames = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// weeklyName gives a name such as weekdays-except-holidays.
func weeklyName(days Days) string {
	describe := func(rules []Rule) string {
		var words []string
		for _, rule := range rules {
			if rule.Weekdays == Range(1, 5) {
				words = append(words, "weekdays")
			} else {
				for _, weekday := range rule.Weekdays.Numbers() {
					words = append(words, WeekdayNames[weekday])
				}
			}
			if rule.In != nil {
				words = append(words, rule.In.Name)
			}
		}
		return strings.Join(words, "-")
	}
	name := cmp.Or(describe(days.On), "every-day")
	if slices.Contains(WeekdayNames, name) {
		name = "every-" + name
	}
	if len(days.Except) > 0 {
		name += "-except-" + describe(days.Except)
	}
	return name
}

// Inverse returns a calendar that is open when another is closed.
func (e *Estate) Inverse(c *Calendar) *Calendar { return e.CalendarOf(Days{Except: []Rule{{In: c}}}) }

// Move takes each of some days that is closed to the nearest open day in one direction.
// One that has no open day within so many days is dropped; 0 is no limit.
func (e *Estate) Move(days Days, calendar *Calendar, direction schedule.Move, within int) Days {
	open := DaysOf(Rule{In: calendar})
	if direction == schedule.Drop || open.Covers(days) {
		return e.Both(days, open)
	}
	if len(days.On)+len(days.Except) == 0 {
		return open
	}
	moved := func(limit int) Days {
		return e.Compute(fmt.Sprintf("move %s %p %d %d", days.Key(), calendar, direction, limit), func(d schedule.Date) bool {
			return calendar.Open(d) && (days.Has(d) || receives(d, days, calendar, direction, limit))
		})
	}
	unlimited := moved(longestGap)
	unlimited.On[0].In.Moved = &Move{days, calendar, direction}
	if within == 0 || e.Never(e.Without(unlimited, moved(within))) {
		return unlimited
	}
	return moved(within)
}

// receives reports whether one of the closed days next to a date moves to it.
func receives(d schedule.Date, days Days, calendar *Calendar, direction schedule.Move, limit int) bool {
	for range limit {
		d -= schedule.Date(direction)
		if calendar.Open(d) {
			return false
		}
		if days.Has(d) {
			return true
		}
	}
	return false
}

// Offset moves each of some days by n open days of a calendar; a negative n moves them earlier.
func (e *Estate) Offset(days Days, calendar *Calendar, n int) Days {
	first := days.Rules()[0]
	if n == 0 {
		return days
	}
	if calendar == nil && len(days.On) <= 1 && len(days.Except) == 0 && first == (Rule{Weekdays: first.Weekdays}) {
		var weekdays Set
		for _, weekday := range first.Weekdays.Numbers() {
			weekdays |= SetOf(((weekday+n)%7 + 7) % 7)
		}
		return DaysOf(Rule{Weekdays: weekdays})
	}
	back, count := schedule.Date(1), -n
	if n > 0 {
		back, count = -1, n
	}
	return e.Compute(fmt.Sprintf("offset %s %p %d", days.Key(), calendar, n), func(d schedule.Date) bool {
		if !calendar.Open(d) {
			return false
		}
		// Walk back over the dates from which d is the nth open day.
		for passed, steps := 1, 0; passed <= count && steps < longestGap; steps++ {
			d += back
			if passed == count && days.Has(d) {
				return true
			}
			if calendar.Open(d) {
				passed++
			}
		}
		return false
	})
}

// Since returns those of some days that are on or after a date.
func (e *Estate) Since(days Days, from schedule.Date) Days {
	if from <= e.Today {
		return days
	}
	return e.Compute(fmt.Sprint("since ", from, days.Key()), func(d schedule.Date) bool { return d >= from && days.Has(d) })
}
