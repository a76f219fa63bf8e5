package review

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

const (
	maxCompared = 600_000 // times of one schedule: once a minute, over the default horizon
	maxListed   = 100
	maxMove     = 31 * 24 * time.Hour
)

// FireChanges are the differences between two schedules. The lists hold the first of each count.
type FireChanges struct {
	LostCount   int       `json:"lost_count"`
	GainedCount int       `json:"gained_count"`
	MovedCount  int       `json:"moved_count"`
	Lost        []Fire    `json:"lost,omitempty"`
	Gained      []Fire    `json:"gained,omitempty"`
	Moved       []Move    `json:"moved,omitempty"`
	Until       time.Time `json:"until,omitzero"` // set if the comparison stops short of the horizon
}

// A Fire is a time at which a trigger fires.
type Fire struct {
	At           time.Time `json:"at"`
	BusinessDate string    `json:"business_date"`
}

// A Move is a firing that comes at another time, or for another business date.
type Move struct {
	From Fire `json:"from"`
	To   Fire `json:"to"`
}

// An oddFire is one that only one of two schedules has.
type oddFire struct {
	Fire
	gained  bool
	stretch int // how many fires that both have come before it
	partner *oddFire
}

func compareFires(before, after *schedule.Schedule, from, until time.Time) FireChanges {
	var changes FireChanges
	old, oldEnd := firesOf(before, from, until)
	now, nowEnd := firesOf(after, from, oldEnd)
	if nowEnd.Before(until) {
		changes.Until = nowEnd
		old = slices.DeleteFunc(old, func(f Fire) bool { return f.At.After(nowEnd) })
	}
	odd := oddFires(old, now)
	if len(old) > 0 && len(now) > 0 {
		pairBy(odd, func(f *oddFire) time.Time { return f.At })
		pairBy(odd, func(f *oddFire) string { return f.BusinessDate })
		pairNeighbours(odd)
	}
	for _, f := range odd {
		switch {
		case f.partner == nil && f.gained:
			note(&changes.Gained, &changes.GainedCount, f.Fire)
		case f.partner == nil:
			note(&changes.Lost, &changes.LostCount, f.Fire)
		case !f.gained:
			note(&changes.Moved, &changes.MovedCount, Move{f.Fire, f.partner.Fire})
		}
	}
	return changes
}

func note[T any](list *[]T, count *int, item T) {
	*count++
	if *count <= maxListed {
		*list = append(*list, item)
	}
}

// firesOf lists the times of a schedule, which may be nil, and says up to when the list is whole.
func firesOf(s *schedule.Schedule, from, until time.Time) (fires []Fire, end time.Time) {
	if s == nil {
		return nil, until
	}
	for fire := range s.After(from) {
		if fire.At.After(until) {
			break
		}
		if len(fires) == maxCompared {
			return fires, fires[len(fires)-1].At
		}
		fires = append(fires, Fire{fire.At, fire.BusinessDate})
	}
	return fires, until
}

// oddFires merges two lists of times, without those that are in both.
func oddFires(old, now []Fire) (odd []*oddFire) {
	for stretch := 0; len(old)+len(now) > 0; {
		order := cmp.Compare(len(now), len(old)) // right if either has run out
		if len(old) > 0 && len(now) > 0 {
			order = cmp.Or(old[0].At.Compare(now[0].At), cmp.Compare(old[0].BusinessDate, now[0].BusinessDate))
		}
		switch {
		case order < 0:
			odd, old = append(odd, &oddFire{Fire: old[0], stretch: stretch}), old[1:]
		case order > 0:
			odd, now = append(odd, &oddFire{Fire: now[0], gained: true, stretch: stretch}), now[1:]
		default:
			old, now, stretch = old[1:], now[1:], stretch+1
		}
	}
	return odd
}

// pairBy pairs, in order, the lost and the gained fires that share a key, where they are as many.
func pairBy[K comparable](odd []*oddFire, key func(*oddFire) K) {
	lost, gained := map[K][]*oddFire{}, map[K][]*oddFire{}
	for _, f := range odd {
		if f.partner == nil && f.gained {
			gained[key(f)] = append(gained[key(f)], f)
		} else if f.partner == nil {
			lost[key(f)] = append(lost[key(f)], f)
		}
	}
	for k, fires := range lost {
		if len(fires) == len(gained[k]) {
			for i, f := range fires {
				f.partner, gained[k][i].partner = gained[k][i], f
			}
		}
	}
}

// pairNeighbours pairs a lost and a gained fire that are each other's nearest, with no firing
// between them, as when a closed day moves a run to the day before.
func pairNeighbours(odd []*oddFire) {
	gaps := make([]time.Duration, len(odd)+1) // gaps[i] lies before odd[i]
	for i := range gaps {
		gaps[i] = math.MaxInt64
		if i == 0 || i == len(odd) {
			continue
		}
		if a, b := odd[i-1], odd[i]; a.gained != b.gained && a.stretch == b.stretch && a.partner == nil && b.partner == nil {
			gaps[i] = b.At.Sub(a.At)
		}
	}
	for i := 1; i < len(odd); i++ {
		if a, b := odd[i-1], odd[i]; a.partner == nil && gaps[i] <= min(maxMove, gaps[i+1]) {
			a.partner, b.partner = b, a
		}
	}
}
