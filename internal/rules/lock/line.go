package lock

import (
	"cmp"
	"maps"
	"slices"
)

// A place is where locks can conflict. A lock that an ancestor holds is contended for only among
// that ancestor's descendants, in a place of their own.
type place struct {
	within int64
	target string
	global string
}

// A line is the holders of one lock and, in order of arrival, the waiters that are not paused.
type line struct {
	place    place
	name     string
	holders  map[*entry]Lock // with the limit and the units that each asks for
	waiters  []*entry
	wideners []*entry // the waiters that do not queue
	several  int      // how many of the waiters are in other lines too
}

// placesOf lists where a lock is contended for: within the nearest ancestor that holds it, or else
// everywhere; and for an exclusive one, also within each nearer ancestor that has a named lock there.
func (t *Table) placesOf(e *entry, lock Lock) []place {
	p := place{target: lock.Target}
	if lock.Target == "" {
		p.global = lock.Name
	}
	var places []place
	for _, ancestor := range e.Above {
		within := place{ancestor, p.target, p.global}
		if t.holds(ancestor, lock.Target, func(name string) bool { return name == lock.Name || name == "" }) {
			return append(places, within)
		}
		if t.holds(ancestor, lock.Target, func(string) bool { return lock.Name == "" }) {
			places = append(places, within)
		}
	}
	return append(places, p)
}

// holds reports whether a request has a lock on a target, with a name that matches.
func (t *Table) holds(request int64, target string, matches func(name string) bool) bool {
	holder := t.entries[request]
	if holder == nil { // the table or the run is a stale copy, and the commit will be refused
		return false
	}
	locks := holder.Locks
	at, _ := slices.BinarySearchFunc(locks, target, func(l Lock, target string) int { return cmp.Compare(l.Target, target) })
	for ; at < len(locks) && locks[at].Target == target; at++ {
		if matches(locks[at].Name) {
			return true
		}
	}
	return false
}

// tidy forgets a line that nobody is in.
func (t *Table) tidy(l *line) {
	if len(l.holders) > 0 || len(l.waiters) > 0 {
		return
	}
	lines := t.places[l.place]
	delete(lines, l.name)
	if len(lines) == 0 {
		delete(t.places, l.place)
	}
}

func (t *Table) ancestorHoldsIn(p place, e *entry) bool {
	for _, l := range t.places[p] {
		for _, ancestor := range e.Above {
			if _, holds := l.holders[t.entries[ancestor]]; holds {
				return true
			}
		}
	}
	return false
}

func (t *Table) line(p place, name string) *line {
	lines := t.places[p]
	if lines == nil {
		lines = map[string]*line{}
		t.places[p] = lines
	}
	if lines[name] == nil {
		lines[name] = &line{place: p, name: name, holders: map[*entry]Lock{}}
	}
	return lines[name]
}

// conflicting lists the lines whose lock excludes that of l, l's own among them.
func (t *Table) conflicting(l *line) []*line {
	if l.place.global != "" { // it has a place to itself
		return []*line{l}
	}
	lines := t.places[l.place]
	if l.name == "" {
		return slices.Collect(maps.Values(lines))
	}
	var found []*line
	for _, name := range []string{l.name, ""} {
		if other := lines[name]; other != nil {
			found = append(found, other)
		}
	}
	return found
}
