package service

import (
	"context"
	"fmt"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// hideFollowedRuns takes out of firings the number and the state of each followed run that the caller may not read.
func (s *Triggers) hideFollowedRuns(ctx context.Context, caller access.Caller, firings []store.Firing) error {
	readsAll := s.runs.readsAllRuns(caller)
	followed := map[int]int64{}
	var ids []int64
	for i, f := range firings {
		if f.Source == wire.ByRun && f.Cause != "" && !readsAll {
			var id int64
			_, _ = fmt.Sscanf(f.Key, "run %d", &id) // what is not known to be readable is hidden
			followed[i], ids = id, append(ids, id)
		}
	}
	if ids == nil {
		return nil
	}
	runs, err := s.store.DescribeRuns(ctx, ids)
	for i, id := range followed {
		if run, exists := runs[id]; !exists || !s.runs.mayReadOutcome(caller, run) {
			firings[i].Cause = "another run"
		}
	}
	return err
}
