package forecast

import (
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

// A dayKind groups the business dates that are alike: each weekday, and the turns of the month.
type dayKind int

const (
	monthStart dayKind = 7 + iota
	monthEnd
	ordinary // the days of every kind that does not stand out
	dayKinds
)

func kindOf(date schedule.Date, days *schedule.Calendar) dayKind {
	month := date.Midnight().Month()
	switch {
	case days.AddOpenDays(date, 1).Midnight().Month() != month:
		return monthEnd
	case days.AddOpenDays(date, -1).Midnight().Month() != month:
		return monthStart
	}
	return dayKind(date.Midnight().Weekday())
}

// TurnsOfMonths lists the first and the last open days of some months up to a date.
func TurnsOfMonths(date schedule.Date, days *schedule.Calendar, months int) (turns []schedule.Date) {
	year, month, _ := date.Midnight().Date()
	for back := range months {
		first := schedule.NewDate(year, month-time.Month(back), 1)
		turns = append(turns, days.AddOpenDays(first-1, 1), days.AddOpenDays(first, -1))
	}
	return turns
}

// An estimate is how long a step takes on one kind of day.
type estimate struct {
	days *schedule.Calendar
	kind dayKind

	usual time.Duration
	// luck is how each past night compared with what the others of its kind would have led one to expect,
	// newest first. It is 0 for a night without the step.
	luck []float64
}

// on estimates a step for a kind of day.
func (p *pastStep) on(kind dayKind, days *schedule.Calendar) *estimate {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, known := range p.estimates {
		if known.days == days && known.kind == kind {
			return known
		}
	}
	kinds := p.kindsIn(days)
	groups, groupOf := p.group(kinds)
	e := &estimate{days: days, kind: kind, usual: median(groups[groupOf[kind]]), luck: make([]float64, len(p.Millis))}
	for i, millis := range p.Millis {
		took := time.Duration(millis) * time.Millisecond
		if others := medianWithout(groups[groupOf[kinds[i]]], took); millis >= 0 && others > 0 {
			e.luck[i] = float64(max(took, time.Millisecond)) / float64(others)
		}
	}
	p.estimates = append(p.estimates, e)
	return e
}

func (f *pastFlow) kindsIn(days *schedule.Calendar) []dayKind {
	if f.kinds[days] == nil {
		for _, date := range f.dates {
			f.kinds[days] = append(f.kinds[days], kindOf(date, days))
		}
	}
	return f.kinds[days]
}

// group sorts the durations of each kind of day that stands out, and of all the rest as ordinary.
func (p *pastStep) group(kinds []dayKind) (groups [dayKinds][]time.Duration, groupOf [dayKinds]dayKind) {
	var all []time.Duration
	for i, millis := range p.Millis {
		if took := time.Duration(millis) * time.Millisecond; millis >= 0 {
			groups[kinds[i]], all = append(groups[kinds[i]], took), append(all, took)
		}
	}
	slices.Sort(all)
	for kind := range ordinary {
		slices.Sort(groups[kind])
		groupOf[kind] = kind
		if !standsOut(kind, groups[kind], median(all)) {
			groupOf[kind], groups[ordinary] = ordinary, append(groups[ordinary], groups[kind]...)
		}
	}
	if len(groups[ordinary]) == 0 {
		groups[ordinary] = all
	}
	slices.Sort(groups[ordinary])
	return groups, groupOf
}

// standsOut reports whether a kind of day differs by more than chance: each of its days lies on the same side of the
// overall median, and their median by a third. Month ends are rare and often heavier, so one is enough, and any margin.
func standsOut(kind dayKind, sorted []time.Duration, overall time.Duration) bool {
	least := 3
	switch kind {
	case monthEnd:
		least = 1
	case monthStart:
		least = 2
	}
	if len(sorted) < least {
		return false
	}
	own := median(sorted)
	heavier := sorted[0] > overall && (kind == monthEnd || 3*own > 4*overall)
	return heavier || sorted[len(sorted)-1] < overall && 4*own < 3*overall
}

// duration is the step's on a night, given that it has run for some time already. It is less than that only if
// the step has outlasted all its history.
func (e *estimate) duration(night int, elapsed time.Duration) time.Duration {
	if elapsed <= 0 && night == usual {
		return e.usual
	}
	if elapsed <= 0 && night < len(e.luck) && e.luck[night] > 0 {
		return time.Duration(float64(e.usual) * e.luck[night])
	}
	var possible []time.Duration
	for _, luck := range e.luck {
		if length := time.Duration(float64(e.usual) * luck); luck > 0 && length > elapsed {
			possible = append(possible, length)
		}
	}
	switch {
	case len(possible) == 0:
		return e.usual
	case night != usual:
		return possible[night%len(possible)]
	}
	slices.Sort(possible)
	return max(e.usual, median(possible))
}

func median(sorted []time.Duration) time.Duration {
	if len(sorted) == 0 {
		return 0
	}
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// medianWithout is the median of a sorted list that has lost one of its items, or 0 if none is left.
func medianWithout(sorted []time.Duration, item time.Duration) time.Duration {
	if len(sorted) < 2 {
		return 0
	}
	gap, _ := slices.BinarySearch(sorted, item)
	at := func(i int) time.Duration {
		if i >= gap {
			i++
		}
		return sorted[i]
	}
	return (at((len(sorted)-2)/2) + at((len(sorted)-1)/2)) / 2
}
