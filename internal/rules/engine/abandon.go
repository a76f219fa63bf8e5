package engine

import (
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/lock"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Abandon ends every unfinished request ABORTED, with no regard to its flow. It is for a run that
// cannot be advanced, so it needs no plan, and makes do with records that have only their columns.
//
// results are those that agents have reported meanwhile, by request. A task that has none may still be running, so it
// is left in doubt. held are the run's claims in the lock table, for the records that have lost theirs.
func (r *Run) Abandon(why *reason.Reason, results map[int64]*wire.Result, held []lock.Claim) {
	r.tick()
	r.slicing.copying = nil
	for _, claim := range held {
		if n := r.byID[claim.Request]; n != nil && n.Claim() == nil {
			n.editDetail().Claim = &claim
		}
	}
	for _, n := range slices.Backward(r.nodes) { // children first, since a doubt below keeps a request's locks
		if n.State.Ended() {
			n.recallDoubt()
			r.releaseLocks(n)
			continue
		}
		n.edit().Reason, n.edit().Order = why, OrderNone
		n.abandonTask(results[n.ID])
		r.end(n, spec.Aborted)
	}
	if root := r.Root(); root.doubts > 0 && root.Reason != why { // it had ended before
		root.edit().Reason = why
	}
	r.postpone()
	r.markIfUnsettled()
}

// abandonTask notes what is known of the attempt that a request is making, if any. result is nil if nothing is.
func (n *Node) abandonTask(result *wire.Result) {
	if n.Process == "" {
		return
	}
	n.edit().Agent, _, _ = strings.Cut(n.Process, "/")
	if result != nil {
		n.editDetail().Remark = reason.ReportedAside.With(result.State)
	}
	switch {
	case n.Role == RoleSender:
	case result == nil:
		n.setDoubt(DoubtQueue(n.Process))
	case result.InDoubt:
		n.setDoubt(n.doubtQueueAfter(n.Process, result))
	}
}

// recallDoubt puts a request that has only its columns back in doubt, if its queue says that it was.
func (n *Node) recallDoubt() {
	if !n.InDoubt() && strings.HasPrefix(n.Queue, DoubtQueue("")) {
		n.setDoubt(n.Queue)
	}
}

// Rescan has a run look at all its unfinished requests again, and show its waits to the lock table anew.
func (r *Run) Rescan() {
	for _, n := range r.nodes {
		if n.Claim() != nil {
			r.Changes.Locks = append(r.Changes.Locks, n)
		}
	}
	r.Root().edit()
	r.slicing.rescan = true
	r.Tick()
}
