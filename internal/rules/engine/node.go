package engine

// A Node is a request in memory.
type Node struct {
	Record

	run      *Run  // nil for a request that is only foreseen, and is not in its run
	unit     *unit // nil below a request that was kept whole
	parent   *Node
	kids     []*Node
	graph    *graphState
	alarm    Instant
	extended *extension
	rare     *rareKids

	storedAt *location // nil for none, as once it has ended

	live, failed int32 // of its kids: unfinished; ERROR or ABORTED
	running      int32 // tasks at work, in it and below it
	doubts       int32 // requests in doubt, in it and below it
	dirty, todo  bool
	inBacklog    bool
	size         int // as last counted in the run's
}

// edit returns the record for a change, and lists the request for the next commit.
func (n *Node) edit() *Record {
	if !n.dirty && n.run != nil {
		n.dirty = true
		n.run.Changes.Nodes = append(n.run.Changes.Nodes, n)
	}
	return &n.Record
}

// editDetail is edit, for the record's Detail.
func (n *Node) editDetail() *Detail {
	record := n.edit()
	if record.Detail == nil {
		record.Detail = &Detail{}
	}
	return record.Detail
}

// enter moves a request to a phase.
func (n *Node) enter(phase Phase) {
	n.count(-1)
	n.edit().Phase = phase
	n.count(+1)
}

// count adds a request to its ancestors' tallies, or takes it out. Any change of phase stands
// between the two, so that no decision has to read a request's siblings.
func (n *Node) count(change int32) {
	if n.marked(MarkReplaced) {
		return
	}
	if n.InDoubt() {
		for at := n; at != nil; at = at.parent {
			at.doubts += change
		}
	}
	if n.parent != nil && n.Phase != PhaseEnded {
		n.parent.live += change
	} else if n.parent != nil && n.State.Failed() {
		n.parent.failed += change
	}
	if n.Phase == PhaseClaimed && !n.watchesFile() {
		for at := n; at != nil; at = at.parent {
			at.running += change
		}
	}
}

// IsForeseen reports whether a request is only imagined, to see what it would be given or would do.
func (n *Node) IsForeseen() bool { return n.run == nil }

// Above returns a request's parent, or nil.
func (n *Node) Above() *Node { return n.parent }

func (n *Node) lastKid() *Node {
	if len(n.kids) == 0 {
		return nil
	}
	return n.kids[len(n.kids)-1]
}

func (n *Node) postKid() *Node {
	if last := n.lastKid(); last != nil && last.Role == RolePost {
		return last
	}
	return nil
}
