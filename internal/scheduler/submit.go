package scheduler

import (
	"context"
	"fmt"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/engine"
	"github.com/tejun-scheduler/tejun/internal/store"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// An Admitted run has passed every check, and has its id, but is not stored until Start.
type Admitted struct {
	run *engine.Run

	Action                     string // for the audit log: submit, restart, resubmit or rerun
	Detail                     string
	Category, Key, Fingerprint string
}

// ID is that of its root.
func (a *Admitted) ID() int64 { return a.run.ID() }

// Admit evaluates a submission's sources and privileges. Its tree must have passed Tree.
// For a restart, chain holds the earlier runs.
func (s *Scheduler) Admit(ctx context.Context, header *engine.Header, chain []*engine.Run) (admitted *Admitted, err error) {
	revision, err := s.revisionAt(ctx, header.Revision)
	if err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			failure, known := cause.(storeFailure)
			if !known {
				panic(cause)
			}
			err = failure.error
		}
	}()
	run := engine.NewRun(header, revision.plan, revision, chain)
	if err := run.Admit(func(ask engine.Ask) ([][2]string, error) { return s.query(ctx, ask) }); err != nil {
		return nil, err
	}
	return &Admitted{run: run, Action: "submit"}, nil
}

// Plan returns what the engine needs to work with the definitions of a revision.
func (s *Scheduler) Plan(ctx context.Context, number int64) (*engine.Plan, engine.World, error) {
	revision, err := s.revisionAt(ctx, number)
	if err != nil {
		return nil, nil, err
	}
	return revision.plan, revision, nil
}

// Start stores runs and starts them. If with is not nil, it runs in the same transaction, perhaps
// more than once; an error from it stores nothing. It must not wait for anything but its own SQL.
func (s *Scheduler) Start(ctx context.Context, runs []*Admitted, with func(*store.Tx) error) ([]wire.Request, error) {
	roots := make([]wire.Request, len(runs))
	err := s.do(ctx, &command{
		weight: len(runs), sheddable: with == nil,
		apply: func(b *batch) error {
			for _, a := range runs {
				run := a.run.Start()
				b.start(store.NewRun{Run: run, Category: a.Category, Key: a.Key, Fingerprint: a.Fingerprint})
				b.audit(run.Header.User, a.Action, run, strings.TrimSpace(fmt.Sprintf("run %d %s", run.ID(), a.Detail)))
			}
			if with != nil {
				b.commit.With = append(b.commit.With, with)
			}
			return nil
		},
		committed: func(b *batch) {
			for i, a := range runs {
				run := b.run(a.ID())
				roots[i] = run.Request(run.Root())
			}
		},
	})
	if err != nil {
		return nil, err
	}
	return roots, nil
}

// Operate applies hold, resume, terminate, cancel, approve or reject to a request of a run.
// Of calls with the same key, if it is not empty, only the first has an effect.
func (s *Scheduler) Operate(ctx context.Context, runID, id int64, operation wire.Operation, user, reason, key string) (wire.Request, error) {
	var request wire.Request
	err := s.do(ctx, &command{
		runs: []int64{runID},
		apply: func(b *batch) error {
			run := b.run(runID)
			if run == nil {
				return wire.NotFound("request", id)
			}
			if n := run.Node(id); n != nil && n.Applied(key) {
				return nil
			}
			if err := run.Operate(id, operation, user, reason); err != nil {
				return err
			}
			if key != "" {
				run.NoteApplied(run.Node(id), key)
			}
			b.audit(user, string(operation), run, strings.TrimSuffix(fmt.Sprintf("request %d: %s", id, reason), ": "))
			return nil
		},
		committed: func(b *batch) { request = b.run(runID).Request(b.run(runID).Node(id)) },
	})
	if err != nil {
		return wire.Request{}, err
	}
	return request, nil
}

// Release lets a gated run start or, given a reason, puts it on hold. It does nothing to any other run.
func (s *Scheduler) Release(ctx context.Context, id int64, holdReason string) error {
	return s.do(ctx, &command{runs: []int64{id}, apply: func(b *batch) error {
		if run := b.run(id); run != nil {
			run.Release(holdReason)
		}
		return nil
	}})
}

// Application is the one that it is submitted to.
func (a *Admitted) Application() string { return a.run.Root().Application }
