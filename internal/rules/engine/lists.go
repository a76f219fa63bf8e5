package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// Lists never change, and requests share them: an output becomes an input, a value is handed down to
// every iteration. A long one is counted once, stored once, and sent to an agent once. In a stored
// record a stub stands in its place.

const (
	longListBytes = 8 << 10
	// itemOverhead is what an item takes in memory beside its text.
	itemOverhead = 16
	stubPrefix   = "\x00" // which no item has
)

// A LongList is one that is kept apart from the requests that have it.
type LongList struct {
	Items []string

	size    int
	digest  string
	stored  bool
	checked []*spec.Parameter // those that it is known to suit
}

// Digest names the list by its content.
func (l *LongList) Digest() string {
	if l.digest == "" {
		hash := sha256.New()
		var buffer []byte
		for _, item := range l.Items {
			buffer = append(binary.AppendUvarint(buffer[:0], uint64(len(item))), item...)
			hash.Write(buffer)
		}
		l.digest = hex.EncodeToString(hash.Sum(nil)[:16])
	}
	return l.digest
}

// A listIdentity tells a list by where it is in memory, so that it need not be read to be known.
type listIdentity struct {
	first *string
	count int
}

// longLists are those of one run.
type longLists struct {
	byIdentity map[listIdentity]*LongList
	byDigest   map[string]*LongList // those that are stored
	stubbed    []*Node              // loaded, and waiting for FillLists
}

func sizeOf(items []string) int { return spec.ListBytes(items) + itemOverhead*len(items) }

// longList returns a list's entry, or nil if it is short. One that only looks like a stub counts as long.
func (r *Run) longList(items []string) *LongList {
	if len(items) == 0 {
		return nil
	}
	identity := listIdentity{&items[0], len(items)}
	if known := r.lists.byIdentity[identity]; known != nil {
		return known
	}
	size := sizeOf(items)
	if size < longListBytes && !strings.HasPrefix(items[0], stubPrefix) {
		return nil
	}
	if r.lists.byIdentity == nil {
		r.lists.byIdentity, r.lists.byDigest = map[listIdentity]*LongList{}, map[string]*LongList{}
	}
	list := &LongList{Items: items, size: size}
	r.lists.byIdentity[identity] = list
	r.grow(size)
	return list
}

// LongInput returns a request's input list if it is a long one, or nil.
func (r *Run) LongInput(n *Node) *LongList { return r.longList(r.input(n)) }

// checkValue holds a value against its parameter. A long list is checked once, however many requests are given it.
func (r *Run) checkValue(p *spec.Parameter, value spec.Value) error {
	long := r.longList(value.List)
	if long != nil && slices.Contains(long.checked, p) {
		return nil
	}
	if err := checkValueSize(value); err != nil {
		return err
	}
	err := r.plan.check(p, value.Items())
	if long != nil && err == nil {
		long.checked = append(long.checked, p)
	}
	return err
}

// A Stub stands for a list that is not at hand.
type Stub struct {
	Digest      string // empty if it is not stored apart
	Count, Size int
}

// List is the stub in the form of a list.
func (s Stub) List() []string {
	return []string{fmt.Sprintf("%s%d %d %s", stubPrefix, s.Count, s.Size, s.Digest)}
}

// StubOf reads a list that is a stub.
func StubOf(list []string) (s Stub, isStub bool) {
	if len(list) != 1 || !strings.HasPrefix(list[0], stubPrefix) {
		return s, false
	}
	_, _ = fmt.Sscan(list[0][len(stubPrefix):], &s.Count, &s.Size, &s.Digest) // it may have no digest
	return s, true
}

// eachList calls f with each list of a record that can be stored apart.
func (r *Record) eachList(f func([]string)) {
	f(r.Output)
	if d := r.Detail; d != nil {
		f(d.Input)
		f(d.Items)
		d.eachValue(func(value Value) { f(value.List) })
	}
}

func (d *Detail) eachValue(f func(Value)) {
	for _, values := range [...]Values{d.Values, d.Set} {
		for _, value := range values {
			f(value)
		}
	}
	for _, values := range d.Answers {
		for _, value := range values {
			f(value)
		}
	}
	for _, value := range d.Unset {
		if value != nil {
			f(*value)
		}
	}
}

// ReplaceLists puts f's result in the place of each list that eachList finds. It changes nothing that the record shares.
func (r *Record) ReplaceLists(f func([]string) []string) {
	r.Output = f(r.Output)
	if r.Detail == nil {
		return
	}
	replace := func(values Values) Values {
		replaced := maps.Clone(values)
		for name, value := range replaced {
			value.List = f(value.List)
			replaced[name] = value
		}
		return replaced
	}
	d := *r.Detail
	d.Input, d.Items, d.Values, d.Set = f(d.Input), f(d.Items), replace(d.Values), replace(d.Set)
	d.Answers = maps.Clone(d.Answers)
	for source, values := range d.Answers {
		d.Answers[source] = replace(values)
	}
	d.Unset = maps.Clone(d.Unset)
	for name, value := range d.Unset {
		if value != nil {
			d.Unset[name] = new(*value)
			d.Unset[name].List = f(value.List)
		}
	}
	r.Detail = &d
}

// Stubs lists those that a record has.
func (r *Record) Stubs() (stubs []Stub) {
	r.eachList(func(list []string) {
		if stub, isStub := StubOf(list); isStub {
			stubs = append(stubs, stub)
		}
	})
	return stubs
}

// ToStore returns a request's record with stubs for its long lists. It adds those that are not stored yet to Changes.Lists.
func (r *Run) ToStore(n *Node) *Record {
	hasLong := false
	n.eachList(func(list []string) { hasLong = hasLong || r.longList(list) != nil })
	if !hasLong {
		return &n.Record
	}
	record := n.Record
	record.ReplaceLists(func(items []string) []string {
		list := r.longList(items)
		if list == nil {
			return items
		}
		if !list.stored && r.lists.byDigest[list.Digest()] == nil && !slices.Contains(r.Changes.Lists, list) {
			r.Changes.Lists = append(r.Changes.Lists, list)
		}
		return Stub{list.Digest(), len(items), list.size}.List()
	})
	return &record
}

func (r *Run) noteListStored(list *LongList) {
	list.stored, r.lists.byDigest[list.digest] = true, list
}

// MissingLists returns the stubs of the lists that the loaded requests have, and that the run has not.
func (r *Run) MissingLists() (missing []Stub) {
	seen := map[string]bool{}
	for _, n := range r.lists.stubbed {
		for _, stub := range n.Stubs() {
			if r.lists.byDigest[stub.Digest] == nil && !seen[stub.Digest] {
				seen[stub.Digest], missing = true, append(missing, stub)
			}
		}
	}
	return missing
}

// FillLists completes the loaded requests, given their missing lists by digest. It fails if one is still missing.
func (r *Run) FillLists(found map[string][]string) (err error) {
	for digest, items := range found {
		if list := r.longList(items); list != nil {
			list.digest = digest
			r.noteListStored(list)
		}
	}
	for _, n := range r.lists.stubbed {
		n.ReplaceLists(func(items []string) []string {
			stub, isStub := StubOf(items)
			if !isStub {
				return items
			}
			if list := r.lists.byDigest[stub.Digest]; list != nil {
				return list.Items
			}
			err = fmt.Errorf("a list of request %d is missing", n.ID)
			return nil
		})
		r.weigh(n)
	}
	r.lists.stubbed, r.Changes.Bytes = nil, 0
	return err
}

// distinct sorts texts in place, and drops the repeats.
func distinct(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
