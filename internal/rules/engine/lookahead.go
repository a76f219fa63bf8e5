package engine

import (
	"iter"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// These let a forecast play runs that are never stored, and read what their definitions say of time.

// AdmitUnchecked is Admit for a run that is only imagined. Its sources are left for its start.
func (r *Run) AdmitUnchecked() error {
	if err := r.admitDay(); err != nil {
		return err
	}
	_, err := r.makeRoot()
	return err
}

// CopyInto returns a copy of a run that lives in another world. Nothing that it does changes this one.
func (r *Run) CopyInto(world World) *Run {
	copied := NewRun(r.Header, r.plan, world, nil)
	copied.chain, copied.past = r.chain, r.past
	for _, n := range r.nodes {
		record := n.clone()
		if detail := record.Detail; detail != nil {
			detail.Attempts = slices.Clip(detail.Attempts)
			if detail.Claim != nil {
				detail.Claim = new(*detail.Claim)
			}
			if detail.Failure != nil {
				detail.Failure = new(*detail.Failure)
			}
		}
		copied.Load(&record)
	}
	return copied
}

// AssumeResult ends a task that is on an agent, or a request that waits for a person or is undecided.
// The task's output is unknown, and so is each empty value that it could set. Other values are taken to stay.
func (r *Run) AssumeResult(n *Node, verdict spec.State) {
	r.tick()
	var output []string
	if n.unit.writesResults && verdict.Passed() {
		output = unknownList
		n.blurEmpty()
	}
	switch n.Phase {
	case PhaseClaimed:
		attempt := wire.AttemptID{Run: r.ID(), Request: n.ID, Attempt: n.Attempt}
		r.Report(n.Process, &wire.Result{AttemptID: attempt, State: verdict, Output: output})
	case PhaseWaiting:
		r.endWait(n, verdict, nil)
	default:
		n.edit().Output, n.edit().Reason = output, nil
		r.end(n, verdict)
	}
	r.settle()
}

func (n *Node) blurEmpty() {
	n.blurSettableIf(func(holder *Node, name string) bool {
		value := holder.detail().Values[name]
		return !value.Unknown && value.Text == "" && len(value.List) == 0
	})
}

// Steps yields the children of a request that stand, in the order of its flow, and foresees those of a job set
// that have not been made.
func (r *Run) Steps(n *Node) iter.Seq[*Node] {
	if n.unit == nil || n.unit.body == nil || n.unit.body.set == nil || n.marked(MarkKept) {
		return slices.Values(n.kids)
	}
	steps := make([]*Node, len(n.unit.body.steps))
	ranks := n.unit.body.flowRanks()
	for _, kid := range n.kids {
		if kid.Role == RoleStep {
			steps[ranks[kid.Slot]-1] = kid
		}
	}
	for slot, step := range n.unit.body.steps {
		if steps[ranks[slot]-1] == nil {
			steps[ranks[slot]-1] = r.newChild(n, RoleStep, slot, step.id)
		}
	}
	if post := n.postKid(); post != nil {
		steps = append(steps, post)
	}
	return slices.Values(steps)
}

// IsLeftOut reports whether a step that has not been made would be SKIPPED at its turn.
func (r *Run) IsLeftOut(n *Node) bool { return r.isOtherDay(n) || r.directive(n.Path).Skip != nil }

// AnswersFailure reports whether a step runs only because another has failed.
func (n *Node) AnswersFailure() bool { return n.unit != nil && n.unit.answers }

// MaySubmit reports whether a request's task can submit subrequests.
func (n *Node) MaySubmit() bool { return n.unit.task != nil && len(n.unit.taskOptions.Subrequests) > 0 }

// TakesSlot reports whether a task occupies one of its agent's slots, and of which pool.
func (n *Node) TakesSlot() (pool string, takes bool) { return n.pool(), n.pool() != wire.NoSlot }

// IsStopping reports whether a task's agent has been told to kill it.
func (r *Record) IsStopping() bool { return r.marked(MarkKill) }

// AttemptStarted is when a task's present attempt began.
func (r *Record) AttemptStarted() Instant { return max(r.Started, r.detail().Since) }

// AttemptTimeout is how long each attempt of a task may take, or 0.
func (n *Node) AttemptTimeout() time.Duration {
	if n.unit.task == nil {
		return 0
	}
	return n.timeout().Or(0)
}

// ExpectedDurations are the expected_duration of a request's step and of its job. Either may be empty.
func (n *Node) ExpectedDurations() (ofStep, ofJob spec.Duration) {
	if n.unit.job != nil && n.Role != RoleTarget {
		ofJob = n.unit.job.ExpectedDuration
	}
	if n.parent == nil || n.Role != RoleStep {
		return "", ofJob
	}
	if b := n.parent.unit.body; b.set != nil {
		return b.set.Steps[n.Slot].ExpectedDuration, ofJob
	}
	return n.parent.unit.body.stepset.Steps[n.Slot].ExpectedDuration, ofJob
}

// Calendar returns the open days and the zone that hold for the run's root.
func (r *Run) Calendar() (*schedule.Calendar, *time.Location) {
	c := r.calendarOf(r.Root())
	return c.days, r.zoneOf(c)
}

// DeclaredNeeds lists the needs of a request's step and of its own definition.
func (r *Run) DeclaredNeeds(n *Node) (needs []spec.Need) {
	if n.unit == nil {
		return nil
	}
	for _, t := range r.timings(n) {
		needs = append(needs, t.Needs...)
	}
	return needs
}
