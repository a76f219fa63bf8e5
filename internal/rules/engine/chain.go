package engine

import (
	"maps"
	"slices"
)

// Each run of a chain has a copy of nearly all that the one before did, so most of the runs in the
// middle no longer count for anything. A restart notes the few requests of theirs that still do, and
// later ones read only those.

// largestPart is how many requests of a run are worth listing. With more, all of it is read.
const largestPart = 2000

// partsOf returns Restart.Parts for a restart of a chain that has some past: those that its newest
// run knew, and that of the run before it.
func partsOf(chain []*Run, p *past) map[int64][]int64 {
	newest := chain[len(chain)-1]
	if len(chain) < 2 {
		return nil
	}
	parts, before := newest.Header.Restart.Parts, chain[len(chain)-2]
	needed := map[*Node]bool{before.Root(): true}
	if before.Len() <= largestPart || !p.addNeeded(before, needed) {
		return parts
	}
	part := NewRun(before.Header, before.plan, before.world, nil)
	var ids []int64
	for _, n := range before.nodes {
		if needed[n] {
			record := n.clone()
			record.Seq, ids = part.Len(), append(ids, n.ID)
			part.Load(&record)
		}
	}
	// A request can count without being anyone's latest, such as one that undid another. So try it.
	if !p.equals(recall(append(slices.Clone(chain[:len(chain)-2]), part, newest))) {
		return parts
	}
	all := map[int64][]int64{before.ID(): ids}
	maps.Copy(all, parts)
	return all
}

// addNeeded adds the requests of a run that a past has, with all that they can lead to. It fails if they are too many.
func (p *past) addNeeded(run *Run, needed map[*Node]bool) bool {
	if n := p.latest; n != nil && n.run == run && len(needed) <= largestPart {
		addTree(n, needed)
	}
	for _, kid := range p.children() {
		if !kid.addNeeded(run, needed) {
			return false
		}
	}
	return len(needed) <= largestPart
}

// addTree adds a request, all above and below it, and those that hold their input lists.
func addTree(n *Node, needed map[*Node]bool) {
	for _, end := range [...]*Node{n, n.run.byID[n.Input.Request]} {
		for at := end; at != nil; at = at.parent {
			needed[at] = true
		}
	}
	for _, kid := range n.children() {
		addTree(kid, needed)
	}
}

func (p *past) equals(other *past) bool {
	sameLatest := p.latest == other.latest || p.latest != nil && other.latest != nil && p.latest.ID == other.latest.ID
	return sameLatest && p.reopened == other.reopened && maps.EqualFunc(p.children(), other.children(), (*past).equals)
}
