package schedule

import (
	"slices"
	"time"
)

// A Matcher is a rule that fires at clock times on the dates that match: a cron expression, or lists.
type Matcher struct {
	clock    clock
	years    []int // sorted; none: any
	months   set
	day      dayTest
	weekday  dayTest
	eitherOr bool // the day of the month or the weekday is enough
}

// A dayTest looks at a date, which is the given day of a month whose last day is last.
type dayTest func(d Date, day, last int) bool

func onWeekdays(weekdays set) dayTest {
	return func(d Date, _, _ int) bool { return weekdays.has(int(d.Weekday())) }
}

// onDays matches the days in fromStart, and those in fromEnd counted back from the last, which is 1.
func onDays(fromStart, fromEnd set) dayTest {
	return func(_ Date, day, last int) bool { return fromStart.has(day) || fromEnd.has(last-day+1) }
}

// Lists is a rule written as lists of numbers in their ranges. An empty list matches anything.
type Lists struct {
	Years, Months  []int
	Weekdays       []time.Weekday
	Days           []int // -1 is the last
	Hours, Minutes []int
}

// Matcher fires when all the lists match.
func (l Lists) Matcher() *Matcher {
	orAny := func(s set) set {
		if s == 0 {
			return span(0, 59)
		}
		return s
	}
	var weekdays, fromStart, fromEnd set
	for _, weekday := range l.Weekdays {
		weekdays |= setOf(int(weekday))
	}
	for _, day := range l.Days {
		if day < 0 {
			fromEnd |= setOf(-day)
		} else {
			fromStart |= setOf(day)
		}
	}
	if fromEnd == 0 {
		fromStart = orAny(fromStart)
	}
	return &Matcher{
		clock:   clockOf(orAny(setOf(l.Hours...)), orAny(setOf(l.Minutes...))),
		years:   slices.Sorted(slices.Values(l.Years)),
		months:  orAny(setOf(l.Months...)),
		day:     onDays(fromStart, fromEnd),
		weekday: onWeekdays(orAny(weekdays)),
	}
}

func (m *Matcher) matches(d Date) bool {
	year, month, day := d.Midnight().Date()
	if _, listed := slices.BinarySearch(m.years, year); !m.months.has(int(month)) || len(m.years) > 0 && !listed {
		return false
	}
	last := int(NewDate(year, month+1, 0)-d) + day
	if m.eitherOr {
		return m.day(d, day, last) || m.weekday(d, day, last)
	}
	return m.day(d, day, last) && m.weekday(d, day, last)
}

// from skips the years that are not listed, but for their edges, where a moved time may land.
func (m *Matcher) from(d Date) (Date, bool) {
	if len(m.years) == 0 {
		return d, true
	}
	i, _ := slices.BinarySearch(m.years, d.Year()-1)
	if i == len(m.years) {
		return 0, false
	}
	return max(d, NewDate(m.years[i]-1, time.January, 1)), true
}

func (m *Matcher) first(s *Schedule, d Date, after time.Time) (Fire, bool) {
	if !slices.ContainsFunc(s.sources(d), m.matches) {
		return Fire{}, false
	}
	at, _, found := m.clock.first(d, shiftAround(d, s.Zone), after.Unix())
	return Fire{At: time.Unix(at, 0)}, found
}
