package service

import (
	"context"
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// asDeleted is some definitions as they will be if something still needs them.
func asDeleted(entries []*catalog.Entry) (deleted []*catalog.Entry) {
	for _, entry := range entries {
		next := entry.Stored()
		next.Retired, next.Gone = entry.Kind.Retires(), !entry.Kind.Retires()
		deleted = append(deleted, catalog.NewEntry(next))
	}
	return deleted
}

func refsOf(entries []*catalog.Entry) (refs []spec.Ref) {
	for _, entry := range entries {
		refs = append(refs, entry.Ref())
	}
	return refs
}

// delete ends some live definitions, or retires those that others still refer to. It returns what they no longer name.
func (e *edit) delete(ctx context.Context, entries []*catalog.Entry) (dropped []spec.Ref, err error) {
	if len(entries) == 0 {
		return nil, nil
	}
	needed, err := e.needed(ctx, refsOf(entries))
	if err != nil {
		return nil, err
	}
	var changes []change
	for _, entry := range entries {
		next, action := entry.Stored(), "delete"
		next.Retired = entry.Kind.Retires() && needed[entry.Ref()]
		next.Gone, next.LeftBundle = !next.Retired, e.bundle != ""
		if next.Retired {
			action = "retire"
		}
		next.SavedAt = e.store.Now() // a maintenance window holds until then
		changes = append(changes, e.propose(action, next))
	}
	if err := e.tx.Unbundle(ctx, refsOf(entries)...); err != nil {
		return nil, err
	}
	return e.save(ctx, changes...)
}

// release ends those of some definitions that are retired, and that nothing needs any more.
func (e *edit) release(ctx context.Context, refs []spec.Ref) error {
	for len(refs) > 0 {
		retired := slices.DeleteFunc(refs, func(ref spec.Ref) bool {
			entry := e.view.Entry(ref.Kind, ref.Name)
			return entry == nil || !entry.Retired
		})
		needed, err := e.needed(ctx, retired)
		if err != nil {
			return err
		}
		var changes []change
		released := map[spec.Ref]bool{}
		for _, ref := range retired {
			if !needed[ref] && !released[ref] {
				gone := e.view.Entry(ref.Kind, ref.Name).Stored()
				gone.Retired, gone.Gone = false, true
				changes = append(changes, e.propose("release", gone))
				released[ref] = true
			}
		}
		refs, err = e.save(ctx, changes...)
		if err != nil {
			return err
		}
	}
	return nil
}

// needed finds which of some definitions are named by a live one that is not among them, directly or through
// others that are retired or among them.
func (e *edit) needed(ctx context.Context, refs []spec.Ref) (map[spec.Ref]bool, error) {
	inactive := map[spec.Ref]bool{}
	for _, ref := range refs {
		inactive[ref] = true
	}
	// First up the references as far as the nearest live definitions, and then down again from those.
	needed, names := map[spec.Ref]bool{}, map[spec.Ref][]spec.Ref{}
	for len(refs) > 0 {
		referrers, err := e.tx.Referrers(ctx, refs...)
		if err != nil {
			return nil, err
		}
		refs = nil
		for named, all := range referrers {
			for _, referrer := range all {
				if !inactive[referrer] && e.view.Entry(referrer.Kind, referrer.Name).Live() {
					needed[named] = true
					continue
				}
				names[referrer] = append(names[referrer], named)
				if !inactive[referrer] {
					inactive[referrer] = true
					refs = append(refs, referrer)
				}
			}
		}
	}
	reached := slices.Collect(maps.Keys(needed))
	for i := 0; i < len(reached); i++ {
		for _, named := range names[reached[i]] {
			if !needed[named] {
				needed[named] = true
				reached = append(reached, named)
			}
		}
	}
	return needed, nil
}
