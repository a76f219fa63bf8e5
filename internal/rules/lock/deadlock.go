package lock

import (
	"maps"
	"slices"
)

// breakDeadlocks drops the newest waiter of each cycle that e's wait has closed.
func (t *Table) breakDeadlocks(e *entry) []Verdict {
	var verdicts []Verdict
	for t.waiting(e) && !e.Paused {
		cycle := t.cycleThrough(e)
		if cycle == nil {
			break
		}
		victim := slices.MaxFunc(cycle, byArrival)
		lock, _ := t.obstacle(victim)
		t.leave(victim)
		verdicts = append(verdicts, Verdict{
			Request: victim.Request, Run: victim.Run, Outcome: Deadlocked, Lock: lock, Rivals: runsOf(cycle),
		})
		verdicts = append(verdicts, t.grant()...)
	}
	return verdicts
}

// cycleThrough returns waiters that can never go because they wait for each other, or nil.
func (t *Table) cycleThrough(e *entry) []*entry {
	if !t.mayBeStuck(e) {
		return nil
	}
	// Play the table to its end: a holder lets go once none of its descendants waits.
	future := NewTable(slices.DeleteFunc(t.Claims(), func(c Claim) bool { return c.Unknown }))
	future.capacities = t.capacities
	for future.releaseUnblocked() {
		future.grant()
	}
	at := future.entries[e.Request]
	if at == nil {
		return nil
	}
	// All that is left is stuck, so following those in the way must come round.
	var path []*entry
	for seen := map[*entry]int{}; ; at = future.blocker(at) {
		if start, again := seen[at]; again {
			return path[start:]
		}
		seen[at] = len(path)
		path = append(path, t.entries[at.Request])
	}
}

// mayBeStuck is a quick test. Every cycle passes through a holder with a descendant that waits,
// so e is in none unless such a holder, or a waiter for more than one lock, is in its way.
func (t *Table) mayBeStuck(e *entry) bool {
	if len(t.waitingBelow) == 0 {
		return false
	}
	for _, own := range e.spots {
		for _, l := range t.conflicting(own.line) {
			if l != own.line && len(l.waiters) > 0 || l.several > 0 {
				return true
			}
			for holder := range l.holders {
				if t.waitingBelow[holder.Request] > 0 && !e.descendsFrom(holder.Request) {
					return true
				}
			}
		}
	}
	return false
}

func (t *Table) releaseUnblocked() (released bool) {
	for e := range t.holders {
		if t.waitingBelow[e.Request] == 0 {
			t.leave(e)
			released = true
		}
	}
	return released
}

// blocker returns the waiter that a stuck waiter is stuck on.
func (t *Table) blocker(e *entry) *entry {
	_, rivals := t.obstacle(e)
	rival := slices.MinFunc(rivals, byArrival)
	if !rival.Held {
		return rival
	}
	below := slices.DeleteFunc(slices.Collect(maps.Values(t.entries)), func(other *entry) bool {
		return other.Held || other.Paused || !other.descendsFrom(rival.Request)
	})
	return slices.MinFunc(below, byArrival)
}
