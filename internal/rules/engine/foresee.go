package engine

import "iter"

// anyItem stands in a path for each item of a list that is not known.
const anyItem = "*"

// foreseeKids imagines every child that a request's definition has, in its order. An iteration, and
// a target where they are not known, stands for them all.
func (r *Run) foreseeKids(n *Node) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		u, goOn := n.unit, true
		foresee := func(role Role, slot int, key string) {
			goOn = goOn && yield(r.newChild(n, role, slot, key))
		}
		switch {
		case u.task != nil:
		case u.perTarget != nil:
			for slot, target := range n.detail().Targets {
				foresee(RoleTarget, slot, target)
			}
		case u.iterates():
			foresee(RoleIteration, 0, anyItem)
		default:
			for slot, step := range u.body.steps {
				foresee(RoleStep, slot, step.id)
			}
		}
		if u.post != nil {
			foresee(RolePost, 0, postID)
		}
	}
}
