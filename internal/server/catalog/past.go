package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// maxPast is how many snapshots of the past are kept for the next caller.
const maxPast = 64

// At shows jobs, job sets, stepsets, targets and calendars as they were at a revision. It reads the database
// only for those that have changed since.
func (c *Catalog) At(ctx context.Context, revision int64) (View, error) {
	view, err := c.CatchUp(ctx, store.Mark{Revision: revision})
	if err != nil || view.Revision() == revision {
		return view, err
	}
	if view.Revision() < revision {
		return View{}, fmt.Errorf("the definitions have no revision %d", revision)
	}
	c.mu.Lock()
	past := c.past[revision]
	c.mu.Unlock()
	if past != nil {
		return View{c, past}, nil
	}

	var older []*Entry
	if slices.ContainsFunc(pinnedKinds, func(kind spec.Kind) bool { return view.Changed(kind) > revision }) {
		err := c.store.Rollback(ctx, pinnedKinds, view.Revision(), revision, func(d store.Definition) {
			older = append(older, NewEntry(d))
		})
		if err != nil {
			return View{}, err
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	past = view.pinned.with(older)
	past.Revision = revision
	for kind, tree := range past.kinds {
		tree.changed = min(tree.changed, revision)
		past.kinds[kind] = tree
	}
	if len(c.past) >= maxPast {
		delete(c.past, slices.Min(slices.Collect(maps.Keys(c.past))))
	}
	c.past[revision] = past
	return View{c, past}, nil
}
