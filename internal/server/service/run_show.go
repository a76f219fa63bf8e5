package service

import (
	"cmp"
	"context"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/lock"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Show turns requests into what the API shows. The reason of one that is kept from a lock gains the
// runs in its way: those change as it waits, and only some callers may know of them.
func (s *Runs) Show(ctx context.Context, caller access.Caller, stored []store.StoredRequest) ([]wire.Request, error) {
	shown := make([]wire.Request, len(stored))
	rivals := map[int][]int64{}
	var table *lock.Table
	for i, r := range stored {
		shown[i] = r.Request(r.Run, r.Header, r.Input)
		shown[i].RestartedBy, shown[i].Acknowledged = r.RestartedBy, r.Acknowledged
		showSetAside(&shown[i], r.SetAside)
		if r.SetAside != "" {
			continue
		}
		if r.AwaitsLock() && table == nil {
			var err error
			table, err = s.scheduler.Locks(ctx)
			if err != nil {
				return shown, err
			}
		}
		runs := r.Rivals()
		if r.AwaitsLock() {
			var wanted lock.Lock
			wanted, runs = table.Obstacle(r.ID)
			if len(runs) > 0 {
				shown[i].SetReason(reason.WaitsForLock.With(engine.LockName(wanted)))
			}
		}
		if len(runs) > 0 {
			rivals[i] = runs[:min(len(runs), namedRivals)]
		}
	}
	if err := s.hideNeededRuns(ctx, caller, shown); err != nil {
		return shown, err
	}
	if len(rivals) == 0 {
		return shown, nil
	}
	return shown, s.nameRivals(ctx, caller, shown, rivals)
}

// ShowOne is Show for one request.
func (s *Runs) ShowOne(ctx context.Context, caller access.Caller, stored *store.StoredRequest) (wire.Request, error) {
	shown, err := s.Show(ctx, caller, []store.StoredRequest{*stored})
	return shown[0], err
}

// namedRivals is how many of the runs in a lock's way a reason lists.
const namedRivals = 5

func (s *Runs) nameRivals(ctx context.Context, caller access.Caller, shown []wire.Request, rivals map[int][]int64) error {
	var ids []int64
	for _, runs := range rivals {
		ids = append(ids, runs...)
	}
	roots, err := s.ReadableByID(ctx, caller, ids)
	names := map[int64]*reason.Reason{}
	for _, root := range roots {
		names[root.ID] = reason.NamedRun.With(root.ID, root.Header.Runnable.Ref().Name)
	}
	for i, runs := range rivals {
		var listed *reason.Reason
		for _, run := range runs {
			name := cmp.Or(names[run], reason.AnotherRun.With())
			if listed != nil {
				name = reason.AlsoListed.With(listed, name)
			}
			listed = name
		}
		shown[i].SetReason(reason.InTheWay.With(shown[i].Why, listed))
	}
	return err
}

// showSetAside has an unfinished request of a run that is set aside say so. Its own record cannot be made to.
func showSetAside(shown *wire.Request, cause reason.Code) {
	if cause == "" || shown.State.Ended() {
		return
	}
	shown.SetReason(reason.SetAside.With(cause.With()))
	if shown.ParentID == 0 {
		shown.State = spec.Hold
	}
}
