package spec

import (
	"iter"
	"strings"
)

// demands sum a definition up for whatever runs it.
type demands struct {
	own       declarations
	uses      table[use, place]                  // the names that it reads, and does not declare
	required  table[requirementKey, requirement] // the values that it must be given
	declared  table[string, access]              // the names that it, or anything that it passes values to, declares
	receivers table[string, *table[limitsKey, receiver]]
	typed     table[string, *Job] // the jobs that get its targets, by their target_types
	open      bool                // a part is not known yet, so it may take any name
	requests  int                 // the fewest in a run where all succeeds
}

// access says whether a declared name can be given a value from outside; the higher, the more so.
type access uint8

const (
	undeclared access = iota
	onlySecret
	onlyReadOnly
	settable
)

func (d *declaration) access() access {
	switch {
	case d.ReadOnly:
		return onlyReadOnly
	case d.Secret:
		return onlySecret
	}
	return settable
}

// A requirement is a parameter that will not do unless it is given a value.
type requirement struct {
	attribute string // values, or list_values
	why       string // such as: is required by jobs/load
}

func (d *declaration) requirement(why string) requirement {
	if d.IsList() {
		return requirement{"list_values", why}
	}
	return requirement{"values", why}
}

type requirementKey struct {
	name   string
	secret bool // only a binding, or a submission to the root, meets it
	late   bool // a step may run before it, and set the value in a set that declares it
}

// A receiver is a parameter that a value reaches by its name.
type receiver struct {
	of Ref
	*declaration
}

// A limitsKey is the same for parameters that accept the same values.
type limitsKey struct{ kind, pattern, allowed string }

func (r receiver) key() limitsKey {
	return limitsKey{r.Type, r.Pattern, strings.Join(r.Allowed, "\x00")}
}

func (d *demands) receive(name string, key limitsKey, r receiver) {
	if d.receivers.get(name) == nil {
		d.receivers.add(name, &table[limitsKey, receiver]{})
	}
	d.receivers.get(name).add(key, r)
}

func (d *demands) declare(name string, a access) {
	d.declared.set(name, max(a, d.declared.get(name)))
}

// A table is a map that keeps the order of its keys, so that faults come in the order of the
// definitions. Its zero value is empty.
type table[K comparable, V any] struct {
	keys   []K
	values map[K]V
}

func (t *table[K, V]) get(key K) V { return t.values[key] }

func (t *table[K, V]) set(key K, value V) {
	t.add(key, value)
	t.values[key] = value
}

// add keeps the value that the key already has, if any.
func (t *table[K, V]) add(key K, value V) {
	if _, found := t.values[key]; found {
		return
	}
	if t.values == nil {
		t.values = map[K]V{}
	}
	t.keys, t.values[key] = append(t.keys, key), value
}

func (t *table[K, V]) all() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for i := 0; t != nil && i < len(t.keys); i++ {
			if !yield(t.keys[i], t.values[t.keys[i]]) {
				return
			}
		}
	}
}
