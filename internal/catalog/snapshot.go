package catalog

import (
	"maps"
	"slices"

	"github.com/google/btree"

	"github.com/tejun-scheduler/tejun/internal/store"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A snapshot is all the definitions at one revision. Its trees are copied on write, so the next
// snapshot costs only as much as what changed, and an old one lasts as long as a run holds it.
type snapshot struct {
	store.Mark
	kinds       map[spec.Kind]shelf
	credentials *btree.BTreeG[slot] // by set, target and name
}

// A shelf holds the definitions of one kind.
type shelf struct {
	byName  *btree.BTreeG[slot]
	changed int64
}

type slot struct {
	key   string
	entry *Entry
}

func newTree() *btree.BTreeG[slot] {
	return btree.NewG(16, func(a, b slot) bool { return a.key < b.key })
}

func emptySnapshot() *snapshot {
	s := &snapshot{kinds: map[spec.Kind]shelf{}, credentials: newTree()}
	for _, kind := range spec.Kinds {
		s.kinds[kind] = shelf{byName: newTree()}
	}
	return s
}

// with returns a snapshot that has some entries in place of those of their names. Only one
// goroutine at a time may call it, since cloning marks the trees that it clones.
func (s *snapshot) with(entries []*Entry) *snapshot {
	next := &snapshot{Mark: s.Mark, kinds: maps.Clone(s.kinds), credentials: s.credentials.Clone()}
	for _, entry := range entries {
		shelf := next.kinds[entry.Kind]
		if shelf.byName == s.kinds[entry.Kind].byName {
			shelf.byName = shelf.byName.Clone()
		}
		shelf.changed = max(shelf.changed, entry.Revision)
		next.kinds[entry.Kind] = shelf
		next.Revision = max(next.Revision, entry.Revision)

		old, replaced := shelf.byName.Delete(slot{key: entry.Name})
		if !entry.Gone {
			shelf.byName.ReplaceOrInsert(slot{entry.Name, entry})
		}
		if entry.Kind == spec.Credentials && replaced {
			next.credentials.Delete(credentialSlot(old.entry))
		}
		if entry.Kind == spec.Credentials && !entry.Gone {
			next.credentials.ReplaceOrInsert(credentialSlot(entry))
		}
	}
	return next
}

func credentialSlot(entry *Entry) slot {
	credential := entry.Definition().(*spec.Credential)
	return slot{credential.Set + separator + credential.Target + separator + entry.Name, entry}
}

// separator is in no stored text.
const separator = "\x00"

// pinnedKinds are those that a run sees as they were when it was submitted.
var pinnedKinds = []spec.Kind{spec.Jobs, spec.JobSets, spec.Stepsets, spec.Targets}

func pinned(kind spec.Kind) bool { return slices.Contains(pinnedKinds, kind) }
