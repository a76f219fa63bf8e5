package engine

import (
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A database that has gone back in time has on record, as still to do, work that may have been done.
// Such work waits on hold until someone has looked.

// HoldAfterRestore puts the run on hold, unless it has ended or is under an order already.
func (r *Run) HoldAfterRestore() {
	if root := r.Root(); root.Phase != PhaseEnded && root.Order == OrderNone {
		r.tick()
		r.order(root, OrderHold, reason.HeldByRestore.With())
		r.settle()
	}
}

// repeatsLostFiring reports whether a new run is of a firing that may have been made in the time that was lost:
// one that was due before the restore, or one for a file that is found before the thaw.
func (r *Run) repeatsLostFiring() bool {
	h, restore := r.Header, r.world.Freezes().LastRestore()
	if restore == nil || !h.IsFiring() {
		return false
	}
	trigger, _ := r.plan.defs.Lookup(spec.Triggers, h.Trigger).(*spec.Trigger)
	return h.Due <= At(restore.From) || trigger != nil && trigger.File != nil && restore.Has(h.Due.Time())
}

// AbortIfRestored ends an attempt that its process does not have, if it was claimed before a restore, and reports
// whether it did. The process may have run it and forgotten it since, so it must not be given it again.
func (r *Run) AbortIfRestored(id wire.AttemptID, process string) bool {
	n, restore := r.claimed(id, process), r.world.Freezes().LastRestore()
	if n == nil || restore == nil || n.AttemptStarted() > At(restore.From) {
		return false
	}
	return r.Report(process, &wire.Result{AttemptID: id, State: spec.Aborted, Released: true, Why: reason.LostInRestore.With()})
}
