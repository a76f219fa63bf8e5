package schedule

import (
	"fmt"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// A Date is a day on a wall calendar, in no zone, counted from 1970-01-01.
type Date int

// NewDate returns a date. Like time.Date, it carries a month or a day that is out of range.
func NewDate(year int, month time.Month, day int) Date {
	return Date(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// DateOf is the date that a clock in t's zone shows at t.
func DateOf(t time.Time) Date { return NewDate(t.Date()) }

// ParseDate reads 2027-03-31.
func ParseDate(text string) (Date, error) {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a date; write one like 2027-03-31", text)
	}
	return DateOf(t), nil
}

func (d Date) String() string { return d.Midnight().Format(time.DateOnly) }

// Midnight is the start of the date in UTC.
func (d Date) Midnight() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

// Year is the date's year.
func (d Date) Year() int { return d.Midnight().Year() }

// Weekday is the date's day of the week.
func (d Date) Weekday() time.Weekday { return d.Midnight().Weekday() }

func (d Date) weekend() bool { return d.Weekday() == time.Saturday || d.Weekday() == time.Sunday }

// MonthBounds returns the first and the last day of d's month.
func (d Date) MonthBounds() (first, last Date) {
	year, month, _ := d.Midnight().Date()
	return NewDate(year, month, 1), NewDate(year, month+1, 0)
}

// A set holds numbers from 0 to 63.
type set uint64

func (s set) has(n int) bool { return s&(1<<n) != 0 }

func setOf(numbers ...int) (s set) {
	for _, n := range numbers {
		s |= 1 << n
	}
	return s
}

func span(from, to int) set { return 1<<(to+1) - 1<<from }
