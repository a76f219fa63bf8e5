package service

import (
	"context"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// allows asks the policy as this server has it. A use case catches up with the other servers before it
// refuses, so that a grant works everywhere as soon as it is saved.
func (s *core) allows(caller access.Caller, privilege string, object access.Object) bool {
	return s.catalog.Current().Policy().Allows(caller, privilege, object)
}

// allowsOn is allows for a definition by its name, in the category that it has now.
func (s *core) allowsOn(caller access.Caller, privilege string, ref spec.Ref) bool {
	return s.allows(caller, privilege, s.catalog.Current().Object(ref.Kind, ref.Name))
}

// maySeePast reports whether one who may read a definition may see what happened under its name at some time. What is
// older than the definition belongs to an earlier one of that name, which may have been in another category.
func (s *core) maySeePast(caller access.Caller, entry *catalog.Entry, at time.Time) bool {
	return !at.Before(entry.CreatedAt) || s.allows(caller, access.Read, access.Object{Kind: entry.Kind, Name: entry.Name})
}

// require returns nil if the caller has a privilege on an object. Otherwise it audits the denial,
// and returns the 404 of what does not exist if the caller may not read the object, or else a 403.
func (s *core) require(ctx context.Context, caller access.Caller, privilege string, object access.Object) error {
	return s.requireOr(ctx, caller, privilege, object, wire.NotFound(object.Kind.Noun(), object.Name))
}

// requireOr is require for what belongs to an object, such as a run, and has a 404 of its own.
func (s *core) requireOr(
	ctx context.Context, caller access.Caller, privilege string, object access.Object, notFound *wire.Problem,
) error {
	if s.allows(caller, privilege, object) {
		return nil
	}
	if !s.allows(caller, access.Read, object) {
		return s.deny(ctx, caller, privilege, object.String(), notFound)
	}
	return s.forbid(ctx, caller, privilege, object)
}

// requireOpenly is require where a 403 gives nothing away: for the zero object, which is the whole
// system, or for one that the caller has described.
func (s *core) requireOpenly(ctx context.Context, caller access.Caller, privilege string, object access.Object) error {
	if s.allows(caller, privilege, object) {
		return nil
	}
	return s.forbid(ctx, caller, privilege, object)
}

func (s *core) requireAdmin(ctx context.Context, caller access.Caller) error {
	return s.requireOpenly(ctx, caller, access.Admin, access.Object{})
}

// find returns a live definition on which the caller has a privilege, or the refusal of require.
func (s *core) find(
	ctx context.Context, caller access.Caller, view catalog.View, privilege string, ref spec.Ref,
) (*catalog.Entry, error) {
	entry := view.Entry(ref.Kind, ref.Name)
	if !entry.Live() {
		return nil, wire.NotFound(ref.Kind.Noun(), ref.Name)
	}
	if err := s.require(ctx, caller, privilege, entry.Object()); err != nil {
		return nil, err
	}
	return entry, nil
}

// findFresh is find in a view that has all that any server has saved.
func (s *core) findFresh(
	ctx context.Context, caller access.Caller, privilege string, ref spec.Ref,
) (catalog.View, *catalog.Entry, error) {
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return view, nil, err
	}
	entry, err := s.find(ctx, caller, view, privilege, ref)
	return view, entry, err
}

func (s *core) forbid(ctx context.Context, caller access.Caller, privilege string, object access.Object) error {
	problem := wire.Forbidden(caller.String(), privilege, object.String())
	if privilege == access.Write && access.AdminOnly(object.Kind) {
		problem = wire.Forbidden(caller.String(), access.Admin, "*, which it takes to change "+object.String())
	}
	return s.deny(ctx, caller, privilege, object.String(), problem)
}

// deny audits a denial and returns its problem. Hanging up does not keep it out of the log.
func (s *core) deny(ctx context.Context, caller access.Caller, privilege, object string, problem *wire.Problem) error {
	record := wire.AuditRecord{Actor: caller.String(), Action: privilege, Object: object, Detail: problem.Detail}
	run, _ := ctx.Value(runKey{}).(int64)
	if err := s.store.AuditDenial(context.WithoutCancel(ctx), record, run); err != nil {
		return err
	}
	return problem
}

type runKey struct{}

// aboutRun has the denials that are made with a context audited under a run.
func aboutRun(ctx context.Context, run int64) context.Context {
	return context.WithValue(ctx, runKey{}, run)
}
