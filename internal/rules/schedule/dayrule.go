package schedule

import (
	"slices"
	"time"
)

// A DayRule matches the dates for which all its parts hold. An empty part holds for any date.
type DayRule struct {
	Weekdays     []time.Weekday
	Months       []int
	Days         []int     // of the month; -1 is the last
	BusinessDays []int     // the nth open days of the month; -1 is the last
	OpenIn       *Calendar // the date is open in this one
}

// Matches reports whether the rule holds for a date. BusinessDays are counted in calendar.
func (r DayRule) Matches(d Date, calendar *Calendar) bool {
	if !r.matchesDayAndMonth(d) || !allows(r.Weekdays, d.Weekday()) || !r.OpenIn.Open(d) {
		return false
	}
	if len(r.BusinessDays) == 0 {
		return true
	}
	fromStart, fromEnd := calendar.placeInMonth(d)
	return calendar.Open(d) && allows(r.BusinessDays, fromStart, fromEnd)
}

func (r DayRule) matchesDayAndMonth(d Date) bool {
	first, last := d.MonthBounds()
	return allows(r.Months, int(d.Midnight().Month())) && allows(r.Days, int(d-first)+1, int(d-last)-1)
}

// allows reports whether a list has one of the values. An empty list allows any.
func allows[T comparable](list []T, values ...T) bool {
	return len(list) == 0 || slices.ContainsFunc(values, func(value T) bool { return slices.Contains(list, value) })
}

// Possible reports whether there could be a calendar in which the rule matches some date.
// Weekdays do not matter, since each day of the year falls on each of them in time.
func (r DayRule) Possible() bool {
	// A leap year, and the next year's February.
	for d := NewDate(2000, time.January, 1); d < NewDate(2001, time.March, 1); d++ {
		first, last := d.MonthBounds()
		couldBe := func(nth int) bool { return nth <= int(d-first)+1 && -nth <= int(last-d)+1 }
		if r.matchesDayAndMonth(d) && (len(r.BusinessDays) == 0 || slices.ContainsFunc(r.BusinessDays, couldBe)) {
			return true
		}
	}
	return false
}

// EverMatches reports whether the rule matches a date of this century. It does not look from today,
// so that a definition which was valid stays so.
func (r DayRule) EverMatches(calendar *Calendar) bool {
	for month := NewDate(2000, time.January, 1); month.Year() < 2100; {
		first, last := month.MonthBounds()
		open, seen := calendar.countOpen(first, last), 0
		for d := first; d <= last; d++ {
			if calendar.Open(d) {
				seen++
			}
			// Counting as it goes spares Matches a count of the month for every date.
			if allows(r.BusinessDays, seen, seen-open-1) && r.Matches(d, calendar) {
				return true
			}
		}
		month = last + 1
	}
	return false
}

// DayRules say on which business dates a step runs.
type DayRules struct{ RunOn, SkipOn []DayRule }

// Runs reports whether one of RunOn matches a date, or there is none, and none of SkipOn does.
func (r DayRules) Runs(d Date, calendar *Calendar) bool {
	matches := func(rule DayRule) bool { return rule.Matches(d, calendar) }
	return (len(r.RunOn) == 0 || slices.ContainsFunc(r.RunOn, matches)) && !slices.ContainsFunc(r.SkipOn, matches)
}
