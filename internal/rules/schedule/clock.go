package schedule

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"
)

// A clock is the times of day at which a rule fires, and how they meet daylight saving.
type clock struct {
	minutes  []int16 // since midnight, sorted; past 24:00 is the next day's clock
	realTime bool    // they cover all 24 hours
}

func newClock(minutes []int16) clock {
	slices.Sort(minutes)
	var hours set
	for _, minute := range minutes {
		hours |= setOf(int(minute) / 60 % 24)
	}
	return clock{minutes: slices.Compact(minutes), realTime: hours == span(0, 23)}
}

// clockOf fires at each of the minutes in each of the hours.
func clockOf(hours, minutes set) clock {
	var times []int16
	for minute := range int16(24 * 60) {
		if hours.has(int(minute/60)) && minutes.has(int(minute%60)) {
			times = append(times, minute)
		}
	}
	return newClock(times)
}

// ParseClock reads a time from 00:00 to 47:59, as minutes since midnight.
func ParseClock(text string) (int, error) {
	parsed, err := ParseDayTime(text)
	if err != nil || parsed.OpenDays > 0 || strings.Count(text, ":") > 1 {
		return 0, fmt.Errorf("%q is not a clock time; write one from 00:00 to 47:59, where 25:00 is 01:00 on the next day", text)
	}
	return int(parsed.Clock / time.Minute), nil
}

// first returns the earliest Unix time later than after at which one of d's times fires, and that time.
func (c clock) first(d Date, s shift, after int64) (at int64, minute int, found bool) {
	search := func(instant func(wall int64) int64, after int64) (int64, int, bool) {
		of := func(i int) int64 { return instant(int64(d)*secondsPerDay + int64(c.minutes[i])*60) }
		i := sort.Search(len(c.minutes), func(i int) bool { return of(i) > after })
		if i == len(c.minutes) {
			return 0, 0, false
		}
		return of(i), int(c.minutes[i]), true
	}
	if !c.realTime {
		return search(s.instant, after)
	}
	// A rule for every hour keeps its pace: it fires by the old offset until the clocks change, and by the new one after.
	at, minute, found = search(func(wall int64) int64 { return wall - s.before }, after)
	if found && at < s.at {
		return at, minute, true
	}
	return search(func(wall int64) int64 { return wall - s.after }, max(after, s.at-1))
}
