package engine

import (
	"cmp"

	"github.com/tejun-scheduler/tejun/internal/rules/lock"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// prepare takes a request through what comes before its body: its time, needs, sources, privileges, agents, locks.
func (r *Run) prepare(n *Node) bool {
	switch n.Phase {
	case PhaseNew:
		if r.gated(n) || r.now < r.startsAt(n) || n.doubtedUndo() != nil {
			return false
		}
		if len(n.pendingApprovals()) > 0 {
			n.enter(PhaseApprovals)
			return true
		}
		r.noteNeeds(n)
		fallthrough
	case PhaseNeeds:
		if r.awaitsNeeds(n) || (n.unit.options != nil || n.unit.gate != nil) && r.awaitsThaw(n, false) {
			return false
		}
		if n.unit.gate == nil {
			n.enter(PhaseCleared)
			return true
		}
		n.enter(PhaseSources)
		return true
	case PhaseSources:
		done, err := r.evaluate(n, spec.AtExecution)
		if err != nil {
			return r.abort(n, err)
		}
		if !done {
			return false
		}
	default:
	}
	if r.awaitsAgents(n, PhaseAgents) {
		return false
	}
	return r.askForLocks(n)
}

// checkPrivileges checks those that are required at one time, submission or execution.
func (r *Run) checkPrivileges(n *Node, atExecution bool) error {
	for _, required := range n.unit.gate.RequiredPrivileges {
		if (required.At == spec.AtExecution) != atExecution {
			continue
		}
		if err := r.checkPrivilege(n, required); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) checkPrivilege(n *Node, required spec.RequiredPrivilege) error {
	if len(required.Targets) == 0 && !r.world.Allows(r.Header, required.Privilege, "") {
		return r.deny(required.Privilege, "*")
	}
	targets, err := r.expandPlainList(n, required.Targets)
	if err != nil {
		return reason.InPrivilegeTargets.With(required.Privilege, err)
	}
	for _, target := range targets {
		if !r.world.Allows(r.Header, required.Privilege, target) {
			return r.deny(required.Privilege, "targets/"+target)
		}
	}
	return nil
}

func (r *Run) checkRequired(n *Node) error {
	if n.unit.job == nil && n.parent == nil {
		return nil // its submission was checked
	}
	for i := range n.unit.gate.Parameters {
		p := &n.unit.gate.Parameters[i]
		if value, _ := n.value(p.Name); p.Required && value.Text == "" && len(value.List) == 0 && !value.Given && !value.Unknown {
			return invalid(p, reason.Required.With())
		}
	}
	return nil
}

func (r *Run) askForLocks(n *Node) bool {
	locks, err := r.locksOf(n)
	if err != nil {
		return r.abort(n, err)
	}
	if len(locks) == 0 {
		n.enter(PhaseCleared)
		return true
	}
	claim := &lock.Claim{Request: n.ID, Run: r.ID(), Locks: locks, NoWait: n.unit.gate.OnLockConflict == "abort"}
	for at := n.parent; at != nil; at = at.parent {
		if at.Claim() != nil {
			claim.Above = append(claim.Above, at.ID)
		}
	}
	n.editDetail().Claim, n.editDetail().Awaits = claim, nil
	r.Changes.Locks = append(r.Changes.Locks, n)
	n.enter(PhaseLocks)
	return false
}

func (r *Run) locksOf(n *Node) (locks []lock.Lock, err error) {
	for _, declared := range n.unit.gate.Locks {
		l, targets := lock.Lock{Limit: max(declared.Limit, 1)}, n.targets()
		if declared.Type != spec.LockTargetExclusive {
			l.Name, err = r.expandPlain(n, declared.Name)
			if err != nil || l.Name == "" {
				return nil, reason.InLockName.With(declared.Name, cmp.Or[error](err, reason.Empty.With()))
			}
		}
		switch {
		case declared.Type == spec.LockGlobal:
			targets = []string{""}
			if err := r.joinPool(n, declared, &l); err != nil {
				return nil, err
			}
		case len(declared.Targets) > 0:
			if targets, err = r.resolveTargets(n, declared.Targets); err != nil {
				return nil, reason.InLockTargets.With(err)
			}
		case len(targets) == 0:
			return nil, reason.LockWithoutTargets.With(declared.Type)
		}
		for _, target := range targets {
			l.Target = target
			locks = append(locks, l)
		}
	}
	return locks, nil
}

// Decided tells a request what the lock table made of its claim.
func (r *Run) Decided(v lock.Verdict) {
	n := r.byID[v.Request]
	if n == nil || n.Phase != PhaseLocks {
		return
	}
	r.tick()
	detail := n.editDetail()
	detail.Claim.Arrival, detail.Rivals = v.Arrival, v.Rivals
	switch v.Outcome {
	case lock.Waits:
		detail.Awaits = AwaitedLock{LockName(v.Lock)}
	case lock.Granted:
		detail.Claim.Held = true
		n.enter(PhaseCleared)
	case lock.Refused:
		r.abort(n, reason.LockTaken.With(LockName(v.Lock)))
	case lock.Oversized:
		r.abort(n, reason.TooManyUnits.With(v.Lock.Units, v.Lock.Name, v.Lock.Limit))
	case lock.Deadlocked:
		r.abort(n, reason.Deadlock.With(LockName(v.Lock)))
	}
	r.revisit(n)
	r.settle()
}
