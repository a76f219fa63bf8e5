// Package engine decides what a run does next. It does no I/O: a Run takes an event, changes its
// requests in memory, and lists the changes for its caller to store. It behaves the same whoever
// drives it: the scheduler, a restart's preview or a forecast differ only in the World that they give it.
//
// Every request, whatever it runs, goes through the phases of advance.go. Job sets, stepsets,
// targets and subrequests differ only in their flow, which says what starts next and how it ends.
package engine

import (
	"slices"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Run is a tree of requests. It is not safe for concurrent use.
type Run struct {
	Header  *Header
	Changes Changes

	plan  *Plan
	world World
	past  *past // what the earlier runs of its chain did

	chain []*Run

	nodes  []*Node // by Seq
	byID   map[int64]*Node
	labels map[Label]*Label // of those that were loaded
	stored int              // how many of nodes have been stored
	alarms alarms

	slicing slicing
	lists   longLists
	bytes   int

	lastStoredAt *location // for the next request to share

	// These remember the last answer of targetTypes and of downAgent, which each task of a large job asks for.
	lastTypes struct {
		of    *Node
		types []string
	}
	lastDown struct {
		of    *Node
		at    Instant
		agent string
	}

	now  Instant
	todo []*Node // to advance before the present event is done with
}

// NewRun makes a run with no requests yet: Admit or Load gives it those.
// For a restart, chain holds the earlier runs, oldest first.
func NewRun(header *Header, plan *Plan, world World, chain []*Run) *Run {
	r := &Run{Header: header, plan: plan, world: world, byID: map[int64]*Node{}}
	if header.Restart != nil && chain != nil {
		r.chain, r.past = chain, recall(chain)
		r.past.prepareFor(header.Restart)
	}
	return r
}

// Root returns the root request.
func (r *Run) Root() *Node { return r.nodes[0] }

// ID is the root's.
func (r *Run) ID() int64 { return r.nodes[0].ID }

// firstOfChain is the id of the run that this one's restart chain began with, which may be its own.
func (r *Run) firstOfChain() int64 {
	if r.Header.Restart != nil {
		return r.Header.Restart.Chain[0]
	}
	return r.ID()
}

// Len is the number of requests.
func (r *Run) Len() int { return len(r.nodes) }

// Nodes lists the requests, parents first.
func (r *Run) Nodes() []*Node { return r.nodes }

// Node returns a request of the run, or nil.
func (r *Run) Node(id int64) *Node { return r.byID[id] }

// IsNew reports whether a request has never been stored.
func (r *Run) IsNew(n *Node) bool { return n.Seq >= r.stored }

// Stored tells the run that its changes are committed.
func (r *Run) Stored() {
	for _, n := range r.Changes.Nodes {
		n.dirty = false
		r.noteStored(n)
	}
	for _, list := range r.Changes.Lists {
		r.noteListStored(list)
	}
	r.Changes, r.stored = Changes{}, len(r.nodes)
}

// Discard drops the requests that were never stored. It returns the Seq of the others that have
// changed: their stored records must be loaded before the run is used again.
func (r *Run) Discard() (stale []int) {
	for _, n := range r.Changes.Nodes {
		n.dirty = false
		if !r.IsNew(n) {
			stale = append(stale, n.Seq)
		}
	}
	for _, n := range slices.Backward(r.nodes[r.stored:]) {
		n.unlink()
		n.alarm = 0
		r.bytes -= n.size
		delete(r.byID, n.ID)
		if n.parent != nil {
			n.parent.graph = nil
		}
	}
	r.nodes, r.Changes = r.nodes[:r.stored], Changes{}
	r.dropBacklog()
	return stale
}

// Load adds or replaces a stored request. Those that the run lacks must come in order of Seq.
// If it has stubs, FillLists must follow before the run is used.
func (r *Run) Load(record *Record) {
	if r.labels == nil {
		r.labels = map[Label]*Label{}
	}
	if r.labels[*record.Label] == nil {
		r.labels[*record.Label] = record.Label
	}
	record.Label = r.labels[*record.Label]
	var n *Node
	if record.Seq < len(r.nodes) {
		n = r.nodes[record.Seq]
		n.replaceRecord(record)
	} else {
		n = &Node{Record: *record, parent: r.byID[record.Parent]}
		n.unit = r.unitOf(n)
		r.attach(n)
	}
	if n.parent != nil {
		n.parent.graph = nil
	}
	r.stored = len(r.nodes)
	r.now = max(r.now, n.Created, n.Started, n.Ended)
	n.alarm = 0
	r.noteStored(n)
	r.setAlarm(n)
	if len(n.Stubs()) > 0 {
		r.lists.stubbed = append(r.lists.stubbed, n)
	} else {
		r.weigh(n)
	}
	r.Changes.Bytes = 0
	r.noteCopying(n)
	r.slicing.rescan = r.slicing.rescan || r.Root().marked(MarkUnsettled)
}

// unitOf finds what a request runs from its place under its parent.
func (r *Run) unitOf(n *Node) *unit {
	parent := n.parent
	switch {
	case r.plan == nil:
		return nil
	case parent == nil:
		return r.plan.unit(r.Header.Runnable.Ref())
	case parent.unit == nil || parent.marked(MarkKept):
		return nil
	}
	switch n.Role {
	case RoleIteration:
		return parent.unit.body.iteration
	case RoleTarget:
		return parent.unit.perTarget
	case RoleSubrequest:
		return r.plan.unit(spec.Ref{Kind: spec.Jobs, Name: parent.detail().Subrequests[n.Slot].Job})
	case RolePost:
		return parent.unit.post
	case RoleApproval:
		return parent.detail().Approvals[n.Slot].unit()
	case RoleSender:
		return parent.unit.sender
	default:
		return parent.unit.body.steps[n.Slot]
	}
}

func (r *Run) attach(n *Node) {
	n.run, r.nodes = r, append(r.nodes, n)
	r.byID[n.ID] = n
	n.link()
}

// tick reads the clock. Within a run it never goes back, whichever server reads it.
func (r *Run) tick() { r.now = max(r.now, At(r.world.Now())) }
