// Package queue decides when the runs of one trigger may overlap: what a new firing does beside the unfinished
// ones, and when a queued one may start. The dispatcher and the forecast both go by it. It does no I/O.
package queue

import (
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Waiting run has been made, and its trigger has yet to let it start.
type Waiting struct {
	ID           int64
	BusinessDate string
	Backfill     bool
	Again        bool // it is a restart, a resubmit or a rerun
	Replaces     bool // it starts once the runs that it has cancelled have ended
}

// An Active run has been let start, and is unfinished.
type Active struct {
	ID             int64
	Backfill       bool
	HeldForFailure bool           // under after_failure = hold
	EarlierNeeds   []need.Subject // what it waits for of business dates before its own
}

// Blocks reports whether an active run keeps a waiting one from starting. work is all that the trigger's runs run.
//
// It does not if each would wait for the other for ever. That is so if it is held for a failure that the waiting
// run may mend, or if it needs the waiting run's work, or that of a later date which follows on it.
func (a Active) Blocks(w Waiting, work []spec.Ref) bool {
	needsIt := func(n need.Subject) bool { return w.BusinessDate <= n.BusinessDate && slices.Contains(work, n.Ref) }
	mendsIt := w.Again && a.HeldForFailure
	return !mendsIt && !slices.ContainsFunc(a.EarlierNeeds, needsIt)
}

// A Summary is what a new firing has to know of its trigger's unfinished runs.
type Summary struct {
	Busy   bool
	Active int64 // one of the active runs, if any
	Queued int64 // one of the waiting runs that an ordinary firing made, if any

	irreplaceable bool // a later firing would not do the work of one of them
}

// AddActive counts a run that has been let start.
func (s *Summary) AddActive(a Active) {
	s.Busy, s.Active = true, a.ID
	s.irreplaceable = s.irreplaceable || a.Backfill
}

// AddWaiting counts a run that waits for its turn.
func (s *Summary) AddWaiting(w Waiting) {
	s.Busy = true
	s.irreplaceable = s.irreplaceable || !w.Replaces
	if !w.Backfill && !w.Again {
		s.Queued = w.ID
	}
}

// Decide says what a firing does under an overlap policy. While a freeze keeps the trigger's runs back, they all queue.
func (s *Summary) Decide(policy schedule.Overlap, demand schedule.Demand, frozen bool) schedule.Overlap {
	if policy == schedule.Replace && s.irreplaceable {
		policy = schedule.Queue
	}
	if frozen {
		demand = schedule.CatchUp
	}
	return policy.Decide(demand, s.Busy, s.Queued != 0)
}
