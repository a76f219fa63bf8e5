package catalog

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/google/btree"

	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A snapshot is all the definitions at one revision. Its trees are copied on write, so the next
// snapshot costs only as much as what changed, and an old one lasts as long as a run holds it.
type snapshot struct {
	store.Mark
	kinds map[spec.Kind]kindTree
	index *btree.BTreeG[item] // by indexKey

	isDraft bool // it has entries that are not committed
}

// A kindTree holds the definitions of one kind.
type kindTree struct {
	byName  *btree.BTreeG[item]
	changed int64
}

type item struct {
	key   string
	entry *Entry
}

func newTree() *btree.BTreeG[item] {
	return btree.NewG(16, func(a, b item) bool { return a.key < b.key })
}

func emptySnapshot() *snapshot {
	s := &snapshot{kinds: map[spec.Kind]kindTree{}, index: newTree()}
	for _, kind := range spec.Kinds {
		s.kinds[kind] = kindTree{byName: newTree()}
	}
	return s
}

// with returns a snapshot that has some entries in place of those of their names. Only one
// goroutine at a time may call it, since cloning marks the trees that it clones.
func (s *snapshot) with(entries []*Entry) *snapshot {
	next := &snapshot{Mark: s.Mark, kinds: maps.Clone(s.kinds), index: s.index.Clone()}
	for _, entry := range entries {
		next.Revision = max(next.Revision, entry.Revision)
		tree, known := next.kinds[entry.Kind]
		if !known {
			continue // a newer server has saved it, and nothing that this one runs can use it
		}
		if tree.byName == s.kinds[entry.Kind].byName {
			tree.byName = tree.byName.Clone()
		}
		tree.changed = max(tree.changed, entry.Revision)
		next.kinds[entry.Kind] = tree

		old, replaced := tree.byName.Delete(item{key: entry.Name})
		if !entry.Gone {
			tree.byName.ReplaceOrInsert(item{entry.Name, entry})
		}
		if replaced {
			next.index.Delete(item{key: indexKey(old.entry)})
		}
		if key := indexKey(entry); key != "" {
			next.index.ReplaceOrInsert(item{key, entry})
		}
	}
	return next
}

// indexKey files a credential under its set and target, and an after or file trigger under what it follows.
// It is "" for all else.
func indexKey(entry *Entry) string {
	switch {
	case !entry.Live():
	case entry.Kind == spec.Credentials:
		credential := entry.Definition().(*spec.Credential)
		return indexPrefix(entry.Kind, credential.Set, credential.Target) + entry.Name
	case entry.Kind == spec.Triggers && mayFollowEvents(entry.Raw):
		if trigger := entry.Definition().(*spec.Trigger); trigger.After != nil {
			return indexPrefix(entry.Kind, trigger.After.Ref().String()) + entry.Name
		} else if trigger.File != nil {
			return indexPrefix(entry.Kind, "file") + entry.Name
		}
	}
	return ""
}

// mayFollowEvents looks for an after or a file block in a trigger's text, so that the others need not be parsed.
func mayFollowEvents(raw []byte) bool {
	return bytes.Contains(raw, []byte(`"after"`)) || bytes.Contains(raw, []byte(`"file"`))
}

func indexPrefix(kind spec.Kind, parts ...string) string {
	return string(kind) + separator + strings.Join(parts, separator) + separator
}

// separator is in no stored text.
const separator = "\x00"

// pinnedKinds are those that a run sees as they were when it was submitted.
var pinnedKinds = []spec.Kind{spec.Jobs, spec.JobSets, spec.Stepsets, spec.Targets, spec.Calendars}

func pinned(kind spec.Kind) bool { return slices.Contains(pinnedKinds, kind) }
