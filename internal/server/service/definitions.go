package service

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/notify"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Definitions reads, saves and deletes definitions.
type Definitions struct {
	*editor
	stopped          stoppedCache
	webhookAddresses notify.AddressRule
}

// maxPageBytes ends a page of large definitions early.
const maxPageBytes = 4 * spec.MaxBodyBytes

// A Stored is a definition as the API returns it.
type Stored struct {
	JSON    json.RawMessage
	Version int64
}

func storedOf(entry *catalog.Entry) Stored {
	return Stored{JSON: withVersion(entry.Stored()), Version: entry.Version}
}

// Get returns a live definition.
func (s *Definitions) Get(ctx context.Context, caller access.Caller, ref spec.Ref) (Stored, error) {
	_, entry, err := s.findFresh(ctx, caller, access.Read, ref)
	if err != nil {
		return Stored{}, err
	}
	return storedOf(entry), nil
}

// List lists the live definitions of a kind that the caller may read, by name.
func (s *Definitions) List(
	ctx context.Context, caller access.Caller, kind spec.Kind, filter wire.DefinitionFilter,
) (wire.Page[json.RawMessage], error) {
	page := wire.Page[json.RawMessage]{Items: []json.RawMessage{}}
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return page, err
	}
	var last string
	var size int
	for entry := range listed(view, caller, kind, filter) {
		if len(page.Items) == pageSize(filter.Paging) || size > maxPageBytes {
			page.NextCursor = last
			break
		}
		page.Items = append(page.Items, withVersion(entry.Stored()))
		last, size = entry.Name, size+len(entry.Raw)
	}
	return page, nil
}

// Versions lists the versions of a name, newest first, also after it has been deleted. One that was
// in a category that the caller may not read is left out.
func (s *Definitions) Versions(
	ctx context.Context, caller access.Caller, ref spec.Ref, paging wire.Paging,
) (wire.Page[wire.Version], error) {
	page := wire.Page[wire.Version]{Items: []wire.Version{}}
	before, err := cursorBefore(paging)
	if err != nil {
		return page, err
	}
	var latest *store.Definition
	if spec.IsName(ref.Name) {
		latest, err = s.store.Latest(ctx, ref)
		if err != nil {
			return page, err
		}
	}
	if latest == nil {
		return page, wire.NotFound(ref.Kind.Noun(), ref.Name)
	}
	if _, err := s.catalog.Fresh(ctx); err != nil {
		return page, err
	}
	if err := s.require(ctx, caller, access.Read, catalog.NewEntry(*latest).Object()); err != nil {
		return page, err
	}

	size := pageSize(paging)
	versions, more, err := s.store.Versions(ctx, ref, before, size, maxPageBytes)
	for _, v := range versions {
		if s.allows(caller, access.Read, catalog.NewEntry(v).Object()) {
			page.Items = append(page.Items, wire.Version{Version: v.Version, Author: v.Author, SavedAt: v.SavedAt, Definition: v.Raw})
		}
		if more {
			page.NextCursor = strconv.FormatInt(v.Revision, 10)
		}
	}
	return page, err
}

// Delete deletes a definition, or retires it if others still refer to it.
func (s *Definitions) Delete(ctx context.Context, caller access.Caller, ref spec.Ref, condition Condition) error {
	return s.edit(ctx, caller, func(e *edit) error {
		entry, err := s.find(ctx, caller, e.view, access.Write, ref)
		if err != nil {
			return err
		}
		if condition.Move {
			if left, err := e.leaveToBundle(ctx, entry); left || err != nil {
				return err
			}
		}
		if err := condition.check(ref, entry); err != nil {
			return err
		}
		return e.apply(ctx, nil, []*catalog.Entry{entry})
	})
}
