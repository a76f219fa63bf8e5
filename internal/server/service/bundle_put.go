package service

import (
	"context"
	"net/http"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/attributes"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Put makes a bundle hold just the definitions in a body, in one transaction. The same body again changes nothing.
func (s *Bundles) Put(
	ctx context.Context, caller access.Caller, name string, body []byte, condition Condition,
) (saved wire.SavedBundle, err error) {
	bundle, faults := spec.ParseBundle(body, nil)
	if len(faults) > 0 {
		return saved, wire.Invalid(faults...)
	}
	if bundle.Name != name {
		return saved, wire.Invalidf("name", "is %q, but the path says %.128q", bundle.Name, name)
	}
	known, err := condition.known()
	if err != nil {
		return saved, err
	}
	drafts := make([]draft, len(bundle.Members))
	for i, member := range bundle.Members {
		sent, err := takeApart(member.Kind, member.Raw)
		if err != nil {
			return saved, err
		}
		drafts[i] = draft{ref: member.Ref, definition: member.Definition, sent: sent}
	}
	// A job may use a credential unchecked only if that was saved before it.
	slices.SortStableFunc(drafts, func(a, b draft) int {
		return slices.Index(spec.Kinds, b.ref.Kind) - slices.Index(spec.Kinds, a.ref.Kind)
	})
	err = s.edit(ctx, caller, func(e *edit) error {
		b, err := e.openBundle(ctx, name)
		if err != nil {
			return err
		}
		if err := condition.checkBundle(name, b.members); err != nil {
			return err
		}
		b.known = known
		saved, err = b.replace(ctx, drafts)
		return err
	})
	return saved, err
}

// Delete removes a bundle, and those of its definitions that nothing else holds.
func (s *Bundles) Delete(ctx context.Context, caller access.Caller, name string, condition Condition) error {
	if !spec.IsName(name) {
		return noBundle(name)
	}
	return s.edit(ctx, caller, func(e *edit) error {
		b, err := e.openBundle(ctx, name)
		if err != nil {
			return err
		}
		if len(b.members) == 0 {
			return noBundle(name)
		}
		if err := condition.checkBundle(name, b.members); err != nil {
			return err
		}
		_, err = b.replace(ctx, nil)
		return err
	})
}

// checkBundle is check for a bundle. An empty one has an etag too, so that a client can fill it again.
func (c Condition) checkBundle(name string, members []*catalog.Entry) error {
	switch {
	case c.IfMatch != "" && !listsTag(c.IfMatch, etagOf(members)):
		return wire.Problemf(http.StatusPreconditionFailed, "the bundle %s has changed, so it does not match If-Match", name)
	case c.IfNoneMatch != "" && len(members) > 0 && listsTag(c.IfNoneMatch, etagOf(members)):
		return wire.Problemf(http.StatusPreconditionFailed, "the bundle %s already exists", name)
	}
	return nil
}

// A bundleEdit is an edit of one bundle.
type bundleEdit struct {
	*edit
	members []*catalog.Entry      // before the edit
	holders map[spec.Ref][]string // of those and of the drafts, before the edit
	known   attributes.Known      // by the client, under each kind's plural. Nil means all
}

// openBundle begins to edit a bundle, which takes write on all that is in it.
func (e *edit) openBundle(ctx context.Context, name string) (*bundleEdit, error) {
	e.bundle = name
	if err := e.tx.AllowLongPauses(ctx); err != nil {
		return nil, err
	}
	refs, err := e.tx.BundleMembers(ctx, name)
	if err != nil {
		return nil, err
	}
	b := &bundleEdit{edit: e}
	for _, ref := range refs {
		b.members = append(b.members, e.view.Entry(ref.Kind, ref.Name))
	}
	return b, e.requireOnMembers(ctx, e.caller, access.Write, name, b.members)
}

func (b *bundleEdit) replace(ctx context.Context, drafts []draft) (saved wire.SavedBundle, err error) {
	wanted, refs := map[spec.Ref]bool{}, refsOf(b.members)
	for _, d := range drafts {
		wanted[d.ref] = true
		refs = append(refs, d.ref)
	}
	b.holders, err = b.tx.Holders(ctx, refs...)
	if err != nil {
		return saved, err
	}
	changes, err := b.changesFor(ctx, drafts, b.admit)
	if err != nil {
		return saved, err
	}
	added, err := b.add(ctx, drafts)
	if err != nil {
		return saved, err
	}
	removed := slices.DeleteFunc(slices.Clone(b.members), func(member *catalog.Entry) bool { return wanted[member.Ref()] })
	deleted, err := b.remove(ctx, removed)
	if err != nil {
		return saved, err
	}
	if err := b.apply(ctx, changes, deleted); err != nil {
		return saved, err
	}

	var members []*catalog.Entry
	for _, d := range drafts {
		members = append(members, b.view.Entry(d.ref.Kind, d.ref.Name))
	}
	changed := slices.DeleteFunc(changes, func(c change) bool { return !b.holds(c.next.Ref()) })
	return wire.SavedBundle{Name: b.bundle, ETag: etagOf(members), Added: added, Changed: len(changed), Removed: len(removed)}, nil
}

// holds reports whether the bundle held a definition before the edit.
func (b *bundleEdit) holds(ref spec.Ref) bool { return slices.Contains(b.holders[ref], b.bundle) }

// otherBundle is one that holds a definition too, or "".
func (b *bundleEdit) otherBundle(ref spec.Ref) string {
	for _, holder := range b.holders[ref] {
		if holder != b.bundle && holder != store.OwnHolder {
			return holder
		}
	}
	return ""
}

// admit refuses a draft that would overwrite what is another's, or what the client cannot have seen.
func (b *bundleEdit) admit(d draft, previous *catalog.Entry) error {
	if !previous.Live() {
		return nil
	}
	noun, other := d.ref.Kind.Noun(), b.otherBundle(d.ref)
	switch {
	case !b.holds(d.ref) && len(previous.Secrets) > 0:
		return wire.Conflictf("the %s %s exists and has secrets, which a bundle cannot hold", noun, d.ref.Name)
	case b.holds(d.ref) && other == "", spec.Alike(previous.Definition(), d.definition):
	case b.holds(d.ref):
		return wire.Conflictf("the %s %s is in the bundle %s too; take it out of one before changing it", noun, d.ref.Name, other)
	case other != "":
		return wire.Conflictf("the %s %s is in the bundle %s, and differs from this. %s", noun, d.ref.Name, other, moveUnchanged)
	default:
		return wire.Conflictf("the %s %s already exists, and differs from this. %s", noun, d.ref.Name, moveUnchanged)
	}
	if b.known == nil {
		return nil
	}
	return checkNothingErased(b.known[d.ref.Kind.Plural()], previous, d.definition)
}

// add makes the bundle a holder of the drafts that are new to it, and counts them.
func (b *bundleEdit) add(ctx context.Context, drafts []draft) (int, error) {
	var added []spec.Ref
	var records []wire.AuditRecord
	for _, d := range drafts {
		if b.holds(d.ref) {
			continue
		}
		added = append(added, d.ref)
		if existing := b.view.Entry(d.ref.Kind, d.ref.Name); existing.Live() {
			records = append(records, b.recordOf(actionAdopt, existing))
		}
	}
	if err := b.tx.Hold(ctx, b.bundle, added...); err != nil {
		return 0, err
	}
	return len(added), b.audit(ctx, records...)
}

// remove lets go of some members, and returns those that nothing else holds.
func (b *bundleEdit) remove(ctx context.Context, members []*catalog.Entry) (unheld []*catalog.Entry, err error) {
	var shared, owned []spec.Ref
	var records []wire.AuditRecord
	for _, member := range members {
		ref := member.Ref()
		if _, knowsKind := b.known[ref.Kind.Plural()]; b.known != nil && !knowsKind {
			return nil, erases("the bundle "+b.bundle, ref.Kind.Plural())
		}
		switch {
		case len(b.holders[ref]) == 1:
			unheld = append(unheld, member)
			continue
		case b.otherBundle(ref) != "":
			shared = append(shared, ref)
		default:
			owned = append(owned, ref) // from now on it is like one that was never in a bundle
		}
		records = append(records, b.recordOf(actionLeave, member))
	}
	if err := b.tx.LetGo(ctx, b.bundle, shared...); err != nil {
		return nil, err
	}
	if err := b.tx.Unbundle(ctx, owned...); err != nil {
		return nil, err
	}
	return unheld, b.audit(ctx, records...)
}
