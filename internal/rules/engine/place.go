package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A place is a path, with what the definitions have there and what has been done there.
type place struct {
	path, key string
	unit      *unit
	past      *past
	request   *Node // in the newest run; a step that has been undone has no past, but may have this
}

// approves reports whether an approval is at a place or below it. One among subrequests is known by having run.
func (p place) approves() bool { return p.unit.approves || len(p.past.approvals(nil)) > 0 }

// trail lists the places from the root down to a path.
func (p place) trail(plan *Plan, path string) ([]place, error) {
	trail := []place{p}
	for key := range strings.SplitSeq(path, "/") {
		next := place{path: JoinPath(p.path, key), key: key, unit: p.unit.child(key)}
		if p.past != nil {
			next.past = p.past.kid(key)
		}
		if p.request != nil {
			next.request = p.request.kidByKey(key)
		}
		ran := next.request
		if next.past != nil {
			ran = next.past.latest
		}
		if ran != nil && ran.Role == RoleSubrequest {
			next.unit = plan.unit(spec.Ref{Kind: spec.Jobs, Name: ran.Job})
		}
		// Only a step has its id in the definitions; an item or a target is known by having run.
		if next.unit == nil || (next.unit.id == "" && ran == nil) {
			return nil, fmt.Errorf("the run has no step %.200q%s", next.path, nearest(path, trail[0].paths(nil)))
		}
		trail, p = append(trail, next), next
	}
	return trail, nil
}

// trailTo is the trail to a request through the run's own requests.
func (r *Run) trailTo(n *Node) ([]place, error) {
	own := &past{}
	own.learn(r.Root())
	trail, err := place{unit: r.Root().unit, past: own, request: r.Root()}.trail(r.plan, n.Path)
	if err != nil {
		return nil, wire.Conflictf("%s is part of a result that was kept under other definitions; name a step above it", n.name())
	}
	return trail, nil
}

// paths adds some of the paths below a place that its definitions have.
func (p place) paths(found []string) []string {
	if p.unit.body == nil || p.unit.body.iteration != nil {
		return found
	}
	for _, step := range p.unit.body.steps {
		if len(found) < hintsCompared {
			kid := place{path: JoinPath(p.path, step.id), unit: step}
			found = kid.paths(append(found, kid.path))
		}
	}
	return found
}

func (p place) isPost(key string) bool { return p.unit.post != nil && p.unit.child(key) == p.unit.post }

// following lists the children of a place that come after one of them, and have run.
func (p place) following(key string) []string {
	if p.isPost(key) {
		return nil
	}
	follows := func(string) bool { return false }
	if p.unit.iterates() {
		from, _ := strconv.Atoi(key)
		follows = func(other string) bool {
			index, _ := strconv.Atoi(other)
			return p.unit.body.stepset.Type == spec.IterativeSerial && index > from
		}
	} else if b := p.unit.body; b != nil {
		follows = b.among(b.reachedFrom(b.index[key]))
	}
	return p.keysWhere(func(other string, kid *Node) bool { return kid.Role == RolePost || follows(other) })
}

// preceding lists the children of a place that one of them comes after, and that have run.
func (p place) preceding(key string) []string {
	precedes := func(string) bool { return p.isPost(key) }
	if b := p.unit.body; b != nil && !p.unit.iterates() && !p.isPost(key) {
		precedes = b.among(b.leadingTo(b.index[key]))
	}
	return p.keysWhere(func(other string, kid *Node) bool { return kid.Role != RolePost && precedes(other) })
}

func (p place) keysWhere(test func(key string, latest *Node) bool) (keys []string) {
	if p.past == nil {
		return nil
	}
	for key, kid := range p.past.children() {
		if test(key, kid.latest) {
			keys = append(keys, strings.TrimPrefix(key, "/"))
		}
	}
	slices.Sort(keys)
	return keys
}

// among makes a test of a step's id out of a mark for each slot.
func (b *body) among(slots []bool) func(id string) bool {
	return func(id string) bool {
		slot, found := b.index[id]
		return found && slots[slot]
	}
}
