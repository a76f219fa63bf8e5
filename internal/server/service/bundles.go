package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Bundles reads, saves and deletes bundles. A bundle has no access rules, versions or settings of its own:
// all of those are its definitions'. One that holds nothing does not exist.
type Bundles struct{ *editor }

// A StoredBundle is a bundle as the API returns it.
type StoredBundle struct {
	JSON json.RawMessage
	ETag string
}

// Get returns a bundle to one who may read all of it. A part would pass for the whole.
func (s *Bundles) Get(ctx context.Context, caller access.Caller, name string) (StoredBundle, error) {
	if !spec.IsName(name) {
		return StoredBundle{}, noBundle(name)
	}
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return StoredBundle{}, err
	}
	var members []*catalog.Entry
	err = s.store.EachInBundle(ctx, name, func(d store.Definition) {
		entry := view.Entry(d.Kind, d.Name) // which may have been parsed already
		if entry == nil || entry.Revision != d.Revision {
			entry = catalog.NewEntry(d)
		}
		members = append(members, entry)
	})
	if err != nil {
		return StoredBundle{}, err
	}
	if len(members) == 0 {
		return StoredBundle{}, noBundle(name)
	}
	if err := s.requireOnMembers(ctx, caller, access.Read, name, members); err != nil {
		return StoredBundle{}, err
	}
	etag := etagOf(members)
	return StoredBundle{JSON: bundleJSON(name, etag, members), ETag: etag}, nil
}

func noBundle(name string) error {
	return wire.Problemf(http.StatusNotFound, "there is no bundle %.128s", name)
}

// requireOnMembers checks a privilege on each definition of a bundle, and names none that the caller may not read.
func (s *core) requireOnMembers(
	ctx context.Context, caller access.Caller, privilege, bundle string, members []*catalog.Entry,
) error {
	hidden := wire.Forbidden(caller.String(), privilege, "a definition in the bundle "+bundle)
	for _, member := range members {
		if err := s.requireOr(ctx, caller, privilege, member.Object(), hidden); err != nil {
			return err
		}
	}
	return nil
}

// etagOf depends on what some definitions say, and not on their order or versions: a move leaves it alone.
func etagOf(members []*catalog.Entry) string {
	sorted := slices.SortedFunc(slices.Values(members), func(a, b *catalog.Entry) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	hash := sha256.New()
	for _, member := range sorted {
		hash.Write([]byte(member.Kind))
		hash.Write(spec.Canonical(member.Definition()))
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// bundleJSON writes a bundle whose members are in order of kind. Names need no escapes.
func bundleJSON(name, etag string, members []*catalog.Entry) json.RawMessage {
	text := fmt.Appendf(nil, `{"name":"%s","etag":"%s"`, name, etag)
	for i, member := range members {
		switch {
		case i == 0:
			text = fmt.Appendf(text, `,"%s":{`, member.Kind.Plural())
		case member.Kind != members[i-1].Kind:
			text = fmt.Appendf(text, `},"%s":{`, member.Kind.Plural())
		default:
			text = append(text, ',')
		}
		text = fmt.Appendf(text, `"%s":%s`, member.Name, []byte(withVersion(member.Stored())))
	}
	return append(text, "}}"...)
}

// List lists, by name, the bundles of which the caller may read some part.
func (s *Bundles) List(ctx context.Context, caller access.Caller, filter wire.BundleFilter) (wire.Page[wire.BundleSummary], error) {
	page := wire.Page[wire.BundleSummary]{Items: []wire.BundleSummary{}}
	kind, name, _ := strings.Cut(filter.Definition, "/")
	holding := spec.Ref{Kind: spec.Kind(kind), Name: name}
	if filter.Definition != "" && (!holding.Kind.Known() || !spec.IsName(name)) {
		return page, wire.Invalidf("definition", "%.80q is not a kind and a name, such as jobs/extract", filter.Definition)
	}
	if _, err := s.catalog.Fresh(ctx); err != nil {
		return page, err
	}
	if filter.Definition != "" && !s.allowsOn(caller, access.Read, holding) {
		return page, nil
	}
	memberships, err := s.store.Memberships(ctx, filter.Cursor, holding)
	for _, m := range memberships {
		switch last := len(page.Items) - 1; {
		case !s.allowsOn(caller, access.Read, m.Ref):
		case last >= 0 && page.Items[last].Name == m.Bundle:
			page.Items[last].Definitions++
		case len(page.Items) == pageSize(filter.Paging):
			page.NextCursor = page.Items[last].Name
			return page, nil
		default:
			page.Items = append(page.Items, wire.BundleSummary{Name: m.Bundle, Definitions: 1})
		}
	}
	return page, err
}
