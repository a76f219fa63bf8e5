package service

import (
	"context"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Assignment gives a process the whole assignment of an attempt that it holds, with its values from Vault read afresh.
func (s *Agents) Assignment(ctx context.Context, caller access.Caller, claim wire.Claim) (*wire.Assignment, error) {
	assignment, err := s.wholeAssignment(ctx, caller, claim)
	if err == nil && assignment.Task.PutFile != nil {
		assignment.Database = nil // the server runs that query
	}
	return assignment, err
}

func (s *Agents) wholeAssignment(ctx context.Context, caller access.Caller, claim wire.Claim) (*wire.Assignment, error) {
	return s.scheduler.WholeAssignment(ctx, engine.ProcessKey(caller.Agent, claim.Process), claim.AttemptID)
}

func (s *Agents) assignment(ctx context.Context, caller access.Caller, claim wire.Claim) (*wire.Assignment, error) {
	return s.scheduler.Assignment(ctx, engine.ProcessKey(caller.Agent, claim.Process), claim.AttemptID)
}

// InputList returns that of an attempt which a process holds.
func (s *Agents) InputList(ctx context.Context, caller access.Caller, claim wire.Claim) ([]string, error) {
	assignment, err := s.assignment(ctx, caller, claim)
	if err != nil {
		return nil, err
	}
	if assignment.Setting == nil || assignment.InputList == nil {
		return nil, wire.Conflictf("request %d takes no input list", claim.Request)
	}
	return assignment.InputList, nil
}

func (s *Agents) requireClaim(ctx context.Context, caller access.Caller, claim wire.Claim) error {
	held, err := s.store.Holds(ctx, engine.ProcessKey(caller.Agent, claim.Process), claim.AttemptID)
	if err == nil && !held {
		return wire.Conflictf("this process does not hold attempt %d of request %d", claim.Attempt, claim.Request)
	}
	return err
}
