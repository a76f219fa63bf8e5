package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/outline"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Upcoming lists the steps that may still come in a run, at or below a path, in the order of the flow.
// made are the run's requests that have not been superseded, parents first. more counts those past the limit.
func Upcoming(h *Header, plan *Plan, root *Record, made []outline.Node, path string, limit int) (steps []wire.Upcoming, more int) {
	r := NewRun(h, plan, nil, nil)
	top := r.skeleton(root, made)
	directives := root.Directives(h)
	var visit func(n *Node)
	visit = func(n *Node) {
		if n.IsForeseen() && (path == "" || strings.HasPrefix(n.Path+"/", path+"/")) {
			if len(steps) < limit {
				steps = append(steps, upcoming(n, directives[n.Path]))
			} else {
				more++
			}
		}
		if n.Phase == PhaseEnded || directives[n.Path].Skip != nil {
			return
		}
		for _, kid := range r.kidsInFlowOrder(n) {
			if more < spec.MaxListItems { // a tree that uses one definition many times over is far larger than its text
				visit(kid)
			}
		}
	}
	visit(top)
	return steps, more
}

func upcoming(n *Node, d Directive) wire.Upcoming {
	return wire.Upcoming{
		Path: n.Path, ParentID: n.Parent, Runnable: spec.Runnable{Job: n.Job, JobSet: n.JobSet}, Stepset: n.Stepset, Task: n.Task,
		Order: n.Slot, Handler: n.unit.answers, Hold: d.Hold.Error(), Skip: d.Skip.Error(), Released: d.Release,
	}
}

// skeleton makes the tree of a run's unfinished requests and their children, with no more than their states.
func (r *Run) skeleton(root *Record, made []outline.Node) *Node {
	top := &Node{Record: *root, unit: r.plan.unit(r.Header.Runnable.Ref())}
	r.attach(top)
	for _, m := range made {
		parent := r.byID[m.ParentID]
		if parent == nil || parent.Phase == PhaseEnded {
			continue
		}
		n := &Node{parent: parent, Record: Record{ID: m.ID, Parent: m.ParentID, Path: m.Path, Seq: len(r.nodes), State: m.State}}
		n.unit = parent.unit.child(n.key())
		if n.unit == nil || m.Path != JoinPath(parent.Path, n.key()) {
			continue // a subrequest, the sending end of a transfer, or an approval that is asked anew
		}
		n.Label = &n.unit.Label
		switch n.unit {
		case parent.unit.post:
			n.Role = RolePost
		case parent.unit.perTarget:
			n.Role = RoleTarget
		case parent.unit.body.iteration:
			n.Role = RoleIteration
		default:
			n.Slot = parent.unit.body.index[n.key()]
		}
		if !m.State.Ended() {
			n.Phase = PhaseFlowing
		}
		r.attach(n)
	}
	return top
}

// kidsInFlowOrder lists a request's unfinished children, and foresees those that may still come.
func (r *Run) kidsInFlowOrder(n *Node) (kids []*Node) {
	for _, kid := range n.kids {
		if kid.Phase != PhaseEnded {
			kids = append(kids, kid)
		}
	}
	if n.postKid() != nil {
		return kids
	}
	var mayCome []bool
	for kid := range r.foreseeKids(n) {
		if kid.Role == RoleStep && mayCome == nil {
			mayCome = n.slotsAhead()
			for _, made := range n.kids {
				mayCome[made.Slot] = false
			}
		}
		if kid.Role == RolePost || (kid.Role == RoleStep && mayCome[kid.Slot]) || (kid.Role != RoleStep && len(n.kids) == 0) {
			kids = append(kids, kid)
		}
	}
	if mayCome != nil {
		rank := n.unit.body.flowRanks()
		slices.SortStableFunc(kids, func(a, b *Node) int { return cmp.Or(cmp.Compare(a.Role, b.Role), rank[a.Slot]-rank[b.Slot]) })
	}
	return kids
}
