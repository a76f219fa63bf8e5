package spec

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Duration is a Go duration with d for days, kept as it was written.
type Duration string

// Parse returns the length of time, and 0 for the empty string.
func (d Duration) Parse() (time.Duration, error) {
	if d == "" {
		return 0, nil
	}
	invalid := func() (time.Duration, error) {
		return 0, fmt.Errorf("%q is not a duration; write one like 90s, 15m, 1h30m or 2d", string(d))
	}
	var total float64
	rest := string(d)
	if days, after, found := strings.Cut(rest, "d"); found {
		count, err := strconv.ParseFloat(days, 64)
		if err != nil || strings.Trim(days, "0123456789.") != "" {
			return invalid()
		}
		total, rest = count*float64(24*time.Hour), after
	}
	var clock time.Duration
	if rest != "" {
		var err error
		clock, err = time.ParseDuration(rest)
		if err != nil || clock < 0 {
			return invalid()
		}
	}
	if total+float64(clock) >= math.MaxInt64 {
		return invalid()
	}
	return time.Duration(total) + clock, nil
}

// Or returns the length of a validated duration, or fallback if none was given.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == "" {
		return fallback
	}
	length, _ := d.Parse()
	return length
}

// An Instant is a time in RFC 3339, kept as it was written.
type Instant string

// Parse returns the time, and the zero time for the empty string.
func (i Instant) Parse() (time.Time, error) {
	if i == "" {
		return time.Time{}, nil
	}
	t, err := time.Parse(time.RFC3339, string(i))
	if err != nil {
		return t, fmt.Errorf("%q is not an RFC 3339 time; write one like 2027-03-31T22:00:00+09:00", string(i))
	}
	if year := t.UTC().Year(); year < 1 || year > 9999 { // JSON has no such time, so no reply could show it
		return t, fmt.Errorf("%q is in the year %d in UTC; it must be from 1 to 9999", string(i), year)
	}
	return t, nil
}
