package service

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// requireChoice refuses a restart that does not say which definitions to use, if that matters.
func (s *Runs) requireChoice(ctx context.Context, view catalog.View, old *store.StoredRequest, options wire.Options) error {
	if options.Revision != 0 && options.Definitions != "pinned" {
		if err := s.requireAsPreviewed(ctx, view, old, options.Revision); err != nil {
			return err
		}
	}
	if options.Definitions != "" {
		return nil
	}
	changed, err := s.changedSince(ctx, view, old.Header)
	if err != nil || len(changed) == 0 {
		return err
	}
	const shown = 20
	if len(changed) > shown {
		changed = append(changed[:shown], fmt.Sprintf("and %d more", len(changed)-shown))
	}
	return wire.Conflictf("definitions have changed since run %d was submitted: %s. "+
		"Restart with definitions set to pinned, for those that it had, or to current",
		old.ID, strings.Join(changed, "; "))
}

// requireAsPreviewed refuses a restart whose definitions are no longer those of its preview.
func (s *Runs) requireAsPreviewed(ctx context.Context, view catalog.View, old *store.StoredRequest, revision int64) error {
	if revision < old.Header.Revision || revision > view.Revision() {
		return wire.Invalidf("revision", "%d is not that of a preview of run %d", revision, old.ID)
	}
	previewed := *old.Header
	previewed.Revision = revision
	changed, err := s.changedSince(ctx, view, &previewed)
	if err != nil || len(changed) == 0 {
		return err
	}
	return wire.Conflictf("definitions have changed since the preview: %s. Look at a new one", changed[0])
}

// changedSince describes the definitions of a run that are now at another version.
func (s *Runs) changedSince(ctx context.Context, now catalog.View, header *engine.Header) (changed []string, err error) {
	tree, err := s.scheduler.Tree(ctx, header.Revision, header.Runnable.Ref())
	if err != nil {
		return nil, err
	}
	then, err := s.catalog.At(ctx, header.Revision)
	if err != nil {
		return nil, err
	}
	refs := tree.Definitions()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(tree.LiteralTargets(), header.Targets)))) {
		refs = append(refs, spec.Ref{Kind: spec.Targets, Name: name})
	}
	refs = append(refs, pinnedCalendars(tree, then, header)...)
	for _, ref := range refs {
		switch was, is := then.Entry(ref.Kind, ref.Name), now.Entry(ref.Kind, ref.Name); {
		case was == nil:
		case is == nil:
			changed = append(changed, fmt.Sprintf("%s was at version %d, and is deleted", ref, was.Version))
		case is.Version != was.Version:
			attributes := changedAttributes(was, is)
			changed = append(changed, fmt.Sprintf("%s was at version %d, and is at %d (%s)", ref, was.Version, is.Version, attributes))
		}
	}
	return changed, nil
}

func changedAttributes(was, is *catalog.Entry) string {
	before, after := reflect.ValueOf(was.Definition()).Elem(), reflect.ValueOf(is.Definition()).Elem()
	var names []string
	for _, field := range spec.Fields(before.Type()) {
		same := reflect.DeepEqual(before.FieldByIndex(field.Index).Interface(), after.FieldByIndex(field.Index).Interface())
		if !same && !field.Computed() {
			names = append(names, field.Name)
		}
	}
	return cmp.Or(strings.Join(names, ", "), "the same again")
}

// pinnedCalendars lists the calendars that a run's day rules, times and needs are read in.
func pinnedCalendars(tree *spec.Tree, pinned catalog.View, header *engine.Header) (calendars []spec.Ref) {
	if !spec.BearsOnDays(header.Runnable.Ref(), pinned) {
		return nil
	}
	names := []string{header.Calendar}
	for _, ref := range tree.Definitions() {
		for _, reference := range spec.References(pinned.Lookup(ref.Kind, ref.Name)) {
			if reference.Kind == spec.Calendars {
				names = append(names, reference.Name)
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		calendars = append(calendars, spec.Ref{Kind: spec.Calendars, Name: name})
	}
	return calendars
}
