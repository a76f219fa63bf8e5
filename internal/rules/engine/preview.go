package engine

import (
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/freeze"
	"github.com/tejun-scheduler/tejun/internal/rules/lock"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// previewPaths is how many paths each list of a preview holds.
const previewPaths = 1000

// A History lists a definition's executions for a run's business date.
type History func(spec.Ref) ([]need.Execution, error)

// Preview says what a restart would do if every task that it runs succeeded. It plays the restart
// through with the real engine, in a world where nothing has to be waited for.
func Preview(header *Header, plan *Plan, world World, chain []*Run, history History) (wire.Preview, error) {
	admitted := NewRun(header, plan, &previewWorld{World: world}, chain)
	if _, err := admitted.makeRoot(); err != nil {
		return wire.Preview{}, refusal(err)
	}
	p := previewer{run: admitted.Start(), history: history, undecided: map[*Node]bool{}}
	p.Run, p.Kept = []string{}, []string{}
	if err := p.play(); err != nil {
		return wire.Preview{}, err
	}
	p.list(p.run.Root())
	return p.Preview, nil
}

// In a previewWorld every agent is up, nothing is frozen, and ids cost nothing.
// They are below zero, so that none is an earlier run's.
type previewWorld struct {
	World
	lastID int64
}

func (w *previewWorld) AgentUp(string) bool  { return true }
func (w *previewWorld) Freezes() *freeze.Set { return nil }

func (w *previewWorld) NewID() int64 {
	w.lastID--
	return w.lastID
}

type previewer struct {
	wire.Preview
	run       *Run
	history   History
	undecided map[*Node]bool
}

// play does the part of the agents, the lock table and the operators, until nothing changes.
func (p *previewer) play() error {
	for len(p.run.Changes.Nodes) > 0 {
		changes := p.run.Changes
		p.run.Stored()
		for _, ask := range changes.Asks {
			p.run.AssumeAnswer(ask)
		}
		for _, n := range changes.Nodes {
			if n.Unfit() {
				p.noteUnfit(n)
			} else if n.Order == OrderHold && n.Phase != PhaseEnded {
				p.addHeld(n)
				p.run.order(n, OrderNone, nil)
				p.run.settle()
			}
			switch n.Phase {
			case PhaseNew, PhaseNeeds:
				p.unbind(n)
			case PhaseOnce:
				if err := p.decideOnce(n); err != nil {
					return err
				}
			case PhaseLocks:
				p.run.Decided(lock.Verdict{Request: n.ID, Outcome: lock.Granted})
			case PhaseQueued, PhaseWaiting, PhaseUndecided:
				p.undecided[n] = n.Undecided()
				p.run.assumeSuccess(n)
			default:
			}
		}
	}
	return nil
}

// decideOnce answers as the scheduler would, which refuses the whole restart if its root may not start.
func (p *previewer) decideOnce(n *Node) error {
	executions, err := p.history(n.Definition())
	if err != nil {
		return err
	}
	executions = append(executions, p.run.Executions(n.Definition())...)
	if why := p.run.RefuseOnce(n, executions); why != nil && n.parent == nil {
		return wire.Conflictf("%v", why)
	}
	p.run.DecideOnce(n, executions)
	return nil
}

// unbind takes a request's time to have come, and its needs to be met.
func (p *previewer) unbind(n *Node) {
	if !n.marked(MarkUnbound) {
		n.edit().Marks |= MarkUnbound
		p.run.revisit(n)
		p.run.settle()
	}
}

// noteUnfit takes it that an operator may go either way on a result that does not fit, or may not.
func (p *previewer) noteUnfit(n *Node) {
	if !n.Undecided() {
		p.addHeld(n)
	}
	n.edit().Order = OrderNone
	n.enter(PhaseUndecided)
}

func (p *previewer) addHeld(n *Node) {
	if len(p.Held) < previewPaths {
		p.Held = append(p.Held, n.Path)
	}
}

// list sorts the requests at and below one into the preview's lists.
func (p *previewer) list(n *Node) {
	switch {
	case !n.marked(MarkKept) && slices.Contains(spec.FailedStates, n.State) && Causes(n)[0] == n:
		if len(p.Failures) < previewPaths {
			p.Failures = append(p.Failures, wire.PreviewFailure{Path: n.Path, State: n.State, Reason: n.Reason.Error(), Why: n.Reason})
		}
	case n.ReusedFrom != 0:
		addPath(&p.Kept, &p.KeptCount, n.Path)
	case p.undecided[n]:
		p.listMaybe(n)
		return
	case n.Task != "" && n.hasStarted():
		if addPath(&p.Run, &p.RunCount, n.Path) && n.Task == "approval" {
			p.Approvals = append(p.Approvals, n.Path)
		}
		if len(n.unit.taskOptions.Subrequests) > 0 {
			addPath(&p.Maybe, &p.MaybeCount, JoinPath(n.Path, anyItem))
		}
	}
	if !n.marked(MarkKept) {
		for _, kid := range n.kids {
			p.list(kid)
		}
	}
}

// listMaybe lists every task that could run at or below a request.
func (p *previewer) listMaybe(n *Node) {
	if n.unit.task != nil {
		addPath(&p.Maybe, &p.MaybeCount, n.Path)
	} else if n.unit.perTarget != nil && len(n.detail().Targets) == 0 {
		addPath(&p.Maybe, &p.MaybeCount, JoinPath(n.Path, anyItem))
	}
	for kid := range p.run.foreseeKids(n) {
		if p.MaybeCount > spec.MaxListItems {
			return // a tree that uses one definition many times over is far larger than its text
		}
		if !p.run.pastOf(kid).keptWhole() {
			p.listMaybe(kid)
		}
	}
}

// addPath counts a path, and reports whether there was room to list it.
func addPath(list *[]string, count *int, path string) bool {
	*count++
	if *count > previewPaths {
		return false
	}
	*list = append(*list, path)
	return true
}
