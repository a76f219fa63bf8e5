package service

import (
	"context"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// AppendLog stores bytes of a log from an offset on, and keeps the log's end within the cap. Bytes
// that it has already are passed over. An offset past its end means that the agent has dropped
// what came before.
func (s *Agents) AppendLog(ctx context.Context, caller access.Caller, claim wire.Claim, start int64, data []byte) error {
	if err := s.requireLogWriter(ctx, caller, claim, start+int64(len(data))); err != nil {
		return err
	}
	for end, added := start+int64(len(data)), len(data) == 0; !added; {
		_, stored, err := s.store.LogExtent(ctx, claim.AttemptID)
		if err != nil || stored >= end {
			return err
		}
		keepFrom := end - s.logCap
		if start > stored {
			keepFrom = max(keepFrom, start)
		}
		from := max(start, stored, keepFrom)
		// It is not added if an earlier try of this call, still under way, comes first.
		added, err = s.store.AppendLog(ctx, claim.AttemptID, from, data[from-start:], keepFrom)
		if err != nil {
			return err
		}
	}
	return nil
}

// requireLogWriter allows the process that holds the attempt, or whose result came ahead of this part of its log.
func (s *Agents) requireLogWriter(ctx context.Context, caller access.Caller, claim wire.Claim, end int64) error {
	refusal := s.requireClaim(ctx, caller, claim)
	if wire.Refusal(refusal) == nil {
		return refusal
	}
	owes, err := s.store.OwesLog(ctx, engine.ProcessKey(caller.Agent, claim.Process), claim.AttemptID, end)
	if owes || err != nil {
		return err
	}
	return refusal
}
