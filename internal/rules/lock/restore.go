package lock

import (
	"cmp"
	"slices"
)

// Restore replaces the claims of some requests with those that are stored for them, which may be none.
// It leaves nothing to decide: whoever stored them had decided it all.
func (t *Table) Restore(requests []int64, claims []Claim) {
	for _, request := range requests {
		t.Remove(request)
	}
	// Ancestors arrived before their descendants, so they are in place when those look for them.
	slices.SortFunc(claims, func(a, b Claim) int { return cmp.Compare(a.Arrival, b.Arrival) })
	for _, claim := range claims {
		t.arrivals = max(t.arrivals, claim.Arrival)
		claim.Locks = distinct(claim.Locks)
		t.enter(&entry{Claim: claim})
	}
	t.candidates, t.arrived = nil, nil
}
