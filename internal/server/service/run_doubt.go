package service

import (
	"context"
	"net/http"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// ConfirmAgentStopped takes an operator's word that nothing which is in doubt on an agent still runs.
// It lists those of the steps that the caller may read.
func (s *Runs) ConfirmAgentStopped(ctx context.Context, caller access.Caller, agent, why string) (wire.Page[wire.Request], error) {
	page := wire.Page[wire.Request]{Items: []wire.Request{}}
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return page, err
	}
	// An agent that has been deleted may have left steps in doubt.
	if err := s.require(ctx, caller, access.Operate, view.Object(spec.Agents, agent)); err != nil {
		return page, err
	}
	if err := checkLength("reason", why, maxReasonBytes); err != nil {
		return page, err
	}
	attempts, err := s.store.InDoubtOn(ctx, agent)
	if err != nil {
		return page, err
	} else if len(attempts) == 0 && view.Entry(spec.Agents, agent) == nil {
		return page, wire.NotFound("agent", agent)
	}
	var ids []int64
	for _, attempt := range attempts {
		call := engine.Call{Request: attempt.Request, Operation: wire.ConfirmStopped, User: caller.User, Reason: why}
		if _, err := s.scheduler.Operate(ctx, attempt.Run, call, ""); err != nil && wire.RefusalWith(err, http.StatusConflict) == nil {
			return page, err
		}
		ids = append(ids, attempt.Request)
	}
	confirmed, err := s.ReadableByID(ctx, caller, ids)
	if err != nil {
		return page, err
	}
	page.Items, err = s.Show(ctx, caller, confirmed)
	return page, err
}
