package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/freeze"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// checkDays refuses a definition whose needs or lock pools are wrong beside the other
// definitions, and a maintenance window on what its author may not operate.
func (e *edit) checkDays(ctx context.Context, after catalog.View, next *catalog.Entry) error {
	faults := spec.CheckNeeds(next.Definition(), after)
	switch definition := next.Definition().(type) {
	case *spec.MaintenanceWindow:
		return e.checkWindow(ctx, after, definition)
	case spec.Flow:
		if err := e.checkPoolUse(ctx, after, definition); err != nil {
			return err
		}
		faults = append(faults, spec.CheckLockPools(definition, after)...)
	}
	return invalid(faults)
}

func (e *edit) checkWindow(ctx context.Context, after catalog.View, window *spec.MaintenanceWindow) error {
	for i, selector := range freeze.OrEverything(window.On) {
		if object := selected(after, selector); !e.may(access.Operate, object) {
			return e.refuseAt(ctx, spec.ItemAt("on", i), access.Operate, object, selector)
		}
	}
	return nil
}

func (e *edit) checkPoolUse(ctx context.Context, after catalog.View, flow spec.Flow) error {
	for i, lock := range flow.Options().Locks {
		pool := after.Entry(spec.LockPools, lock.Name)
		if lock.Type == spec.LockGlobal && pool != nil && !e.may(access.Use, pool.Object()) {
			return e.refuseAt(ctx, spec.ItemAt("locks", i)+".name", access.Use, pool.Object(), pool.Ref().String())
		}
	}
	return nil
}

// checkTrees checks the times, day rules and needs of every tree that a changed definition is a part of,
// or is the calendar of. The changes' references must be stored.
func (e *edit) checkTrees(ctx context.Context, before, after catalog.View, changes []change) error {
	saved := slices.DeleteFunc(refsOf(nextEntries(changes)), func(ref spec.Ref) bool { return !spec.BearsOnDays(ref, after) })
	if len(saved) == 0 {
		return nil
	}
	roots, err := e.tx.AllReferrers(ctx, saved...)
	if err != nil {
		return err
	}
	// What was wrong before is not this edit's fault, and must not keep it from mending a part.
	known := spec.CheckDays(roots, before)
	faults := slices.DeleteFunc(spec.CheckDays(roots, after), func(fault spec.Fault) bool { return slices.Contains(known, fault) })

	cycles, err := e.needCycles(ctx, after, saved)
	if err != nil {
		return err
	}
	return invalid(slices.Compact(e.placeFaults(changes, append(faults, cycles...))))
}

// needCycles finds a cycle of needs. It spells that out only if the search has met nothing that the author may not read.
func (e *edit) needCycles(ctx context.Context, after catalog.View, saved []spec.Ref) ([]spec.Fault, error) {
	referrers, err := e.tx.Referrers(ctx, saved...)
	readsAll := true
	faults := spec.CheckNeedCycles(saved, after, func(ref spec.Ref) []spec.Ref {
		readsAll = readsAll && e.may(access.Read, after.Object(ref.Kind, ref.Name))
		if _, known := referrers[ref]; !known && err == nil {
			var found map[spec.Ref][]spec.Ref
			found, err = e.tx.Referrers(ctx, ref)
			referrers[ref] = found[ref]
		}
		return referrers[ref]
	})
	if len(faults) > 0 && !readsAll {
		faults[0].Message = "makes a cycle of needs, which may pass through definitions that you may not read"
	}
	return faults, err
}

// faultElsewhere words a fault that an edit causes in a definition which it does not change.
func (e *edit) faultElsewhere(fault spec.Fault) spec.Fault {
	in, at := fault.Place()
	if !e.may(access.Read, e.view.Object(in.Kind, in.Name)) {
		return spec.Fault{Message: "it does not suit the times, day rules or needs of a definition that you may not read"}
	}
	return spec.Fault{Message: fmt.Sprintf("it does not suit %s, at %s: %s", in, at, fault.Message)}
}
