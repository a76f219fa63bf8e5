package lock

import (
	"maps"
	"slices"
)

// SetCapacities gives the table the lock pools as they are now, by name. A new capacity holds from the
// next Decide, for those who already wait too. Holders keep what they have.
func (t *Table) SetCapacities(capacities map[string]int) {
	if maps.Equal(t.capacities, capacities) {
		return
	}
	for p, lines := range t.places {
		if p.global == "" || t.capacities[p.global] == capacities[p.global] {
			continue
		}
		if waiters := lines[p.global].waiters; len(waiters) > 0 {
			t.candidates = append(t.candidates, waiters[0])
		}
	}
	t.capacities = capacities
}

// units is how much of its limit a lock takes.
func (l Lock) units() int { return max(l.Units, 1) }

// poolCapacity returns how many units there are to share where a lock is contended for, or 0 if the lock
// is not a pool's. The descendants of a holder share the units that it holds.
func (t *Table) poolCapacity(p place) int {
	capacity := t.capacities[p.global]
	if capacity == 0 || p.within == 0 {
		return capacity
	}
	holder := t.entries[p.within]
	if holder == nil {
		return capacity
	}
	at := slices.IndexFunc(holder.Locks, func(l Lock) bool { return l.Target == "" && l.Name == p.global })
	return holder.Locks[at].units()
}

// oversized returns a lock of which e asks for more units than there are, with that capacity as its limit.
func (t *Table) oversized(e *entry) (Lock, bool) {
	for _, spot := range e.spots {
		lock := spot.lock
		if capacity := t.poolCapacity(spot.place); capacity > 0 {
			lock.Limit = capacity
		}
		if lock.Units > lock.Limit {
			return lock, true
		}
	}
	return Lock{}, false
}
