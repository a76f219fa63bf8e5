package engine

import (
	"time"
)

// One event can give a large run a great deal to do: a list to iterate over, or a cancel. A run that
// is sliced stops once it has changed enough for one commit, and keeps the rest as a backlog for Continue.
//
// The backlog is only in memory. While there is one, the root has MarkUnsettled, so that any other copy
// of the run knows to look at every unfinished request before it takes the mark off.

const (
	// childrenAtOnce is how many children a request starts before those get their turn. Those that
	// the end of a slice catches in between are stored once more, so it is small.
	childrenAtOnce = 16
	// leastChanges is what an event may change even in a full slice, so that a result takes effect at once.
	leastChanges = 8
	// sliceBytes ends a slice whose requests are few but large.
	sliceBytes = 4 << 20
	// takeOverAfter is when another server goes on with a backlog, if the one that has it has not.
	takeOverAfter = 2 * time.Second
)

type slicing struct {
	limit   int // of changed requests; 0 for none
	backlog []*Node
	rescan  bool // a backlog may have been lost, or be another copy's

	copying   []*Node // see copy.go
	beganCopy bool
}

// SliceAt has the run leave work for Continue once so many requests have changed since it was stored.
func (r *Run) SliceAt(requests int) { r.slicing.limit = requests }

// HasBacklog reports whether this copy has work left for Continue.
func (r *Run) HasBacklog() bool { return len(r.slicing.backlog) > 0 || r.slicing.beganCopy }

// Unsettled reports whether any copy may have work left.
func (r *Run) Unsettled() bool {
	return r.HasBacklog() || r.slicing.rescan || len(r.slicing.copying) > 0
}

// OrderIsOnItsWay reports whether a request is still in its queue only because an order has yet to reach it.
func (r *Run) OrderIsOnItsWay(id int64) bool {
	n := r.byID[id]
	return r.Unsettled() && n != nil && n.Queue != "" && r.orderOver(n) != OrderNone
}

// Continue does the next slice of the work that is left.
func (r *Run) Continue() {
	r.tick()
	s := &r.slicing
	s.beganCopy = false
	for done := 0; r.Unsettled() && (done == 0 || !r.sliceIsFull()); done++ {
		switch {
		case len(s.backlog) > 0:
			n := s.backlog[0]
			s.backlog, n.inBacklog = s.backlog[1:], false
			r.revisit(n)
		case len(s.copying) > 0:
			r.copyMore(len(r.nodes) + 1)
		default:
			s.rescan, s.beganCopy = false, false
			r.revisitAll(r.Root())
		}
		r.advanceRevisited()
	}
	r.markIfUnsettled()
}

func (r *Run) sliceIsFull() bool {
	limit := r.slicing.limit
	return limit > 0 && (len(r.Changes.Nodes) >= limit || r.Changes.Bytes >= sliceBytes)
}

// postpone moves the requests that are to be revisited to the backlog.
func (r *Run) postpone() {
	for _, n := range r.todo {
		if !n.inBacklog {
			r.slicing.backlog = append(r.slicing.backlog, n)
		}
		n.todo, n.inBacklog = false, true
	}
	r.todo = nil
}

func (r *Run) markIfUnsettled() {
	root := r.Root()
	if root.Phase == PhaseEnded {
		r.dropBacklog()
		r.slicing.rescan, r.slicing.beganCopy = false, false
	}
	if r.Unsettled() != root.marked(MarkUnsettled) {
		root.edit().Marks ^= MarkUnsettled
	}
}

// dropBacklog forgets the backlog, which a rescan will find again.
func (r *Run) dropBacklog() {
	for _, n := range r.slicing.backlog {
		n.inBacklog = false
	}
	r.slicing.backlog, r.slicing.rescan = nil, r.Unsettled()
}
