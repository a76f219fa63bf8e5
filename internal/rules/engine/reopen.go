package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// To retry or skip a failure is to restart one branch of a run while the others go on. An end state
// never changes, so the branch's requests are superseded: they leave their parent's flow, which then
// makes new ones in their place. Those take the old ones as their past, just as a restart's requests
// take the earlier runs', and so keep what succeeded by the same rules.

// retry runs a step that has failed again.
func (r *Run) retry(n *Node, call Call) error {
	if outcome := n.outcome(); outcome == "" || outcome.Passed() || n.Role == RoleApproval {
		return r.forbid(n, call)
	}
	trail, err := r.trailTo(n)
	if err != nil {
		return err
	}
	values, err := r.checkNewValues(n, trail, call)
	if err != nil {
		return err
	}
	d := Directive{Values: values}
	asksAnew := len(values) > 0 || n.wasRejected()
	if asksAnew {
		d.Approvals = approvalsOf(approvalsBefore(trail))
	}
	if err := r.reopen(n, call, d); err != nil {
		return err
	}
	if asksAnew {
		r.addCauser(call.User)
	}
	return nil
}

// reopen supersedes the branch of a failure. The directive is for the request that takes the failure's place.
func (r *Run) reopen(failed *Node, call Call, d Directive) error {
	top := failed
	for top.parent.parent != nil && top.parent.outcome() != "" {
		top = top.parent
	}
	parent := top.parent
	if r.orderOver(parent) > OrderHold {
		return wire.Conflictf("%s is %s, so no step of it starts again; resume it, or restart the run once it has ended",
			parent.name(), parent.State)
	}
	if failed.Role == RoleSender {
		return wire.Conflictf("step %s is the sending end of a transfer; %s the transfer itself", failed.Path, call.Operation)
	} else if parent.Phase == PhasePost && top.Role != RolePost {
		return wire.Conflictf("%s has gone on past %s to its post_process; wait for its end", parent.name(), failed.Path)
	}
	branch := parent.branchOf(top)
	for _, n := range branch {
		if n.outcome() == "" {
			return wire.Conflictf("step %s has answered the failure of %s, and is %s; wait for its end, or cancel it",
				n.Path, failed.Path, n.State)
		} else if doubted := n.firstInDoubt(); doubted != nil {
			return errInDoubt(doubted, call.Operation)
		}
	}
	for n := failed; n != parent; n = n.parent {
		startsAgain := !n.Verdict.Passed() && (n != failed || d.Skip == nil)
		if startsAgain && r.failedPastNotAfter(n) && !r.released(n) {
			return wire.Conflictf("the not_after of step %s has passed, so it would end EXPIRED; release it, and then %s %s",
				n.Path, call.Operation, failed.Path)
		}
	}

	r.direct(failed.Path, func(stored *Directive) { *stored = d })
	top.editDetail().Reopened = Reopening{Path: failed.Path, NewValues: len(d.Values) > 0}
	for _, n := range branch {
		r.supersede(n)
	}
	r.takeBackSet(parent, branch)
	r.reviewFailing()
	r.revisit(parent)
	return nil
}

// A Reopening is the retry or the skip for which a request was superseded.
type Reopening struct {
	Path      string
	NewValues bool
}

// branchOf lists the children that a restart would make anew because of one of them.
func (n *Node) branchOf(top *Node) []*Node {
	if top.Role == RolePost {
		return []*Node{top}
	}
	switch n.unit.flow.(type) {
	case serialSetFlow, serialStepsFlow:
		return slices.Clone(n.kids)
	case graphFlow:
		return n.graphBranchOf(top)
	default:
		return []*Node{top}
	}
}

// graphBranchOf is a step, what follows it, what those have undone, and the way to it from each step before it that runs again.
func (n *Node) graphBranchOf(top *Node) []*Node {
	b := n.unit.body
	inBranch := make([]bool, len(b.steps))
	before := b.leadingTo(top.Slot)
	include := func(start *Node, within func(slot int) bool) {
		inBranch[start.Slot] = true
		for slot, reached := range b.reachedFrom(start.Slot) {
			inBranch[slot] = inBranch[slot] || (reached && within(slot))
		}
	}
	include(top, func(int) bool { return true })
	for _, kid := range n.kids {
		if !before[kid.Slot] || inBranch[kid.Slot] || kid.outcome() == "" {
			continue
		}
		if kid.unit.again || !kid.outcome().Passed() || kid.isUndone() {
			include(kid, func(slot int) bool { return before[slot] })
		}
	}
	for _, kid := range slices.Backward(n.kids) {
		for _, id := range kid.detail().Undoes {
			if undone := n.kidByKey(id); inBranch[kid.Slot] && kid.hasStarted() && undone != nil {
				include(undone, func(int) bool { return true })
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(n.kids), func(kid *Node) bool { return !inBranch[kid.Slot] })
}

// supersede takes a request out of its parent's flow. What was decided about it and not fulfilled passes to its successor.
func (r *Run) supersede(top *Node) {
	for n := range top.tree() {
		if n.Phase == PhaseHeld {
			r.direct(n.Path, func(d *Directive) { d.Hold = n.detail().Cause })
			r.endHeld(n)
		}
		if pending := n.pendingApprovals(); len(pending) > 0 && len(r.directive(n.Path).Approvals) == 0 {
			r.direct(n.Path, func(d *Directive) { d.Approvals = pending })
		}
		if n.marked(MarkUnbound) && !countsAsSuccess(n.State) {
			r.direct(n.Path, func(d *Directive) { d.Release = true })
		}
		n.edit().Marks |= MarkSuperseded
	}
	top.unlink()
	top.edit().Marks |= MarkReplaced
	top.link()
}

// takeBackSet undoes the values that a superseded branch set above itself. What is kept of it sets them again.
func (r *Run) takeBackSet(parent *Node, branch []*Node) {
	names := map[string]bool{}
	for _, top := range branch {
		for n := range top.tree() {
			for name := range n.detail().Set {
				names[name] = true
			}
		}
	}
	if len(names) == 0 {
		return
	}
	restored := map[*Node]bool{}
	for at := parent; at != nil; at = at.parent {
		restored[at] = true
		at.restoreValues(names)
	}
	setters := slices.DeleteFunc(slices.Clone(r.nodes), func(n *Node) bool {
		return len(n.detail().Set) == 0 || n.Superseded() || n.waits() || n.Phase == PhaseSettling
	})
	slices.SortStableFunc(setters, func(a, b *Node) int { return cmp.Compare(cmp.Or(a.Ended, r.now), cmp.Or(b.Ended, r.now)) })
	for _, task := range setters {
		applySetWhere(task, func(holder *Node, name string) bool { return restored[holder] && names[name] })
	}
}

// checkNewValues holds the values of a retry against the parameters that will get them. It returns them as they are stored.
func (r *Run) checkNewValues(n *Node, trail []place, call Call) (Values, error) {
	if len(call.Values) == 0 {
		return nil, nil
	}
	// The caller answers for these, and not the run's submitter.
	asCaller := *r
	asCaller.Header = r.Header.Following(call.User, call.Groups)
	above := n.parent
	for above.unit == nil {
		above = above.parent
	}
	checked := &Node{}
	for _, name := range slices.Sorted(maps.Keys(call.Values)) {
		takers := takersAt(trail, name)
		if len(takers) == 0 {
			return nil, wire.Invalidf("values."+name, "%.80s is not a parameter that step %s can be given", name, n.Path)
		}
		for _, p := range takers {
			if err := asCaller.assign(above, checked, p, call.Values[name], false); err != nil {
				return nil, refusal(err)
			}
		}
		if value := call.Values[name]; !takers[0].Secret && len(takers) > 1 {
			checked.putValue(name, value) // as it was given, since they may differ on whether it is a list
		}
	}
	return checked.detail().Values, nil
}

// takersAt lists the parameters that get a value which is given to the step at the end of a trail.
func takersAt(trail []place, name string) []*spec.Parameter {
	for _, at := range slices.Backward(trail) {
		switch u := at.unit; {
		case u.options != nil && u.options.Parameter(name) != nil && u.options.Parameter(name).Secret:
			return []*spec.Parameter{u.options.Parameter(name)}
		case u.options != nil:
			return slices.DeleteFunc(slices.Clone(u.takes[name]), func(p *spec.Parameter) bool { return p.Secret || p.ReadOnly })
		}
	}
	return nil
}
