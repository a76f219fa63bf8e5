package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// largestLoad is past anything that the engine lets a run grow to. Only the first release stored larger ones.
const largestLoad = spec.MaxRunBytes * 5 / 4

// unreadable lays a failure to read a run to that run, unless it is the database's or the server's.
func unreadable(run int64, err error) error {
	if err == nil || store.Failed(err) {
		return err
	}
	return &runFault{run, reason.Unreadable, err}
}

// read reads whole runs. A restart gets the earlier runs that it needs to go on.
// A run that retention is deleting may be missing from the result.
func (s *Scheduler) read(ctx context.Context, reader store.RunReader, heads []store.RunHead) (map[int64]*cachedRun, error) {
	runs, ids := make(map[int64]*cachedRun, len(heads)), make([]int64, len(heads))
	for i, head := range heads {
		run, err := s.emptyRun(ctx, reader, head, true)
		if err != nil {
			return nil, unreadable(head.ID, err)
		}
		runs[head.ID], ids[i] = &cachedRun{Run: run, guard: head.Guard, usedAt: time.Now()}, head.ID
	}
	err := reader.Records(ctx, ids, func(n store.RunRow) error {
		return s.loadRow(runs[n.Run].Run, n)
	})
	if store.RefusesData(err) && len(ids) == 1 {
		return nil, &runFault{ids[0], reason.Unreadable, err}
	}
	for id, run := range runs {
		if run.Len() == 0 {
			delete(runs, id)
		} else if err == nil {
			err = fillLists(ctx, reader, run.Run)
		}
	}
	return runs, err
}

func (s *Scheduler) emptyRun(ctx context.Context, reader store.RunReader, head store.RunHead, withPast bool) (*engine.Run, error) {
	if head.Unreadable != nil {
		return nil, head.Unreadable
	}
	revision, err := s.revisionAt(ctx, head.Header.Revision)
	if err != nil {
		return nil, err
	}
	var chain []*engine.Run
	if withPast && head.Header.Restart != nil {
		if chain, err = s.readChain(ctx, reader, head.Header.Restart.Chain, head.Header.Restart); err != nil {
			return nil, err
		}
	}
	var run *engine.Run
	err = s.guarded(func() { run = engine.NewRun(head.Header, revision.plan, revision, chain) })
	return run, err
}

// loadRow gives a run one of its stored requests.
func (s *Scheduler) loadRow(run *engine.Run, n store.RunRow) error {
	if n.Seq > run.Len() {
		return nil // there is a gap only if retention is deleting the run
	}
	if n.Unreadable != nil {
		return &runFault{n.Run, reason.Unreadable, fmt.Errorf("request %d: %w", n.ID, n.Unreadable)}
	}
	if err := s.guarded(func() { run.Load(n.Record) }); err != nil {
		return &runFault{n.Run, reason.EngineFailed, err}
	}
	if run.Bytes() > largestLoad {
		return &runFault{n.Run, reason.TooLargeToLoad, fmt.Errorf("it has more than %d MiB", largestLoad>>20)}
	}
	return nil
}

// fillLists gives the requests that have just been loaded their long lists.
func fillLists(ctx context.Context, reader store.RunReader, run *engine.Run) error {
	lists, err := reader.Lists(ctx, run.ID(), run.MissingLists())
	if err == nil {
		err = run.FillLists(lists)
	}
	return unreadable(run.ID(), err)
}

// readWhole reads one run, to advance it.
func (s *Scheduler) readWhole(ctx context.Context, reader store.RunReader, head store.RunHead) (*cachedRun, error) {
	runs, err := s.read(ctx, reader, []store.RunHead{head})
	if err == nil && runs[head.ID] == nil {
		err = unreadable(head.ID, errors.New("it has no root"))
	}
	return runs[head.ID], err
}

// readRemains reads as much of a run as it takes to end it, whatever is wrong with it.
func (s *Scheduler) readRemains(ctx context.Context, reader store.RunReader, head store.RunHead) (*cachedRun, error) {
	run := engine.NewRun(head.Header, nil, &revision{s: s}, nil)
	err := reader.Records(ctx, []int64{head.ID}, func(n store.RunRow) error {
		if n.State.Ended() && n.Parent != 0 && n.Queue == "" && n.Claim() == nil {
			n.Abridge() // it is not written again
		}
		n.Seq = run.Len()
		run.Load(n.Record)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := fillLists(ctx, reader, run); store.Failed(err) {
		return nil, err
	}
	_ = run.FillLists(nil) // those that are lost stay empty
	return &cachedRun{Run: run, guard: head.Guard}, nil
}

// readChain reads what counts of some runs for a restart. With none, that is the one that made the last of them.
func (s *Scheduler) readChain(
	ctx context.Context, reader store.RunReader, ids []int64, restart *engine.Restart,
) ([]*engine.Run, error) {
	heads, err := reader.Heads(ctx, ids)
	if err != nil {
		return nil, err
	}
	byID := map[int64]store.RunHead{}
	for _, head := range heads {
		byID[head.ID] = head
	}
	if last := byID[ids[len(ids)-1]]; restart == nil && last.Header != nil {
		restart = last.Header.Restart
	}
	parts := cmp.Or(restart, &engine.Restart{}).Parts
	chain := make([]*engine.Run, len(ids))
	for i, id := range ids {
		if head, found := byID[id]; found {
			chain[i], err = s.readEarlier(ctx, reader, head, parts[id])
		}
		if err != nil {
			return nil, err
		}
		if chain[i] == nil {
			return nil, fmt.Errorf("run %d: %w", id, store.ErrRunDeleted)
		}
	}
	return chain, nil
}

// readEarlier reads a run that is not to be advanced: some of its requests or, given none, all. It is nil if it has none.
func (s *Scheduler) readEarlier(ctx context.Context, reader store.RunReader, head store.RunHead, part []int64) (*engine.Run, error) {
	run, err := s.emptyRun(ctx, reader, head, false)
	if err != nil {
		return nil, unreadable(head.ID, err)
	}
	err = reader.Part(ctx, head.ID, part, func(n store.RunRow) error {
		if part != nil {
			n.Seq = run.Len()
		}
		return s.loadRow(run, n)
	})
	if err != nil || run.Len() == 0 {
		return nil, err
	}
	return run, fillLists(ctx, reader, run)
}

// Read reads a run, or a chain of them oldest first, for the caller's own use.
func (s *Scheduler) Read(ctx context.Context, ids ...int64) ([]*engine.Run, error) {
	runs, err := s.readChain(ctx, s.store.Runs(), ids, nil)
	if fault, blamed := errors.AsType[*runFault](err); blamed {
		s.config.Logger.Warn("a run cannot be read", "run", fault.run, "error", fault.err)
		return nil, wire.Conflictf("run %d cannot be used, since %v; it can be cancelled, or run anew with rerun",
			fault.run, fault.cause.With())
	}
	return runs, err
}
