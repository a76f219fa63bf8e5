package service

import (
	"context"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// recoverRun cancels or resumes a run that is set aside. Its submitter needs operate too: a cancel ends
// it at once, with no regard to its flow.
func (s *Runs) recoverRun(
	ctx context.Context, caller access.Caller, request *store.StoredRequest, operation wire.Operation, why string,
) (wire.Request, error) {
	if request.ID != request.Run || (operation != wire.Cancel && operation != wire.Resume) {
		return wire.Request{}, scheduler.ErrSetAside
	}
	if err := s.requireOpenly(ctx, caller, access.Operate, runObject(request.Header, request.Category)); err != nil {
		return wire.Request{}, err
	}
	if err := s.scheduler.Recover(ctx, request.Run, operation, caller.User, why); err != nil {
		return wire.Request{}, err
	}
	return s.Get(ctx, caller, request.ID, 0)
}
