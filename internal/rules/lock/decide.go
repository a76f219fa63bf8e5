package lock

import "slices"

// Decide grants what can be granted since the last call, and tells new waiters where they stand.
// A claim that is refused, deadlocked or oversized leaves the table.
func (t *Table) Decide() []Verdict {
	verdicts := t.grant()
	arrived := t.arrived
	t.arrived = nil
	for _, e := range arrived {
		if !t.waiting(e) {
			continue
		}
		verdict := Verdict{Request: e.Request, Run: e.Run, Arrival: e.Arrival, Lock: e.Locks[0]}
		if !e.Paused {
			var rivals []*entry
			verdict.Lock, rivals = t.obstacle(e)
			if e.NoWait {
				verdict.Outcome, verdict.Rivals = Refused, runsOf(rivals)
				t.leave(e)
			}
		}
		verdicts = append(verdicts, verdict)
		verdicts = append(verdicts, t.breakDeadlocks(e)...)
		verdicts = append(verdicts, t.grant()...)
	}
	return verdicts
}

// Obstacle returns a lock that a request waits for, and the runs that hold it or are ahead.
func (t *Table) Obstacle(request int64) (Lock, []int64) {
	e := t.entries[request]
	if e == nil || e.Held || e.Paused {
		return Lock{}, nil
	}
	lock, rivals := t.obstacle(e)
	return lock, runsOf(rivals)
}

func (t *Table) waiting(e *entry) bool { return t.entries[e.Request] == e && !e.Held }

func (t *Table) grant() []Verdict {
	var verdicts []Verdict
	for len(t.candidates) > 0 {
		candidates := t.candidates
		t.candidates = nil
		slices.SortFunc(candidates, byArrival)
		for _, e := range slices.Compact(candidates) {
			if !t.waiting(e) || e.Paused {
				continue
			}
			if lock, tooLarge := t.oversized(e); tooLarge {
				t.leave(e)
				verdict := Verdict{Request: e.Request, Run: e.Run, Outcome: Oversized, Arrival: e.Arrival, Lock: lock}
				verdicts = append(verdicts, verdict)
			} else if _, rivals := t.obstacle(e); rivals == nil {
				t.leave(e)
				e.Held = true
				t.enter(e)
				verdicts = append(verdicts, Verdict{Request: e.Request, Run: e.Run, Outcome: Granted, Arrival: e.Arrival})
			}
		}
	}
	return verdicts
}

// obstacle returns a lock that e cannot have yet and who is in the way, or nil if it can have all.
func (t *Table) obstacle(e *entry) (Lock, []*entry) {
	if len(t.unknown) > 0 {
		return e.Locks[0], t.unknown
	}
	for _, spot := range e.spots {
		var holders, ahead []*entry
		lock := spot.lock
		limit, taken := lock.Limit, 0
		for _, l := range t.conflicting(spot.line) {
			for holder, held := range l.holders {
				if !e.descendsFrom(holder.Request) {
					holders, limit, taken = append(holders, holder), min(limit, held.Limit), taken+held.units()
				}
			}
			if len(l.waiters) > 0 && l.waiters[0].Arrival < e.Arrival && !spot.widens {
				ahead = append(ahead, l.waiters[0])
			}
		}
		if capacity := t.poolCapacity(spot.place); capacity > 0 {
			limit = capacity
		}
		if len(holders) > 0 && taken+lock.units() > limit {
			return lock, holders
		}
		if len(ahead) > 0 {
			return lock, ahead
		}
	}
	return Lock{}, nil
}

func runsOf(entries []*entry) []int64 {
	runs := make([]int64, len(entries))
	for i, e := range entries {
		runs[i] = e.Run
	}
	slices.Sort(runs)
	return slices.Compact(runs)
}
