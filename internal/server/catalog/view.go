package catalog

import (
	"iter"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A View shows jobs, job sets, stepsets, targets and calendars as they were at one revision, and the
// other kinds as they are at the moment of each call. It is small, does no I/O, and is safe for
// concurrent use.
type View struct {
	catalog *Catalog
	pinned  *snapshot
}

// With is the view as it will be once some entries are saved. It shows no later change, of any kind.
// Its Policy is still the one that holds now.
func (v View) With(entries []*Entry) View {
	v.catalog.mu.Lock()
	defer v.catalog.mu.Unlock()
	draft := v.pinned.with(entries)
	draft.isDraft = true
	return View{v.catalog, draft}
}

// unpinned is where the view finds the kinds that a run does not pin.
func (v View) unpinned() *snapshot {
	if v.pinned.isDraft {
		return v.pinned
	}
	return v.catalog.current.Load()
}

// Revision is the revision that the view is pinned to.
func (v View) Revision() int64 { return v.pinned.Revision }

// Revocations counts the revocations of tokens up to when the view was made.
func (v View) Revocations() int64 { return v.pinned.Revocations }

// Policy is the users, roles and grants as they are now.
func (v View) Policy() *access.Policy { return v.catalog.policy }

func (v View) treeOf(kind spec.Kind) kindTree {
	if pinned(kind) {
		return v.pinned.kinds[kind]
	}
	return v.unpinned().kinds[kind]
}

// Changed is a number that differs between two views whenever their definitions of a kind do: the
// revision of the kind's last change or, in a view of the past, perhaps a later one.
func (v View) Changed(kind spec.Kind) int64 { return v.treeOf(kind).changed }

// Entry finds a live or retired definition, and returns nil if there is none.
func (v View) Entry(kind spec.Kind, name string) *Entry {
	if name == "" || !kind.Known() { // an attribute that is not given refers to no name, perhaps of no kind
		return nil
	}
	found, _ := v.treeOf(kind).byName.Get(item{key: name})
	return found.entry
}

// Lookup implements spec.Resolver.
func (v View) Lookup(kind spec.Kind, name string) spec.Definition {
	if entry := v.Entry(kind, name); entry != nil {
		return entry.Definition()
	}
	return nil
}

// Object is a definition as grants select it. One that is gone has no category.
func (v View) Object(kind spec.Kind, name string) access.Object {
	if entry := v.Entry(kind, name); entry != nil {
		return entry.Object()
	}
	return access.Object{Kind: kind, Name: name}
}

// All gives the live definitions of a kind, by name.
func (v View) All(kind spec.Kind) iter.Seq[*Entry] { return v.After(kind, "") }

// After gives the live definitions of a kind whose names come after one, by name.
func (v View) After(kind spec.Kind, name string) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		v.treeOf(kind).byName.AscendGreaterOrEqual(item{key: name}, func(s item) bool {
			return s.key == name || s.entry.Retired || yield(s.entry)
		})
	}
}

// TriggersAfter lists the triggers that fire when a run of a job or a job set ends.
func (v View) TriggersAfter(ref spec.Ref) []*Entry {
	return v.indexed(indexPrefix(spec.Triggers, ref.String()))
}

// FileTriggers lists the live triggers that fire on files.
func (v View) FileTriggers() []*Entry { return v.indexed(indexPrefix(spec.Triggers, "file")) }

func (v View) indexed(prefix string) (entries []*Entry) {
	v.unpinned().index.AscendGreaterOrEqual(item{key: prefix}, func(s item) bool {
		if !strings.HasPrefix(s.key, prefix) {
			return false
		}
		entries = append(entries, s.entry)
		return true
	})
	return entries
}

// Every gives the live and the retired definitions of a kind, by name.
func (v View) Every(kind spec.Kind) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		v.treeOf(kind).byName.Ascend(func(s item) bool { return yield(s.entry) })
	}
}
