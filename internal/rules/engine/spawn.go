package engine

import (
	"cmp"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// spawn makes a child of a request. It has its parent's input unless adjust gives it another.
func (r *Run) spawn(parent *Node, role Role, slot int, key string, adjust func(*Node)) *Node {
	n := r.newChild(parent, role, slot, key)
	if adjust != nil {
		adjust(n)
	}
	r.add(n)
	if n.unit.asks {
		r.noteReceived(n)
	}
	defer r.weigh(n)
	d := r.takeDirective(n)
	if r.skipOnOtherDays(n) || r.takeOver(n, d) {
		return n
	}
	if err := r.receive(n, d.Values); err != nil {
		r.abort(n, err)
	} else {
		r.obey(n, d)
	}
	r.revisit(n)
	return n
}

func (r *Run) spawnStep(parent *Node, slot int, adjust func(*Node)) *Node {
	return r.spawn(parent, RoleStep, slot, parent.unit.body.steps[slot].id, adjust)
}

func (r *Run) newChild(parent *Node, role Role, slot int, key string) *Node {
	n := &Node{parent: parent, Record: Record{
		Parent: parent.ID, Path: JoinPath(parent.Path, key), Slot: slot, Role: role,
		Phase: PhaseNew, State: spec.Ready, Input: parent.Input, Created: r.now,
	}}
	n.unit = r.unitOf(n)
	n.Label = &n.unit.Label
	n.Application = cmp.Or(n.unit.ownApplication, n.unit.application, parent.Application)
	n.Priority = *cmp.Or(n.unit.priority, &parent.Priority)
	if len(n.unit.undoes) > 0 {
		n.editDetail().Undoes = n.unit.undoes
	}
	return n
}

// JoinPath puts one path below another. Either may be empty, as a root's is.
func JoinPath(above, below string) string {
	if above == "" || below == "" {
		return above + below
	}
	return above + "/" + below
}

// add numbers a new request and puts it in the tree.
func (r *Run) add(n *Node) {
	n.Seq, n.ID = len(r.nodes), r.world.NewID()
	if len(n.detail().Input) > 0 && n.Input.Request == 0 {
		n.Input.Request = n.ID
	}
	r.attach(n)
	n.edit()
}

// receive gives a new request its values and targets. Those of a retry replace what its step gives it.
func (r *Run) receive(n *Node, retried Values) error {
	if n.Role == RoleSubrequest && n.depth() > spec.MaxDepth {
		return reason.TooDeep.With(spec.MaxDepth)
	}
	if n.unit.options == nil {
		for name, value := range retried {
			n.putValue(name, value)
		}
		return nil
	}
	given, targets, err := r.given(n)
	if len(retried) > 0 {
		given = given.With(retried)
	}
	if err == nil {
		err = r.bindValues(n, given)
	}
	if err == nil {
		err = r.bindTargets(n, targets)
	}
	return err
}

func (n *Node) depth() (depth int) {
	for at := n; at != nil; at = at.parent {
		if at.Role != RoleIteration && at.Role != RoleTarget {
			depth++
		}
	}
	return depth
}

// ownInput gives a request an input list that no other request holds.
func (n *Node) ownInput(items []string) {
	n.edit().Input = ListRef{}
	if len(items) > 0 {
		n.editDetail().Input = items
	}
}

func (n *Node) outputRef() ListRef {
	if len(n.Output) == 0 {
		return ListRef{}
	}
	return ListRef{Request: n.ID, Output: true}
}

func (r *Run) input(n *Node) []string {
	if holder := r.byID[n.Input.Request]; holder != nil {
		return n.Input.Of(&holder.Record)
	}
	return nil
}
