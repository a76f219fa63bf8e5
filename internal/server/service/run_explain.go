package service

import (
	"context"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const maxCauses = 100

// Explain says what a request waits for, or what failed and what a restart would run.
func (s *Runs) Explain(ctx context.Context, caller access.Caller, id int64) (explanation wire.Explanation, err error) {
	request, err := s.Find(ctx, caller, id)
	if err != nil {
		return explanation, err
	}
	if request.State == spec.Succeeded {
		shown, err := s.ShowOne(ctx, caller, request)
		return wire.Explanation{Request: shown, Causes: []wire.Request{}}, err
	}
	var run *engine.Run
	if checkAgain(request, wire.Restart, wire.Options{}) == nil {
		var preview wire.Preview
		preview, run, err = s.previewRestart(ctx, caller, request, wire.Options{})
		if err == nil {
			explanation.Restart = &preview
		} else if wire.Refusal(err) == nil {
			return explanation, err
		}
	}
	if run == nil {
		runs, err := s.scheduler.Read(ctx, request.Run)
		if err != nil {
			return explanation, err
		}
		run = runs[0]
	}
	explanation.StepsLeft = run.Root().State == spec.Warning && run.Root().CountsAsFailed()
	causes := sortedCauses(run, id)
	explanation.More = max(0, len(causes)-maxCauses)
	stored := []store.StoredRequest{*request}
	for _, n := range causes[:min(len(causes), maxCauses)] {
		stored = append(stored, store.StoredRequest{RunRow: store.RunRow{Run: request.Run, Record: &n.Record}, Header: request.Header})
	}
	shown, err := s.ShowExplained(ctx, caller, stored)
	explanation.Request, explanation.Causes = shown[0], shown[1:]
	return explanation, err
}

// Causes returns all that Explain would blame, in its order, for a request that Find has returned. There is at least one.
func (s *Runs) Causes(ctx context.Context, request *store.StoredRequest) ([]*engine.Node, error) {
	runs, err := s.scheduler.Read(ctx, request.Run)
	if err != nil {
		return nil, err
	}
	return sortedCauses(runs[0], request.ID), nil
}

func sortedCauses(run *engine.Run, id int64) []*engine.Node {
	causes := engine.Causes(run.Node(id))
	slices.SortStableFunc(causes, func(a, b *engine.Node) int { return compareCauses(a.State, b.State) })
	return causes
}

// compareCauses orders the causes of a wait by their states. One that something keeps back comes first,
// since it says more than the many that only wait their turn.
func compareCauses(a, b spec.State) int {
	order := []spec.State{spec.Ready, spec.Running, spec.Waiting, spec.Hold, spec.Blocked}
	rank := func(state spec.State) int {
		if state.Ended() {
			return len(order) // a failure that will fail the run comes before all
		}
		return slices.Index(order, state)
	}
	return rank(b) - rank(a)
}

// ShowExplained is Show, and also says which slot each READY task waits for, whether any process has such slots,
// and which running tasks are on a process that has gone silent.
func (s *Runs) ShowExplained(ctx context.Context, caller access.Caller, stored []store.StoredRequest) ([]wire.Request, error) {
	shown, err := s.Show(ctx, caller, stored)
	if err != nil {
		return shown, err
	}
	if err := s.explainNeeds(ctx, caller, stored, shown); err != nil {
		return shown, err
	}
	var processes []store.BusyProcess
	for i, r := range stored {
		owner, pool, isTask := engine.ParseTaskQueue(r.Queue)
		isClaimed := r.Process != "" && !r.State.Ended()
		if !isTask && !isClaimed {
			continue
		}
		if processes == nil {
			processes, err = s.store.Processes(ctx)
			if err != nil {
				return shown, err
			}
		}
		if isClaimed {
			at := slices.IndexFunc(processes, func(p store.BusyProcess) bool { return p.Key == r.Process })
			if at >= 0 && !s.scheduler.IsUp(processes[at].AgentProcess) {
				shown[i].SetReason(reason.AgentSilent.With(r.Agent, processes[at].SeenAt))
			}
			continue
		}
		agents := s.scheduler.AgentsOf(owner)
		up := slices.DeleteFunc(slices.Clone(processes), func(p store.BusyProcess) bool {
			return !slices.Contains(agents, p.Agent) || !s.scheduler.IsUp(p.AgentProcess)
		})
		noun := owner.Kind.Noun()
		switch {
		case len(up) == 0:
			shown[i].SetReason(reason.NoProcessUp.With(noun, owner.Name))
		case !slices.ContainsFunc(up, func(p store.BusyProcess) bool { return s.scheduler.TakesTasks(p.AgentProcess) }):
			shown[i].SetReason(reason.NoProcessTakesTasks.With(noun, owner.Name))
		case pool != wire.NoSlot && !slices.ContainsFunc(up, func(p store.BusyProcess) bool { return slices.Contains(p.Pools, pool) }):
			shown[i].SetReason(reason.NoSuchPool.With(noun, owner.Name, pool))
		default:
			shown[i].SetReason(reason.WaitsForSlot.With(noun, owner.Name, pool))
		}
	}
	return shown, nil
}
