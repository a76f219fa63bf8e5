package freeze

import (
	"sync/atomic"
	"time"
)

// A Set is the freezes and the windows of a site, with those that have lately ended. It never changes, and is
// safe for concurrent use. A nil one is empty.
type Set struct {
	freezes []Freeze
	windows []Window
	latest  atomic.Pointer[moment] // since every task asks, and the answer seldom changes
}

// A moment is the freezes that hold throughout a span.
type moment struct {
	Span
	active []*Freeze
}

// NewSet makes a set.
func NewSet(freezes []Freeze, windows []Window) *Set {
	if len(freezes)+len(windows) == 0 {
		return nil
	}
	return &Set{freezes: freezes, windows: windows}
}

// Clone returns a set for a user with another clock, so that the two do not displace each other's latest answer.
func (s *Set) Clone() *Set {
	if s == nil {
		return nil
	}
	return NewSet(s.freezes, s.windows)
}

// Active lists the freezes that hold at an instant, open windows among them.
func (s *Set) Active(now time.Time) []*Freeze {
	if s == nil {
		return nil
	}
	return s.momentAt(now).active
}

func (s *Set) momentAt(now time.Time) *moment {
	if m := s.latest.Load(); m != nil && m.Has(now) {
		return m
	}
	m := &moment{Span: Span{From: now}}
	for i := range s.freezes {
		// A freeze holds as soon as it is known, also where the clock is behind that of the server which stored it.
		if f := &s.freezes[i]; f.Until.IsZero() || now.Before(f.Until) {
			m.active, m.Until = append(m.active, f), earlier(m.Until, f.Until)
		}
	}
	for i := range s.windows {
		open, next := s.windows[i].at(now)
		m.Until = earlier(m.Until, next)
		if open != nil {
			m.active, m.Until = append(m.active, open), earlier(m.Until, open.Until)
		}
	}
	s.latest.Store(m)
	return m
}

// Holding returns a freeze that keeps some work from starting at an instant, or nil.
func (s *Set) Holding(work Work, now time.Time) *Freeze {
	for _, f := range s.Active(now) {
		if f.Selects(work) {
			return f
		}
	}
	return nil
}

// During lists the parts of a span, which has an end, in which a freeze held. Each has its own part as its span.
func (s *Set) During(span Span) []Freeze {
	if s == nil {
		return nil
	}
	var held []Freeze
	for _, f := range s.freezes {
		if part, found := f.within(span); found {
			f.Span = part
			held = append(held, f)
		}
	}
	for i := range s.windows {
		f := s.windows[i].freeze
		for opening := range s.windows[i].openings(span.From) {
			part, found := opening.within(span)
			if !found {
				break
			}
			f.Span = part
			held = append(held, f)
		}
	}
	return held
}

// Frozen lists the parts of a span, which has an end, in which some freezes were on some work.
func Frozen(freezes []Freeze, work Work, span Span) []Span {
	var frozen []Span
	for i := range freezes {
		if part, found := freezes[i].within(span); found && freezes[i].Selects(work) {
			frozen = append(frozen, part)
		}
	}
	return frozen
}

// LastRestore returns the latest freeze that followed a restore of the database, or nil. It may have been thawed.
func (s *Set) LastRestore() *Freeze {
	var last *Freeze
	for i := 0; s != nil && i < len(s.freezes); i++ {
		if f := &s.freezes[i]; f.Restore && (last == nil || f.From.After(last.From)) {
			last = f
		}
	}
	return last
}
