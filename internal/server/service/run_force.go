package service

import (
	"context"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// requireForce asks for operate on what a caller forces, and on each definition below it that has
// once_per_business_date: else a job set of one's own around another team's job would get past its rule.
func (s *Runs) requireForce(ctx context.Context, caller access.Caller, forced access.Object, root spec.Ref, revision int64) error {
	if err := s.requireOpenly(ctx, caller, access.Operate, forced); err != nil {
		return err
	}
	onlyOnce, err := s.onlyOnceIn(ctx, root, revision)
	if err != nil {
		return err
	}
	for _, object := range onlyOnce {
		if err := s.requireOpenly(ctx, caller, access.Operate, object); err != nil {
			return err
		}
	}
	return nil
}

// OffersForce reports whether force means something for a job or a job set as it is now, and the caller may use it.
func (s *Runs) OffersForce(ctx context.Context, caller access.Caller, root spec.Ref) (bool, error) {
	view := s.catalog.Current()
	lacksOperate := func(object access.Object) bool { return !s.allows(caller, access.Operate, object) }
	if entry := view.Entry(root.Kind, root.Name); entry == nil || lacksOperate(entry.Object()) {
		return false, nil
	}
	onlyOnce, err := s.onlyOnceIn(ctx, root, view.Revision())
	if wire.Refusal(err) != nil {
		return false, nil // the tree is wrong, and a submission will say how
	}
	return len(onlyOnce) > 0 && !slices.ContainsFunc(onlyOnce, lacksOperate), err
}

// onlyOnceIn lists the definitions of a tree that have once_per_business_date, each in the category that it has now.
func (s *Runs) onlyOnceIn(ctx context.Context, root spec.Ref, revision int64) (objects []access.Object, err error) {
	tree, err := s.scheduler.Tree(ctx, revision, root)
	if err != nil {
		return nil, err
	}
	pinned, err := s.catalog.At(ctx, revision)
	if err != nil {
		return nil, err
	}
	for _, ref := range tree.Definitions() {
		if flow, isFlow := pinned.Lookup(ref.Kind, ref.Name).(spec.Flow); isFlow && flow.Options().OncePerBusinessDate {
			objects = append(objects, s.catalog.Current().Object(ref.Kind, ref.Name))
		}
	}
	return objects, nil
}
