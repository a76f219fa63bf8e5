package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// An Admitted run has passed every check, and has its id, but is not stored until Start.
type Admitted struct {
	run     *engine.Run
	ordered int64 // the run whose place it takes, if any

	Action                     string // for the audit log: submit, restart, resubmit or rerun
	Detail                     string
	EarlierRun                 int64 // the one that it restarts, resubmits or reruns
	Category, Key, Fingerprint string
}

// ID is that of its root.
func (a *Admitted) ID() int64 { return cmp.Or(a.ordered, a.run.ID()) }

// Header is that of its run.
func (a *Admitted) Header() *engine.Header { return a.run.Header }

// Application is the one that it is submitted to.
func (a *Admitted) Application() string { return a.run.Root().Application }

// Admit evaluates a submission's sources and privileges. Its tree must have passed Tree.
// For a restart, chain holds the earlier runs.
func (s *Scheduler) Admit(ctx context.Context, header *engine.Header, chain []*engine.Run) (admitted *Admitted, err error) {
	revision, err := s.revisionAt(ctx, header.Revision)
	if err != nil {
		return nil, err
	}
	defer s.recoverInto(&err)
	run := engine.NewRun(header, revision.plan, revision, chain)
	if err := run.Admit(func(ask engine.Ask) ([][2]string, error) { return s.query(ctx, ask) }); err != nil {
		return nil, err
	}
	if err := s.ids.check(run.ID()); err != nil {
		return nil, err
	}
	if err := s.refuseSecond(ctx, run); err != nil {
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
				if a.ordered != 0 {
					b.startInPlace(a)
					continue
				}
				b.current = 0
				a.run.SliceAt(b.nextSliceSize())
				run := a.run.Start()
				b.start(store.NewRun{Run: run, Category: a.Category, Key: a.Key, Fingerprint: a.Fingerprint})
				detail := strings.TrimSpace(fmt.Sprintf("run %d %s", run.ID(), a.Detail))
				b.auditAfter(a.EarlierRun, run.Header.User, a.Action, run, detail)
			}
			if with != nil {
				b.commit.With = append(b.commit.With, with)
			}
			return nil
		},
		committed: func(b *batch) {
			for i, a := range runs {
				if run := b.touched[a.ID()]; run != nil {
					roots[i] = run.Request(run.Root())
				}
			}
		},
	})
	if err != nil {
		return nil, err
	}
	return roots, nil
}
