package service

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/server/trigger"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Triggers shows, pauses, fires and backfills triggers.
type Triggers struct {
	*core
	dispatcher   *trigger.Dispatcher
	scheduler    *scheduler.Scheduler
	definitions  *Definitions
	runs         *Runs
	fileTriggers *fileTriggers
}

func (s *Triggers) findTrigger(
	ctx context.Context, caller access.Caller, privilege, name string,
) (catalog.View, *catalog.Entry, error) {
	return s.findFresh(ctx, caller, privilege, spec.Ref{Kind: spec.Triggers, Name: name})
}

// changeTrigger runs a transaction with a trigger's state locked.
func (s *Triggers) changeTrigger(ctx context.Context, name string, change func(*store.Tx, store.TriggerState) error) error {
	defer s.dispatcher.Wake()
	return s.store.InTx(ctx, func(tx *store.Tx) error {
		state, err := trigger.OneState(tx.LockTriggerStates(ctx, name))
		if err != nil {
			return err
		}
		return change(tx, state)
	})
}

func auditTrigger(
	ctx context.Context, tx *store.Tx, caller access.Caller, action string, entry *catalog.Entry, format string, args ...any,
) error {
	return tx.Audit(ctx, wire.AuditRecord{
		Actor: caller.String(), Action: action, Object: entry.Ref().String(), Version: entry.Version,
		Detail: fmt.Sprintf(format, args...),
	})
}

// Status says what a trigger is doing.
func (s *Triggers) Status(ctx context.Context, caller access.Caller, name string) (wire.TriggerStatus, error) {
	_, entry, err := s.findTrigger(ctx, caller, access.Read, name)
	if err != nil {
		return wire.TriggerStatus{}, err
	}
	statuses, err := s.statusesOf(ctx, caller, []*catalog.Entry{entry})
	if err != nil {
		return wire.TriggerStatus{}, err
	}
	return statuses[0], nil
}

// Statuses lists, by name, the status of each trigger that the caller may read.
func (s *Triggers) Statuses(
	ctx context.Context, caller access.Caller, filter wire.DefinitionFilter,
) (page wire.Page[wire.TriggerStatus], err error) {
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return page, err
	}
	var entries []*catalog.Entry
	for entry := range listed(view, caller, spec.Triggers, filter) {
		if len(entries) == pageSize(filter.Paging) {
			page.NextCursor = entries[len(entries)-1].Name
			break
		}
		entries = append(entries, entry)
	}
	page.Items, err = s.statusesOf(ctx, caller, entries)
	return page, err
}

// NextToFire lists the readable triggers whose times come first. It has paused ones too, since a trigger
// that will miss its time is worth seeing.
func (s *Triggers) NextToFire(ctx context.Context, caller access.Caller, count int) (next []wire.TriggerStatus, err error) {
	view := s.catalog.Current()
	var among []string
	if !s.allows(caller, access.Read, access.Object{Kind: spec.Triggers}) {
		among = s.definitions.ReadableNames(caller, spec.Triggers, math.MaxInt)
		if among == nil {
			return nil, nil
		}
	}
	states, err := s.store.NextTriggerStates(ctx, among, count)
	for _, state := range states {
		if entry := view.Entry(spec.Triggers, state.Name); entry.Live() {
			next = append(next, trigger.Status(entry, state, s.store.Now()))
		}
	}
	return next, err
}

func (s *Triggers) statusesOf(ctx context.Context, caller access.Caller, entries []*catalog.Entry) ([]wire.TriggerStatus, error) {
	names, place := make([]string, len(entries)), map[string]int{}
	for i, entry := range entries {
		names[i], place[entry.Name] = entry.Name, i
	}
	states, err := s.store.TriggerStates(ctx, names...)
	if err != nil {
		return nil, err
	}
	statuses := make([]wire.TriggerStatus, len(entries))
	for _, state := range states {
		statuses[place[state.Name]] = trigger.Status(entries[place[state.Name]], state, s.store.Now())
	}
	latest, err := s.store.Firings(ctx, math.MaxInt64, 1, names...)
	if err == nil {
		err = s.hideFollowedRuns(ctx, caller, latest)
	}
	for _, f := range latest {
		if at := place[f.Trigger]; s.maySeePast(caller, entries[at], f.At) {
			statuses[at].LastFiring = &f.Firing
		}
	}
	return statuses, err
}

// Firings lists a trigger's firings, newest first.
func (s *Triggers) Firings(
	ctx context.Context, caller access.Caller, name string, paging wire.Paging,
) (page wire.Page[wire.Firing], err error) {
	_, entry, err := s.findTrigger(ctx, caller, access.Read, name)
	if err != nil {
		return page, err
	}
	before, err := cursorBefore(paging)
	if err != nil {
		return page, err
	}
	firings, err := s.store.Firings(ctx, before, pageSize(paging)+1, name)
	if err == nil {
		err = s.hideFollowedRuns(ctx, caller, firings)
	}
	firings = slices.DeleteFunc(firings, func(f store.Firing) bool { return !s.maySeePast(caller, entry, f.At) })
	cursor := func(f store.Firing) string { return strconv.FormatInt(f.ID, 10) }
	return pageOf(firings, pageSize(paging), cursor, func(f store.Firing) wire.Firing { return f.Firing }), err
}

// SetPaused pauses a trigger or lets it fire again. That is no part of its definition, so an apply leaves it alone.
func (s *Triggers) SetPaused(
	ctx context.Context, caller access.Caller, name string, paused bool, reason string,
) (wire.TriggerStatus, error) {
	_, entry, err := s.findTrigger(ctx, caller, access.Operate, name)
	if err != nil {
		return wire.TriggerStatus{}, err
	}
	if err := checkLength("reason", reason, maxReasonBytes); err != nil {
		return wire.TriggerStatus{}, err
	}
	err = s.changeTrigger(ctx, name, func(tx *store.Tx, state store.TriggerState) error {
		if paused == (state.PausedBy != "") {
			return nil
		}
		action, next := "unpause", store.TriggerState{}
		if paused {
			action, next = "pause", store.TriggerState{PausedBy: caller.User, PausedAt: s.store.Now(), PauseReason: reason}
		}
		state.PausedBy, state.PausedAt, state.PauseReason = next.PausedBy, next.PausedAt, next.PauseReason
		if err := tx.SaveTriggerStates(ctx, []store.TriggerState{state}, s.store.Now()); err != nil {
			return err
		}
		return auditTrigger(ctx, tx, caller, action, entry, "%s", reason)
	})
	if err != nil {
		return wire.TriggerStatus{}, err
	}
	return s.Status(ctx, caller, name)
}
