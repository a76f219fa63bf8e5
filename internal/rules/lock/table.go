package lock

import (
	"cmp"
	"maps"
	"slices"
)

// A Table holds every claim. Its methods cost the same however many wait, short of a deadlock.
type Table struct {
	entries      map[int64]*entry
	places       map[place]map[string]*line
	holders      map[*entry]bool
	unknown      []*entry       // the holders whose locks are not known
	waitingBelow map[int64]int  // for a holder, how many of its descendants are in line
	capacities   map[string]int // of the lock pools
	arrivals     int64
	candidates   []*entry // waiters that may be able to go
	arrived      []*entry // waiters that have not been told where they stand
}

type entry struct {
	Claim
	spots []spot
}

// A spot is an entry's stand in one line.
type spot struct {
	*line
	lock Lock
	// The lock is exclusive, and an ancestor holds a named one here. Those in line may be waiting
	// for that ancestor, so it does not queue behind them.
	widens bool
}

// NewTable rebuilds a table from stored claims.
func NewTable(claims []Claim) *Table {
	t := &Table{
		entries: map[int64]*entry{}, places: map[place]map[string]*line{},
		holders: map[*entry]bool{}, waitingBelow: map[int64]int{},
	}
	t.Restore(nil, claims)
	return t
}

// Claims lists the claims in order of arrival.
func (t *Table) Claims() []Claim {
	claims := make([]Claim, 0, len(t.entries))
	for _, e := range slices.SortedFunc(maps.Values(t.entries), byArrival) {
		claims = append(claims, e.Claim)
	}
	return claims
}

// Put adds a request's claim at the back of its lines, or notes that it was paused or resumed.
func (t *Table) Put(claim Claim) {
	e := t.entries[claim.Request]
	switch {
	case e == nil:
		t.arrivals++
		claim.Arrival = t.arrivals
		claim.Locks = distinct(claim.Locks)
		e = &entry{Claim: claim}
	case e.Unknown: // its record has been repaired
		t.leave(e)
		t.arrivals = max(t.arrivals, claim.Arrival)
		claim.Locks = distinct(claim.Locks)
		e = &entry{Claim: claim}
	case e.Held || e.Paused == claim.Paused:
		return
	default:
		t.leave(e)
		e.Paused = claim.Paused
	}
	t.enter(e)
	t.candidates = append(t.candidates, e)
	t.arrived = append(t.arrived, e)
}

// Remove drops the claim of a request that has ended.
func (t *Table) Remove(request int64) {
	if e := t.entries[request]; e != nil {
		t.leave(e)
	}
}

func (t *Table) enter(e *entry) {
	t.entries[e.Request], e.spots = e, nil
	if e.Unknown {
		t.unknown = append(t.unknown, e)
	}
	if e.Paused && !e.Held {
		return
	}
	for _, lock := range e.Locks {
		for _, p := range t.placesOf(e, lock) {
			l, widens := t.line(p, lock.Name), lock.Name == "" && t.ancestorHoldsIn(p, e)
			e.spots = append(e.spots, spot{l, lock, widens})
			if e.Held {
				l.holders[e] = lock
				continue
			}
			at, _ := slices.BinarySearchFunc(l.waiters, e, byArrival)
			l.waiters = slices.Insert(l.waiters, at, e)
			if widens {
				l.wideners = append(l.wideners, e)
			}
		}
	}
	t.count(e, +1)
}

func (t *Table) leave(e *entry) {
	delete(t.entries, e.Request)
	if e.Unknown {
		t.unknown = slices.DeleteFunc(t.unknown, func(other *entry) bool { return other == e })
		t.candidates = slices.AppendSeq(t.candidates, maps.Values(t.entries))
	}
	if e.Held || !e.Paused {
		t.count(e, -1)
	}
	for _, spot := range e.spots {
		l := spot.line
		delete(l.holders, e)
		if at, found := slices.BinarySearchFunc(l.waiters, e, byArrival); found && at == 0 {
			l.waiters = l.waiters[1:]
		} else if found {
			l.waiters = slices.Delete(l.waiters, at, at+1)
		}
		l.wideners = slices.DeleteFunc(l.wideners, func(other *entry) bool { return other == e })
		for _, other := range t.conflicting(l) {
			t.candidates = append(t.candidates, other.waiters[:min(1, len(other.waiters))]...)
			t.candidates = append(t.candidates, other.wideners...)
		}
		t.tidy(l)
	}
}

// count keeps the tallies that the search for deadlocks uses.
func (t *Table) count(e *entry, change int) {
	if e.Held {
		if change > 0 {
			t.holders[e] = true
		} else {
			delete(t.holders, e)
		}
		return
	}
	for _, ancestor := range e.Above {
		t.waitingBelow[ancestor] += change
		if t.waitingBelow[ancestor] == 0 {
			delete(t.waitingBelow, ancestor)
		}
	}
	if len(e.spots) > 1 {
		for _, spot := range e.spots {
			spot.several += change
		}
	}
}

// distinct keeps the smallest limit and the most units of a lock that is asked for twice, and leaves out
// named locks on a target that is also locked exclusively.
func distinct(locks []Lock) []Lock {
	sorted := slices.Clone(locks)
	slices.SortFunc(sorted, func(a, b Lock) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Limit, b.Limit))
	})
	kept := sorted[:0]
	for _, lock := range sorted {
		last := len(kept) - 1
		if last >= 0 && kept[last].Target == lock.Target && (kept[last].Name == lock.Name || kept[last].Name == "") {
			kept[last].Limit = min(kept[last].Limit, lock.Limit)
			kept[last].Units = max(kept[last].Units, lock.Units)
		} else {
			kept = append(kept, lock)
		}
	}
	return kept
}

func byArrival(a, b *entry) int { return cmp.Compare(a.Arrival, b.Arrival) }
