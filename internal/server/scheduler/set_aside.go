package scheduler

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/lock"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// The run is the unit of failure. When a command fails for no cause that will pass, it is tried again
// carefully: under lock, with its runs read anew, and so that the failure can be laid to one of them.
// That run is set aside, and the command goes on without it.

// A runFault is a failure that one run is to blame for.
type runFault struct {
	run   int64
	cause reason.Code
	err   error
}

func (f *runFault) Error() string { return fmt.Sprintf("run %d: %v: %v", f.run, f.cause.With(), f.err) }

// ErrSetAside refuses a call about a run that is set aside.
var ErrSetAside = wire.Conflictf("the run is set aside after a fault; it can only be cancelled, or resumed to try again")

// isLasting reports whether a failed commit would fail again, for what is in it.
func isLasting(err error) bool {
	_, blamed := errors.AsType[*runFault](err)
	return blamed || store.RefusesData(err)
}

// commitCarefully commits one command, and sets aside each run that keeps it from that.
func (s *Scheduler) commitCarefully(cmd *command) error {
	for {
		err := s.commit([]*command{cmd}, careful)
		fault, blamed := errors.AsType[*runFault](err)
		if !blamed || cmd.recovers {
			return err
		}
		if err := s.commit([]*command{setAside(fault)}, trusting); err != nil {
			return errors.Join(fault, err)
		}
		s.config.Logger.Error("a run is set aside", "run", fault.run, "cause", fault.cause.With(), "error", fault.err)
		s.events.Send()
	}
}

// blameCommit finds the run whose rows PostgreSQL has refused. It returns the refusal as it is if none fails alone.
func (b *batch) blameCommit(refusal error) error {
	b.session.Abandon(refusal)
	for _, id := range slices.Sorted(maps.Keys(b.touched)) {
		if run := b.touched[id]; run.guard.Version == 0 || !run.next.Changed {
			continue
		}
		err := b.session.Try(b.ctx, &b.commit, id)
		if store.RefusesData(err) {
			return &runFault{id, reason.CommitRefused, err}
		}
		if err != nil {
			return err
		}
	}
	return refusal
}

func setAside(fault *runFault) *command {
	return &command{apply: func(b *batch) error {
		delete(b.cache.runs, fault.run)
		aside := b.lockAside(fault.run)
		if aside == nil || aside.SetAside != "" {
			return nil // another server was first
		}
		aside.changed = true
		b.dropClaims(fault.run, func(claim lock.Claim) bool { return !claim.Held })
		b.commit.With = append(b.commit.With, func(tx *store.Tx) error { return tx.SetAside(b.ctx, fault.run, fault.cause) })
		return nil
	}}
}

// An asideRun is all that a batch knows of a run that it does not load.
type asideRun struct {
	store.RunHead
	changed bool
}

func (b *batch) noteAside(head store.RunHead) *asideRun {
	if b.aside == nil {
		b.aside = map[int64]*asideRun{}
	}
	b.aside[head.ID] = &asideRun{RunHead: head}
	return b.aside[head.ID]
}

// lockAside locks a run and reads its head, or returns nil.
func (b *batch) lockAside(id int64) *asideRun {
	if _, err := b.session.Lock(b.ctx, []int64{store.LockTableID, id}); b.failed(err) {
		return nil
	}
	heads, err := b.session.Runs().Heads(b.ctx, []int64{id})
	if b.failed(err) || len(heads) == 0 {
		return nil
	}
	return b.noteAside(heads[0])
}

// claimsOf lists a run's claims in the lock table.
func (b *batch) claimsOf(run int64) []lock.Claim {
	if !b.useLockTable() {
		return nil
	}
	return slices.DeleteFunc(b.locks.table.Claims(), func(claim lock.Claim) bool { return claim.Run != run })
}

// dropClaims takes some of a run's claims out of the lock table.
func (b *batch) dropClaims(run int64, unwanted func(lock.Claim) bool) {
	for _, claim := range b.claimsOf(run) {
		if unwanted(claim) {
			b.locks.table.Remove(claim.Request)
			b.changedClaims = append(b.changedClaims, claim.Request)
		}
	}
	b.locksToDecide = true
}

// keepResult stores a result for a run that is set aside, so that its agent can go on and its task is not run again.
func (b *batch) keepResult(process string, result *wire.Result) {
	if aside := b.aside[result.Run]; aside != nil {
		aside.changed = true // so that it cannot be resumed meanwhile without this
		b.commit.KeptResults = append(b.commit.KeptResults, store.KeptResult{Process: process, Result: result})
	}
}

// Recover ends a run that is set aside as ABORTED or, to resume it, lets it go on if it now can.
func (s *Scheduler) Recover(ctx context.Context, id int64, operation wire.Operation, user, why string) error {
	recovery := (*batch).bringBack
	if operation == wire.Cancel {
		by := reason.ByUser.With(user)
		if why != "" {
			by = reason.Because.With(by, why)
		}
		recovery = func(b *batch, aside *asideRun) *engine.Run { return b.abandon(aside, by) }
	}
	err := s.do(ctx, &command{recovers: true, weight: batchWeight, apply: func(b *batch) error {
		aside := b.lockAside(id)
		delete(b.aside, id)
		if aside == nil || aside.SetAside == "" {
			return wire.Conflictf("run %d is no longer set aside", id)
		}
		if run := recovery(b, aside); run != nil {
			b.audit(user, string(operation), run, fmt.Sprintf("request %d, which was set aside: %s", id, why))
		}
		return nil
	}})
	if isLasting(err) {
		s.config.Logger.Error("a run that is set aside fails again", "run", id, "error", err)
		return wire.Conflictf("run %d fails again, and stays set aside; the server's log has the cause", id)
	}
	return err
}

// adopt makes a run that has been read under lock part of the batch.
func (b *batch) adopt(aside *asideRun, run *cachedRun, err error) bool {
	if b.failed(err) {
		return false
	}
	b.touched[aside.ID], b.current = run, aside.ID
	run.alarmSpent, run.recovered = true, true
	return true
}

func (b *batch) bringBack(aside *asideRun) *engine.Run {
	run, err := b.readWhole(b.ctx, b.session.Runs(), aside.RunHead)
	if !b.adopt(aside, run, err) {
		return nil
	}
	results, err := b.session.Runs().KeptResults(b.ctx, aside.ID)
	if b.failed(err) {
		return nil
	}
	for _, kept := range results {
		if run.Report(kept.Process, kept.Result) {
			b.keepLog(kept.Process, kept.Result)
		}
	}
	run.Rescan()
	b.commit.With = append(b.commit.With, func(tx *store.Tx) error {
		defer b.awaited.Send() // for its queues
		return tx.BringBack(b.ctx, aside.ID, b.commit.RemovedSignposts)
	})
	return run.Run
}

func (b *batch) abandon(aside *asideRun, by *reason.Reason) *engine.Run {
	run, err := b.readRemains(b.ctx, b.session.Runs(), aside.RunHead)
	if !b.adopt(aside, run, err) {
		return nil
	}
	results, err := b.session.Runs().KeptResults(b.ctx, aside.ID)
	if b.failed(err) {
		return nil
	}
	reported := map[int64]*wire.Result{}
	for _, kept := range results {
		n := run.Node(kept.Request)
		if n != nil && n.Process == kept.Process && n.Attempt == kept.Attempt {
			reported[n.ID] = kept.Result
			b.keepLog(kept.Process, kept.Result)
		}
	}
	held := slices.DeleteFunc(b.claimsOf(aside.ID), func(claim lock.Claim) bool { return !claim.Held })
	run.Abandon(reason.EndedAside.With(aside.SetAside.With(), by), reported, held)
	for _, kept := range results {
		if reported[kept.Request] != kept.Result && run.Report(kept.Process, kept.Result) { // it ends an earlier doubt
			b.keepLog(kept.Process, kept.Result)
		}
	}
	b.dropClaims(aside.ID, func(claim lock.Claim) bool {
		n := run.Node(claim.Request)
		return n == nil || n.Claim() == nil
	})
	run.abandoned = true
	b.commit.With = append(b.commit.With, func(tx *store.Tx) error { return tx.ClearAbandoned(b.ctx, aside.ID, run.AllSignposts()) })
	return run.Run
}

// readIfAbandoned is for a run that cannot be read whole. After abandon, all that it can still be told is that a step
// in doubt has stopped, and its remains do for that. Otherwise this returns the failure, and the run is set aside.
func (b *batch) readIfAbandoned(head store.RunHead, failure error) (map[int64]*cachedRun, error) {
	var abandoned bool
	err := b.session.Runs().Part(b.ctx, head.ID, []int64{head.ID}, func(root store.RunRow) error {
		abandoned = root.Reason.Has(reason.EndedAside)
		return nil
	})
	if err != nil || !abandoned {
		return nil, failure
	}
	run, err := b.readRemains(b.ctx, b.session.Runs(), head)
	if err != nil {
		return nil, err
	}
	run.recovered = true
	return map[int64]*cachedRun{head.ID: run}, nil
}
