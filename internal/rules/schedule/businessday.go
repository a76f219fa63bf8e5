package schedule

import (
	"fmt"
	"time"
)

// BusinessDays is a rule that fires on open days.
type BusinessDays struct {
	clock       clock
	daysOfMonth []int
}

// NewBusinessDays fires at the times, in minutes since midnight, on the nth open days of each month.
// -1 is the last; with none it fires on every open day.
func NewBusinessDays(times, daysOfMonth []int) *BusinessDays {
	minutes := make([]int16, len(times))
	for i, time := range times {
		minutes[i] = int16(time)
	}
	return &BusinessDays{clock: newClock(minutes), daysOfMonth: daysOfMonth}
}

func (*BusinessDays) from(d Date) (Date, bool) { return d, true }

func (b *BusinessDays) first(s *Schedule, d Date, after time.Time) (Fire, bool) {
	at, minute, found := b.clock.first(d, shiftAround(d, s.Zone), after.Unix())
	fire := Fire{At: time.Unix(at, 0)}
	if !found || len(b.daysOfMonth) == 0 {
		return fire, found
	}
	fromStart, fromEnd := s.Calendar.placeInMonth(d)
	for _, nth := range b.daysOfMonth {
		if nth == fromStart || nth == fromEnd {
			fire.Entries = append(fire.Entries, fmt.Sprintf("%.7s day %d at %02d:%02d", d.String(), nth, minute/60, minute%60))
		}
	}
	return fire, len(fire.Entries) > 0
}
