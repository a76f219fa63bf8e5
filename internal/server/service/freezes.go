package service

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/freeze"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// maxFreezes is how many may hold at once. Each task is held against all of them.
const maxFreezes = 1000

// Freezes stops work from starting, and lets it go on.
type Freezes struct {
	*core
	scheduler *scheduler.Scheduler
}

// Freeze starts a freeze. A request that the caller has made before, and that still holds, gives the same one.
func (s *Freezes) Freeze(ctx context.Context, caller access.Caller, request wire.FreezeRequest) (wire.Freeze, error) {
	if faults := spec.CheckFreezeSelectors(request.On); len(faults) > 0 {
		return wire.Freeze{}, wire.Invalid(faults...)
	}
	if err := checkLength("reason", request.Reason, maxReasonBytes); err != nil {
		return wire.Freeze{}, err
	}
	until, err := parseInstant("until", request.Until)
	if err != nil {
		return wire.Freeze{}, err
	}
	asked := freeze.Freeze{
		Span: freeze.Span{From: s.store.Now().UTC().Truncate(time.Microsecond), Until: until.UTC().Truncate(time.Microsecond)},
		On:   freeze.OrEverything(request.On), Reason: request.Reason, By: caller.User,
	}
	if !asked.Has(asked.From) {
		return wire.Freeze{}, wire.Invalidf("until", "%s has passed", request.Until)
	}
	if err := s.checkSelected(ctx, caller, asked.On); err != nil {
		return wire.Freeze{}, err
	}
	err = s.store.InTx(ctx, func(tx *store.Tx) error { return addFreeze(ctx, tx, &asked) })
	if err != nil {
		return wire.Freeze{}, err
	}
	s.scheduler.FreezesChanged()
	return s.show(caller, &asked), nil
}

// checkSelected refuses selectors that the caller may not operate, and a name that nothing has:
// a misspelt emergency stop must not seem to work.
func (s *Freezes) checkSelected(ctx context.Context, caller access.Caller, on []string) error {
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	for i, selector := range on {
		object := selected(view, selector)
		if !s.allows(caller, access.Operate, object) {
			return s.deny(ctx, caller, access.Operate, selector, wire.Forbidden(caller.String(), access.Operate, selector))
		}
		ref := spec.Ref{Kind: object.Kind, Name: object.Name}
		if ref.Kind.Known() && ref.Name != freeze.Everything && ref != defaultApplication && view.Entry(ref.Kind, ref.Name) == nil {
			return wire.Invalidf(spec.ItemAt("on", i), "there is no %s %s", ref.Kind.Noun(), ref.Name)
		}
	}
	return nil
}

// selected returns an object on which a caller has a privilege only if they have it on all that a selector matches.
func selected(view catalog.View, selector string) access.Object {
	prefix, name, _ := strings.Cut(selector, "/")
	switch kind := spec.Kind(prefix); {
	case selector == freeze.Everything:
		return access.Object{}
	case kind.Known():
		return view.Object(kind, name)
	default:
		return access.Object{Kind: kind, Name: name, Category: name}
	}
}

func addFreeze(ctx context.Context, tx *store.Tx, asked *freeze.Freeze) error {
	holding, err := tx.LockFreezes(ctx, asked.From)
	if err != nil {
		return err
	}
	for _, f := range holding {
		if f.By == asked.By && slices.Equal(f.On, asked.On) && f.Reason == asked.Reason && f.Until.Equal(asked.Until) {
			*asked = f
			return nil
		}
	}
	if len(holding) >= maxFreezes {
		return wire.Conflictf("%d freezes hold already, which is the limit; thaw some", len(holding))
	}
	if err := tx.AddFreeze(ctx, asked); err != nil {
		return err
	}
	return tx.Audit(ctx, freezeRecord(asked.By, "freeze", asked))
}

func freezeRecord(actor, action string, f *freeze.Freeze) wire.AuditRecord {
	detail := "on " + strings.Join(f.On, ", ")
	if !f.Until.IsZero() {
		detail += " until " + f.Until.Format(time.RFC3339)
	}
	if f.Reason != "" {
		detail += ": " + f.Reason
	}
	return wire.AuditRecord{Actor: actor, Action: action, Object: f.Object(), Detail: detail}
}

// Thaw ends a freeze. Holds stay as they are.
func (s *Freezes) Thaw(ctx context.Context, caller access.Caller, id string) error {
	f, err := s.findFreeze(ctx, caller, access.Operate, id)
	if err != nil {
		return err
	}
	switch {
	case s.mayThaw(caller, f):
	case f.Restore:
		return s.forbid(ctx, caller, access.Admin, access.Object{})
	default:
		problem := wire.Forbidden(caller.String(), access.Operate, fmt.Sprintf("all that freeze %d selects", f.ID))
		return s.deny(ctx, caller, access.Operate, f.Object(), problem)
	}
	if f.Restore {
		if err := s.scheduler.HoldRestoredRuns(ctx); err != nil {
			return err
		}
	}
	err = s.store.InTx(ctx, func(tx *store.Tx) error {
		now := s.store.Now()
		holding, err := tx.LockFreezes(ctx, now)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(holding, func(other freeze.Freeze) bool { return other.ID == f.ID }) {
			return wire.NotFound("freeze", id)
		}
		if err := tx.EndFreeze(ctx, f.ID, now); err != nil {
			return err
		}
		return tx.Audit(ctx, freezeRecord(caller.String(), "thaw", f))
	})
	s.scheduler.FreezesChanged()
	return err
}

func (s *Freezes) mayThaw(caller access.Caller, f *freeze.Freeze) bool {
	if f.Restore {
		return s.allows(caller, access.Admin, access.Object{})
	}
	return f.Window == "" && !slices.ContainsFunc(f.On, func(selector string) bool {
		return !s.allows(caller, access.Operate, selected(s.catalog.Current(), selector))
	})
}

// MayFreeze is for choosing what to offer. It audits nothing.
func (s *Freezes) MayFreeze(caller access.Caller) bool {
	return s.catalog.Current().Policy().AllowsOnAnything(caller, access.Operate)
}
