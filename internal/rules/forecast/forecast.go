package forecast

import (
	"fmt"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

const (
	// nearDays is how far ahead a date is played from the present, with every date between.
	nearDays = 4
	// earlierDays is how many dates before a distant one are played with it, if their work reaches into it.
	earlierDays = 3
)

// A Forecast is what is expected of one business date.
type Forecast struct {
	*simulation
	// Runs are in the order in which they are due.
	Runs []*Run

	obstacles map[*engine.Node]*Obstacle
	realEnds  []step // the tasks that have really ended, by their ends; nil until needed
	culprits  map[*engine.Node]culprit
}

// ParseDate reads a business date that can be forecast.
func ParseDate(text string) (schedule.Date, error) {
	date, err := schedule.ParseDate(text)
	if year := date.Midnight().Year(); err != nil || year < 1971 || year > 9000 {
		return 0, fmt.Errorf("%.40q is not a date from 1971 to 9000; write one like 2027-03-31", text)
	}
	return date, nil
}

// Play forecasts a date.
func (s *Site) Play(date schedule.Date) (*Forecast, error) {
	first := date
	if s.isNear(date) {
		first = s.firstPendingDate(date)
	}
	for !s.isNear(date) && first > date-earlierDays {
		before, err := s.simulate(first-1, first-1, usual)
		if err != nil {
			return nil, err
		}
		if !s.reachesInto(before, first) {
			break
		}
		first--
	}
	played, err := s.simulate(first, date, usual)
	if err != nil {
		return nil, err
	}
	return played.forecast(), nil
}

// PlayEach forecasts each date of a range on a site that has no present, and no work before the date start.
// A run that is stuck on one date is taken to be cleared before the next. Several ranges can be played at once.
func (s *Site) PlayEach(start, from, to schedule.Date, each func(*Forecast)) error {
	s = s.unshared()
	first := max(start, from-earlierDays)
	for date := first; date <= to; date++ {
		played, err := s.simulate(first, date, usual)
		if err != nil {
			return err
		}
		if date >= from {
			each(played.forecast())
		}
		first = max(first, date+1-earlierDays)
		if !s.reachesInto(played, date+1) {
			first = date + 1
		}
		for _, t := range s.triggers {
			delete(s.firings, firingsKey{t, date - earlierDays})
		}
	}
	return nil
}

// reachesInto reports whether the work of a date, none of it stuck, goes on after the first firing of the next.
func (s *Site) reachesInto(played *simulation, next schedule.Date) bool {
	start := s.firstFiring(next)
	return start != 0 && played.unfinished == 0 && played.world.now > start && len(played.runs) > 0
}

func (s *Site) isNear(date schedule.Date) bool {
	return s.hasPresent() && date <= schedule.DateOf(s.Now.In(s.Zone))+nearDays
}

func (s *simulation) startsFromPresent() bool { return s.isNear(s.date) }

// firstPendingDate is the earliest business date, up to one, that any trigger has still to fire for.
func (s *Site) firstPendingDate(date schedule.Date) schedule.Date {
	today := schedule.DateOf(s.Now.In(s.Zone))
	first := min(date, today-1)
	for _, t := range s.triggers {
		if compiled, sound := s.scheduleOf(t, today); sound && t.BusinessDateOffset < 0 {
			if fire, found := compiled.Next(s.Now.Add(-time.Minute)); found {
				pending, _ := schedule.ParseDate(fire.BusinessDate)
				first = min(first, pending)
			}
		}
	}
	return first
}

// AddLateEnds plays the date again with the luck of each of the latest nights, and gives each unfinished step the end
// that nine of ten such nights beat. A whole night's luck is kept together, since a heavy night is heavy for many steps.
func (f *Forecast) AddLateEnds() error {
	if !f.varies {
		return nil
	}
	// Of n nights, a new one beats the kth latest with a chance of 1 - k/(n+1).
	nights := 29
	for nights > 9 && nights*f.requests > 60_000 {
		nights -= 10
	}
	type runKey struct {
		stored  *engine.Run
		trigger string
		nth     int
	}
	keysOf := func(runs []*run) map[runKey]*run {
		keyed, counts := map[runKey]*run{}, map[string]int{}
		for _, r := range runs {
			key := runKey{stored: r.stored}
			if r.stored == nil && r.date == f.date {
				key.trigger = r.Header.Trigger + " " + r.Header.Runnable.Ref().String()
				counts[key.trigger]++
				key.nth = counts[key.trigger]
			}
			keyed[key] = r
		}
		return keyed
	}
	keys := map[*run]runKey{}
	for key, r := range keysOf(f.runs) {
		keys[r] = key
	}
	ends := map[*Step][]engine.Instant{}
	for night := range nights {
		played, err := f.simulate(f.first, f.date, night)
		if err != nil {
			return err
		}
		runs := keysOf(played.runs)
		for _, listed := range f.Runs {
			key, wasPlayed := keys[listed.run]
			for i := 0; wasPlayed && runs[key] != nil && i < len(listed.Steps); i++ {
				expected := &listed.Steps[i]
				if n := runs[key].sameAs(expected.node); n != nil && n.Ended != 0 && expected.isToEnd() {
					ends[expected] = append(ends[expected], n.Ended)
				}
			}
		}
	}
	for expected, found := range ends {
		slices.Sort(found)
		tenth := max((len(found)+1)/10, 1)
		expected.earlyEnd, expected.LateEnd = found[tenth-1], max(expected.End, found[len(found)-tenth])
	}
	return nil
}

// sameAs finds the request at the place of one in another play of the run. It is mostly made in the same order.
func (r *run) sameAs(n *engine.Node) *engine.Node {
	if n.Seq < r.Len() && r.Nodes()[n.Seq].Path == n.Path {
		return r.Nodes()[n.Seq]
	}
	return r.at(n.Path)
}

// Unmatched lists the names in the site's WhatIf that no task of the date has.
func (f *Forecast) Unmatched() (names []string) {
	names = slices.Clone(f.WhatIf.Fail)
	for name := range f.WhatIf.Durations {
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return f.matched[name] })
}

// Date is the business date.
func (f *Forecast) Date() schedule.Date { return f.date }
