package scheduler

import (
	"context"
	"errors"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/store"
)

// ReadToPlay reads those of some runs that exist and are not damaged, for the caller's own use.
// Unlike with Read, a restart can go on.
func (s *Scheduler) ReadToPlay(ctx context.Context, ids []int64) (map[int64]*engine.Run, error) {
	heads, err := s.store.Runs().Heads(ctx, ids)
	if err != nil {
		return nil, err
	}
	read, err := s.readUndamaged(ctx, heads)
	runs := make(map[int64]*engine.Run, len(read))
	for id, cached := range read {
		runs[id] = cached.Run
	}
	return runs, err
}

// readUndamaged tries again without each run that a failure is laid to.
func (s *Scheduler) readUndamaged(ctx context.Context, heads []store.RunHead) (map[int64]*cachedRun, error) {
	for {
		read, err := s.read(ctx, s.store.Runs(), heads)
		fault, blamed := errors.AsType[*runFault](err)
		at := slices.IndexFunc(heads, func(head store.RunHead) bool { return blamed && head.ID == fault.run })
		if at < 0 {
			return read, err
		}
		heads = slices.Delete(heads, at, at+1)
	}
}
