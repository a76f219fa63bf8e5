package schedule

import (
	"fmt"
	"slices"
	"time"
)

// maxClosedRun is the most closed days in a row that a time or a business date is moved across.
const maxClosedRun = 366

// A Calendar says which days are open. On a nil one, all are.
type Calendar struct {
	Weekdays []time.Weekday // the open ones
	Holidays *Holidays      // may be nil
	Closed   Days
	Opened   Days // they win over all the rest
}

// Open reports whether d is an open day.
func (c *Calendar) Open(d Date) bool {
	if c == nil || c.Opened.has(d) {
		return true
	}
	return slices.Contains(c.Weekdays, d.Weekday()) && !c.Closed.has(d) && !c.Holidays.has(d)
}

// AddOpenDays returns the nth open day after d, or before it if n is negative.
func (c *Calendar) AddOpenDays(d Date, n int) Date {
	step := 1
	if n < 0 {
		step = -1
	}
	for closed := 0; n != 0 && closed <= maxClosedRun; closed++ {
		d += Date(step)
		if c.Open(d) {
			n, closed = n-step, -1
		}
	}
	return d
}

// placeInMonth says which of its month's open days an open day is: from the start, and from the end, where -1 is the last.
func (c *Calendar) placeInMonth(d Date) (fromStart, fromEnd int) {
	first, last := d.MonthBounds()
	return c.countOpen(first, d), -c.countOpen(d, last)
}

func (c *Calendar) countOpen(first, last Date) (count int) {
	for d := first; d <= last; d++ {
		if c.Open(d) {
			count++
		}
	}
	return count
}

// Days is a set of dates, and of days that come every year.
type Days struct {
	members map[civilDay]struct{}
}

type civilDay struct {
	year  int // 0: every year
	month time.Month
	day   int
}

// Add takes 2027-03-01, or 12-31 for that day of every year.
func (s *Days) Add(text string) error {
	layout := time.DateOnly
	if len(text) == len("12-31") {
		layout = "01-02" // in the year 0, a leap year
	}
	t, err := time.Parse(layout, text)
	if err != nil {
		return fmt.Errorf("%q is not a date; write one like 2027-03-01, or 12-31 for every year", text)
	}
	if s.members == nil {
		s.members = map[civilDay]struct{}{}
	}
	s.members[civilDay{t.Year(), t.Month(), t.Day()}] = struct{}{}
	return nil
}

func (s *Days) has(d Date) bool {
	if len(s.members) == 0 {
		return false
	}
	year, month, day := d.Midnight().Date()
	_, once := s.members[civilDay{year, month, day}]
	_, yearly := s.members[civilDay{0, month, day}]
	return once || yearly
}
