package model

import (
	"fmt"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

// A Set holds numbers from -31 to 31: weekdays, months or days of the month.
type Set uint64

const setLimit = 31

// EveryWeekday holds Sunday, which is 0, to Saturday.
var EveryWeekday = Range(0, 6)

// SetOf returns a set of numbers. Those out of its range are left out.
func SetOf(numbers ...int) (s Set) {
	for _, n := range numbers {
		if -setLimit <= n && n <= setLimit {
			s |= 1 << (n + setLimit)
		}
	}
	return s
}

// Range returns the numbers from one to another.
func Range(from, to int) (s Set) {
	for n := max(from, -setLimit); n <= min(to, setLimit); n++ {
		s |= SetOf(n)
	}
	return s
}

// Has reports whether a number is in the set.
func (s Set) Has(n int) bool { return s&SetOf(n) != 0 }

// Numbers lists the set in order.
func (s Set) Numbers() (numbers []int) {
	for n := -setLimit; n <= setLimit; n++ {
		if s.Has(n) {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// A Rule matches the dates for which all its parts hold. An empty part holds for any date.
type Rule struct {
	Weekdays, Months Set
	MonthDays        Set // -1 is the last
	Nth              Set // the nth open days of the month in CountedIn; -1 is the last
	CountedIn        *Calendar
	In               *Calendar // the date is open in this one
}

// Weekday is a date's day of the week, from 0 for Sunday.
func Weekday(d schedule.Date) int { return int(d.Weekday()) }

// Has reports whether the rule matches a date.
func (r Rule) Has(d schedule.Date) bool {
	if r.Weekdays != 0 && !r.Weekdays.Has(Weekday(d)) || r.Months != 0 && !r.Months.Has(int(d.Midnight().Month())) {
		return false
	}
	if r.MonthDays|r.Nth == 0 {
		return r.In.Open(d)
	}
	first, last := d.MonthBounds()
	if r.MonthDays != 0 && !r.MonthDays.Has(int(d-first)+1) && !r.MonthDays.Has(int(d-last)-1) {
		return false
	}
	if r.Nth == 0 {
		return r.In.Open(d)
	}
	return r.In.Open(d) && r.CountedIn.Open(d) && (r.Nth.Has(r.CountedIn.Count(first, d)) || r.Nth.Has(-r.CountedIn.Count(d, last)))
}

// Weekly reports whether the rule goes only by weekdays and by dates that are listed, as a calendar does.
func (r Rule) Weekly() bool { return r.Months|r.MonthDays|r.Nth == 0 && !r.In.Computed() }

// covers reports whether the rule matches all that another does, whatever their calendars hold.
func (r Rule) covers(other Rule) bool {
	within := func(outer, inner Set) bool { return outer == 0 || inner != 0 && inner&^outer == 0 }
	return within(r.Weekdays, other.Weekdays) && within(r.Months, other.Months) && within(r.MonthDays, other.MonthDays) &&
		within(r.Nth, other.Nth) && (r.Nth == 0 || r.CountedIn == other.CountedIn) &&
		(r.In == nil || r.In == other.In || r.In == other.CountedIn)
}

// Days are a set of dates: those that match one of On, or any if it is empty, and none of Except.
// So the zero value is every day.
type Days struct{ On, Except []Rule }

// NoDays matches no date.
var NoDays = Days{Except: []Rule{{}}}

// DaysOf returns the dates that a rule matches.
func DaysOf(r Rule) Days {
	if r.Weekdays == EveryWeekday {
		r.Weekdays = 0
	}
	if r.Months == Range(int(time.January), int(time.December)) {
		r.Months = 0
	}
	if r == (Rule{}) {
		return Days{}
	}
	return Days{On: []Rule{r}}
}

// NthOpenDays returns the nth open days of each month, for each n in a set. -1 is the last.
func NthOpenDays(nth Set, calendar *Calendar) Days {
	if calendar == nil {
		return DaysOf(Rule{MonthDays: nth})
	}
	return DaysOf(Rule{Nth: nth, CountedIn: calendar})
}

// NthWeek returns the days of a month among which is each weekday's nth; -1 is the last. For 0 it returns none.
func NthWeek(n int) Set {
	switch {
	case n > 0:
		return Range(7*n-6, 7*n)
	case n < 0:
		return Range(7*n, 7*n+6)
	}
	return 0
}

// MonthNames are in the capitals that the schedulers write, from January.
var MonthNames = []string{"JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"}

// Has reports whether a date is one of the days.
func (d Days) Has(date schedule.Date) bool {
	matches := func(r Rule) bool { return r.Has(date) }
	return slices.ContainsFunc(d.Rules(), matches) && !slices.ContainsFunc(d.Except, matches)
}

// Rules is On, with a rule for every day in place of none.
func (d Days) Rules() []Rule {
	if len(d.On) == 0 {
		return []Rule{{}}
	}
	return d.On
}

// None reports whether the days are NoDays.
func (d Days) None() bool { return slices.Contains(d.Except, Rule{}) }

// Weekly reports whether one calendar can hold the days for good.
func (d Days) Weekly() bool {
	return !slices.ContainsFunc(slices.Concat(d.On, d.Except), func(r Rule) bool { return !r.Weekly() })
}

// Covers reports whether the rules alone show that the days include all of some others.
func (d Days) Covers(other Days) bool {
	return other.None() || eachCovered(other.Rules(), d.Rules()) && eachCovered(d.Except, other.Except)
}

func eachCovered(rules, by []Rule) bool {
	for _, rule := range rules {
		if !slices.ContainsFunc(by, func(outer Rule) bool { return outer.covers(rule) }) {
			return false
		}
	}
	return true
}

// Within returns the days without the parts that hold on all of some others, for use only on those.
func (d Days) Within(outer Days) Days {
	if d.Covers(outer) {
		return Days{}
	}
	exceptedAlready := func(r Rule) bool { return eachCovered([]Rule{r}, outer.Except) }
	short := Days{Except: slices.DeleteFunc(slices.Clone(d.Except), exceptedAlready)}
	for _, r := range d.On {
		if eachCovered(outer.Rules(), []Rule{{Weekdays: r.Weekdays}}) {
			r.Weekdays = 0
		}
		if eachCovered(outer.Rules(), []Rule{{In: r.In}}) {
			r.In = nil
		}
		if r == (Rule{}) {
			return Days{Except: short.Except}
		}
		short.On = append(short.On, r)
	}
	return short
}

// Key is the same for days that have the same rules. It differs from one run of the program to the next.
func (d Days) Key() string {
	var key []byte
	for _, rules := range [][]Rule{d.On, d.Except} {
		for _, r := range rules {
			key = fmt.Appendf(key, "%x,%x,%x,%x,%p,%p;", r.Weekdays, r.Months, r.MonthDays, r.Nth, r.CountedIn, r.In)
		}
		key = append(key, '-')
	}
	return string(key)
}
