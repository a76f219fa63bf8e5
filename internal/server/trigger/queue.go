package trigger

import (
	"fmt"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/queue"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// An order is something that a turn does to an earlier run. Giving one twice does no harm,
// so orders go before the turn's commit, and a turn that is cut short loses none.
type order struct {
	run       int64
	operation wire.Operation // none: release it, on hold if there is a reason
	reason    string
}

// A line is a trigger's unfinished runs, as they will be once the turn's orders are given.
type line struct {
	queue.Summary
	waiting bool  // some are queued or held
	started bool  // this turn has let one go
	inDoubt int64 // one that has ended with a step in doubt, if any

	heldForFailure map[int64]bool
}

// moveQueue lets go the runs whose turn has come, and cancels those that are replaced.
func (t *turn) moveQueue() {
	var gated []store.WaitingFiring
	t.line.heldForFailure = map[int64]bool{}
	for _, w := range t.backlog.Waiting {
		held := w.State == spec.Hold && t.backlog.FailedRun != 0
		switch {
		case w.Gated:
			gated = append(gated, w)
		case held:
			t.line.heldForFailure[w.RunID] = true
			t.settle(w.Firing, wire.FiringHeld)
		default:
			if w.Outcome == wire.FiringHeld && w.State == spec.Hold {
				t.orders = append(t.orders, order{w.RunID, wire.Resume, "the last run is no longer a failure"})
			}
			t.settle(w.Firing, wire.FiringSubmitted)
		}
	}
	for _, run := range t.backlog.Active {
		t.line.AddActive(t.asActive(run))
		if run.State.Ended() {
			t.line.inDoubt = run.ID
		}
	}
	t.moveRunsAgain()
	for _, w := range t.replace(gated) {
		if t.line.Busy && t.mustWait(w.Firing) && t.overlap() != schedule.Allow {
			t.enqueue(w.Firing)
		} else {
			t.release(w.Firing)
		}
	}
	// What was read may not be all there is.
	t.again = t.again || len(t.backlog.Waiting) >= store.QueuedLimit && len(t.updated) >= store.QueuedLimit/2
}

// moveRunsAgain lets restarts, resubmits and reruns go, one at a time. They mend earlier work, so they go ahead of
// the queue, and do not wait for a run that is on hold until a failure has been mended.
func (t *turn) moveRunsAgain() {
	for _, w := range t.backlog.Again {
		switch {
		case !w.Gated: // it has been cancelled, or an earlier turn was cut short
			t.settle(w.Firing, wire.FiringSubmitted)
		case t.mustWait(w.Firing) && t.overlap() != schedule.Allow:
			t.enqueue(w.Firing)
		default:
			t.orders = append(t.orders, order{run: w.RunID})
			t.settle(w.Firing, wire.FiringSubmitted)
			t.activate(w.Firing)
		}
	}
}

// mustWait reports whether an active run is in the way of a waiting one.
func (t *turn) mustWait(f store.Firing) bool {
	blocks := func(run store.ActiveRun) bool { return t.asActive(run).Blocks(asWaiting(f), t.work) }
	return t.line.started || slices.ContainsFunc(t.backlog.Active, blocks)
}

func (t *turn) asActive(run store.ActiveRun) queue.Active {
	return queue.Active{
		ID: run.ID, Backfill: run.Backfill, HeldForFailure: t.line.heldForFailure[run.ID], EarlierNeeds: run.EarlierNeeds,
	}
}

func asWaiting(f store.Firing) queue.Waiting {
	return queue.Waiting{
		ID: f.RunID, BusinessDate: f.BusinessDate, Replaces: f.Replaces,
		Backfill: f.Source == wire.ByBackfill, Again: f.Source == store.ByRunningAgain,
	}
}

// replace cancels all that is ahead of the last replacing firing, and returns the rest of the queue.
func (t *turn) replace(gated []store.WaitingFiring) []store.WaitingFiring {
	for i, w := range slices.Backward(gated) {
		if !w.Replaces {
			continue
		}
		reason := fmt.Sprintf("replaced by run %d of the trigger %s", w.RunID, t.state.Name)
		for _, run := range t.backlog.Active {
			if run.State != spec.Cancelling && run.ID != w.RunID {
				t.orders = append(t.orders, order{run.ID, wire.Cancel, reason})
			}
		}
		for _, earlier := range gated[:i] {
			t.orders = append(t.orders, order{earlier.RunID, wire.Cancel, reason})
			t.settle(earlier.Firing, wire.FiringSubmitted)
		}
		return gated[i:]
	}
	return gated
}

func (t *turn) release(f store.Firing) {
	outcome, reason := wire.FiringSubmitted, ""
	if failed := t.backlog.FailedRun; failed != 0 {
		outcome = wire.FiringHeld
		reason = fmt.Sprintf("run %d of the trigger %s has failed; restart that one, or resume this one", failed, t.state.Name)
	}
	t.orders = append(t.orders, order{run: f.RunID, reason: reason})
	t.settle(f, outcome)
	t.activate(f)
}

func (t *turn) activate(f store.Firing) {
	t.line.started = true
	t.line.AddActive(queue.Active{ID: f.RunID, Backfill: f.Source == wire.ByBackfill})
}

func (t *turn) enqueue(f store.Firing) {
	t.line.waiting = true
	t.line.AddWaiting(asWaiting(f))
}

func (t *turn) settle(f store.Firing, outcome wire.Outcome) {
	t.line.waiting = t.line.waiting || outcome == wire.FiringHeld
	if f.Outcome != outcome {
		f.Outcome = outcome
		t.updated = append(t.updated, f)
	}
}
