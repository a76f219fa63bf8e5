// Package schedule computes when triggers fire, and decides what becomes of a late or overlapping firing.
// It does no I/O and reads no clock.
//
// Every rule answers one question: on this open day, what is the first time after this instant?
// A Schedule walks the days and applies the calendar, the window and the business date.
package schedule

import (
	"iter"
	"time"
)

const (
	// searchDays is how far Next looks. The rarest rule, 29 February on one weekday, comes within 40 years.
	searchDays = 100 * 366
	lastYear   = 9999 // of RFC 3339
)

// A Rule is a *Matcher, a *BusinessDays or a Repeat.
type Rule interface {
	// from returns the first date from d on that is worth looking at, if there is one.
	from(d Date) (Date, bool)
	// first returns the first time later than after that belongs to the open day d.
	first(s *Schedule, d Date, after time.Time) (Fire, bool)
}

// A Move says what becomes of a time on a closed day: the direction in which an open day is looked for.
type Move int

// The moves.
const (
	Previous Move = -1
	Drop     Move = 0
	Next     Move = 1
)

// A Schedule is a rule in a zone, on a calendar, within a window. It is safe for concurrent use.
type Schedule struct {
	Rule        Rule // nil for a trigger that fires on events
	Zone        *time.Location
	Calendar    *Calendar // nil: every day is open
	OnClosedDay Move
	Offset      int       // open days added to the business date
	Start, End  time.Time // both included; zero: no bound
}

// A Fire is one time at which a schedule fires.
type Fire struct {
	At           time.Time // in UTC
	BusinessDate string    // 2027-03-31
	// Entries name the days_of_month entries that it serves, such as "2027-03 day -1 at 22:00".
	// An edit of the calendar moves an entry to another date and leaves its name.
	Entries []string
}

// Next returns the first time that is strictly later than after, if there is one.
func (s *Schedule) Next(after time.Time) (Fire, bool) {
	if s.Rule == nil {
		return Fire{}, false
	}
	if after.Before(s.Start) {
		after = s.Start.Add(-1)
	}
	last := NewDate(lastYear, time.December, 29)
	if !s.End.IsZero() {
		last = min(last, DateOf(s.End.In(s.Zone))+1)
	}
	var next Fire
	var day Date
	found := false
	// A day's times reach to 47:59, so they interleave with those of the days beside it.
	d, more := s.Rule.from(DateOf(after.In(s.Zone)) - 2)
	for searched := 0; more && d <= last && searched < searchDays; searched++ {
		if s.Calendar.Open(d) {
			if fire, ok := s.Rule.first(s, d, after); ok && (!found || fire.At.Before(next.At)) {
				next, day, found = fire, d, true
				last = min(last, latestDate(next.At, s.Zone))
			}
		}
		previous := d
		d, more = s.Rule.from(d + 1)
		if d > previous+1 { // the rule has skipped ahead, so the search starts anew
			searched = 0
		}
	}
	if !found || !s.Within(next.At) {
		return Fire{}, false
	}
	next.At, next.BusinessDate = next.At.UTC(), s.Calendar.AddOpenDays(day, s.Offset).String()
	return next, true
}

// After yields the times that are strictly later than after, in order.
func (s *Schedule) After(after time.Time) iter.Seq[Fire] {
	return func(yield func(Fire) bool) {
		for fire, found := s.Next(after); found && yield(fire); {
			fire, found = s.Next(fire.At)
		}
	}
}

// Within reports whether an instant is in the window.
func (s *Schedule) Within(at time.Time) bool {
	return !at.Before(s.Start) && (s.End.IsZero() || !at.After(s.End))
}

// EventDate is the business date of an event that belongs to d. It reports false if d is closed and such days are dropped.
func (s *Schedule) EventDate(d Date) (Date, bool) {
	if !s.Calendar.Open(d) {
		if s.OnClosedDay == Drop {
			return d, false
		}
		d = s.Calendar.AddOpenDays(d, int(s.OnClosedDay))
	}
	return s.Calendar.AddOpenDays(d, s.Offset), true
}

// sources lists the days whose times fire on the open day d: itself, and the closed days that move to it.
func (s *Schedule) sources(d Date) []Date {
	days := []Date{d}
	step := -Date(s.OnClosedDay)
	for day := d + step; step != 0 && len(days) <= maxClosedRun && !s.Calendar.Open(day); day += step {
		days = append(days, day)
	}
	return days
}
