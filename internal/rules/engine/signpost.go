package engine

import (
	"cmp"
	"slices"
)

// A Signpost says that, among a few consecutive requests of a run, some wait in a queue, are held
// by an agent process, or have a lock claim. Signposts are how those are found without their run.
// One serves many requests and outlasts their changes, so it is cheaper than an index entry for each.
type Signpost struct {
	Kind     string
	Name     string // of the queue or the process
	Priority int    // in a queue

	Run, First int64 // First is the id of the request at From: in a queue, the first to wait there
	From, To   int   // by Seq
}

// The kinds of Signpost.
const (
	ToQueue   = "queue"
	ToProcess = "process"
	ToLocks   = "locks"
)

// signpostSpan is how many requests share signposts, and so are read to find one.
const signpostSpan = 32

// A location is what a request can be looked for by.
type location struct {
	queue, process string
	locking        bool
}

var nowhere location

func (r *Record) location() location { return location{r.Queue, r.Process, r.Claim() != nil} }

func (n *Node) storedLocation() location { return *cmp.Or(n.storedAt, &nowhere) }

func (r *Run) noteStored(n *Node) {
	at := n.location()
	n.storedAt = nil
	if at == nowhere {
		return
	}
	if r.lastStoredAt == nil || *r.lastStoredAt != at {
		r.lastStoredAt = new(at)
	}
	n.storedAt = r.lastStoredAt
}

// Signposts returns those that the run's changes add, and those that they remove.
func (r *Run) Signposts() (added, removed []Signpost) {
	const usualCount = 4 // in one span; so many stay on the stack
	before, after := make([]Signpost, 0, usualCount), make([]Signpost, 0, usualCount)
	seen := map[int]bool{}
	for _, changed := range r.Changes.Nodes {
		from := changed.Seq - changed.Seq%signpostSpan
		if seen[from] || changed.storedLocation() == changed.location() {
			continue
		}
		seen[from] = true
		before, after = before[:0], after[:0]
		for _, n := range r.nodes[from:min(from+signpostSpan, len(r.nodes))] {
			if n.storedAt != nil {
				before = r.appendSignposts(before, n, *n.storedAt)
			}
			if at := n.location(); at != nowhere {
				after = r.appendSignposts(after, n, at)
			}
		}
		added, removed = appendMissing(added, after, before), appendMissing(removed, before, after)
	}
	return added, removed
}

// AllSignposts returns those that the run needs, whatever has been stored.
func (r *Run) AllSignposts() (all []Signpost) {
	for span := range slices.Chunk(r.nodes, signpostSpan) {
		var posts []Signpost
		for _, n := range span {
			posts = r.appendSignposts(posts, n, n.location())
		}
		all = append(all, posts...)
	}
	return all
}

// appendSignposts adds those that a request at a location needs, unless an earlier one of its span has added them.
func (r *Run) appendSignposts(posts []Signpost, n *Node, at location) []Signpost {
	from := n.Seq - n.Seq%signpostSpan
	post := func(kind, name string, priority int, first *Node) {
		if !slices.ContainsFunc(posts, func(p Signpost) bool { return p.Kind == kind && p.Name == name && p.Priority == priority }) {
			posts = append(posts, Signpost{kind, name, priority, r.ID(), first.ID, first.Seq, from + signpostSpan - 1})
		}
	}
	if at.queue != "" {
		post(ToQueue, at.queue, n.Priority, n)
	}
	if at.process != "" {
		post(ToProcess, at.process, 0, r.nodes[from])
	}
	if at.locking {
		post(ToLocks, "", 0, r.nodes[from])
	}
	return posts
}

// appendMissing appends those of some signposts that others lack.
func appendMissing(to, some, others []Signpost) []Signpost {
	for _, post := range some {
		if !slices.Contains(others, post) {
			to = append(to, post)
		}
	}
	return to
}
