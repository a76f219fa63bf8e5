package forecast

import (
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

// maxFirings is how many of a trigger's times for one date are played: more than one a minute.
const maxFirings = 1500

// A firing is a time at which a run is expected.
type firing struct {
	*trigger
	at                 engine.Instant
	date               schedule.Date
	guessed, truncated bool
	previous           step // the run that it follows
}

type firingsKey struct {
	trigger *trigger
	date    schedule.Date
}

// firingsOn lists a trigger's times for a business date, past ones too. Those of an event are its usual ones, if any.
func (s *Site) firingsOn(t *trigger, date schedule.Date) []firing {
	key := firingsKey{t, date}
	found, known := s.firings[key]
	if known {
		return found
	}
	switch {
	case t.After != nil:
	case t.Timed() && !t.unseen:
		found = s.scheduledOn(t, date)
	default:
		if at, expected := s.History.usualArrival(t.Ref(), t.Name, date, t.days); expected {
			found = []firing{{trigger: t, at: at, date: date, guessed: true}}
		}
	}
	if s.firings == nil {
		s.firings = map[firingsKey][]firing{}
	}
	s.firings[key] = found
	return found
}

func (s *Site) scheduleOf(t *trigger, date schedule.Date) (*schedule.Schedule, bool) {
	anchor := s.Triggers[t.Name].Anchor
	if anchor.IsZero() {
		anchor = date.Midnight().AddDate(0, 0, -1)
	}
	compiled, err := t.Schedule(nil, anchor)
	if err != nil {
		return nil, false
	}
	compiled.Calendar = t.days
	return compiled, true
}

func (s *Site) scheduledOn(t *trigger, date schedule.Date) (found []firing) {
	compiled, sound := s.scheduleOf(t, date)
	if !sound {
		return nil
	}
	day, name := t.days.AddOpenDays(date, -t.BusinessDateOffset), date.String()
	from := schedule.DayTime{}.On(day, nil, compiled.Zone).Add(-time.Nanosecond)
	if until := from.Add(50 * time.Hour); compiled.End.IsZero() || until.Before(compiled.End) {
		compiled.End = until // a day's times reach to 47:59
	}
	others := 0
	for fire := range compiled.After(from) {
		switch {
		case fire.BusinessDate != name:
			others++
		case len(found) == maxFirings:
			found[len(found)-1].truncated = true
			return found
		default:
			found = append(found, firing{trigger: t, at: engine.At(fire.At), date: date})
		}
		if others > maxFirings {
			break
		}
	}
	return found
}

// firstFiring is the earliest time of any trigger for a date, or 0.
func (s *Site) firstFiring(date schedule.Date) (first engine.Instant) {
	for _, t := range s.triggers {
		if firings := s.firingsOn(t, date); len(firings) > 0 && (first == 0 || firings[0].at < first) {
			first = firings[0].at
		}
	}
	return first
}

// nextFiringAfter is the earliest time for a later date. It looks past a weekend, whose runs may be made on Friday.
func (s *simulation) nextFiringAfter(date schedule.Date) engine.Instant {
	const lookAhead = 3
	if s.nextAfter.date != date || s.nextAfter.at == 0 {
		s.nextAfter = firing{date: date, at: engine.At((date + lookAhead).Midnight())}
		for later := date + 1; later <= date+lookAhead; later++ {
			if first := s.firstFiring(later); first != 0 {
				s.nextAfter.at = min(s.nextAfter.at, first)
			}
		}
	}
	return s.nextAfter.at
}

// isToCome reports whether a trigger has yet to deal with one of its times.
func (s *Site) isToCome(f *firing) bool {
	if !s.hasPresent() {
		return true
	}
	if f.guessed { // an event may come late, though not by a whole day
		return f.at.Time().After(s.Now.Add(-24 * time.Hour))
	}
	if next := s.Triggers[f.Name].NextAt; !next.IsZero() {
		return !f.at.Time().Before(next)
	}
	return f.at.Time().After(s.Now)
}

func (s *simulation) openNextDate() {
	s.opened++
	for _, t := range s.triggers {
		firings := s.firingsOn(t, s.opened)
		for i := range firings {
			if f := &firings[i]; s.isToCome(f) && !s.hasRunFor(f) {
				s.expect(f)
			}
		}
	}
}

func (s *simulation) expect(f *firing) {
	if f.date <= s.date {
		s.unfinished++
	}
	s.schedule(&event{at: max(f.at, s.world.now), firing: f}, f.date)
}

// hasRunFor reports whether a time has been fired already. For an event, any run of its date will do.
func (s *simulation) hasRunFor(f *firing) bool {
	if f.guessed {
		return s.hasRun(f.Ref(), f.date)
	}
	return slices.ContainsFunc(s.lineOf(f.Name).stored, func(r *run) bool {
		return r.Header.ScheduledTime == f.at && !r.AwaitsItsTime()
	})
}

// fireFollowers fires the triggers that wait for the end of a run.
func (s *simulation) fireFollowers(r *run) {
	for _, t := range s.followers[r.Header.Runnable.Ref()] {
		if f, fires := s.firingAfter(t, r); fires {
			s.expect(f)
		}
	}
}

func (s *simulation) firingAfter(t *trigger, r *run) (*firing, bool) {
	root := r.Root()
	compiled, sound := s.scheduleOf(t, r.date)
	if !sound || !t.After.FiresOn(root.State) || !compiled.Within(root.Ended.Time()) {
		return nil, false
	}
	date, open := compiled.EventDate(r.date)
	return &firing{trigger: t, at: root.Ended, date: date, guessed: r.guessed, previous: step{r, root}}, open
}
