package service

import (
	"context"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// hideNeededRuns takes out of some requests' needs the runs that the caller may not read.
func (s *Runs) hideNeededRuns(ctx context.Context, caller access.Caller, shown []wire.Request) error {
	var ids []int64
	for i := range shown {
		for _, need := range shown[i].Needs {
			if need.Met {
				ids = append(ids, need.RunID)
			}
		}
	}
	if len(ids) == 0 || s.readsAllRuns(caller) {
		return nil
	}
	roots, err := s.ReadableByID(ctx, caller, ids)
	readable := map[int64]bool{}
	for _, root := range roots {
		readable[root.ID] = true
	}
	for i := range shown {
		needs := slices.Clone(shown[i].Needs) // the scheduler's copy of a run is shared
		for j := range needs {
			if !readable[needs[j].RunID] {
				needs[j].RunID, needs[j].RequestID = 0, 0
			}
		}
		shown[i].Needs = needs
	}
	return err
}

// withoutHiddenRuns is hideNeededRuns for a request that comes from the scheduler, and so has not been through Show.
func (s *Runs) withoutHiddenRuns(ctx context.Context, caller access.Caller, request wire.Request) (wire.Request, error) {
	shown := []wire.Request{request}
	err := s.hideNeededRuns(ctx, caller, shown)
	return shown[0], err
}

// explainedNeeds bounds the queries that showing a page of requests takes.
const explainedNeeds = 20

// explainNeeds adds, to the reasons of the first requests that wait for a need, how what they need stands.
func (s *Runs) explainNeeds(ctx context.Context, caller access.Caller, stored []store.StoredRequest, shown []wire.Request) error {
	var waiting []int
	var subjects []store.Subject
	for i := 0; i < len(stored) && len(waiting) < explainedNeeds; i++ {
		if unmet := stored[i].Unmet(); len(unmet) > 0 && stored[i].State == spec.Blocked {
			waiting, subjects = append(waiting, i), append(subjects, store.Subject(unmet[0].Subject))
		}
	}
	if len(waiting) == 0 {
		return nil
	}
	outcomes, err := s.store.Runs().LatestOutcomes(ctx, subjects)
	for at, outcome := range outcomes {
		request := &shown[waiting[at]]
		run := reason.NamedRun.With(outcome.Run.ID, outcome.Run.Ref().Name)
		switch {
		case outcome.Unknown:
		case outcome.Run.ID == 0:
			request.SetReason(reason.NotRunYet.With(request.Why))
		case !s.mayReadOutcome(caller, outcome.Run):
		case outcome.State == "":
			request.SetReason(reason.NotReachedIn.With(request.Why, run, outcome.SetState))
		default:
			request.SetReason(reason.LatestIs.With(request.Why, run, outcome.State))
		}
	}
	return err
}
