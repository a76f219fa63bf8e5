package service

import (
	"context"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/server/trigger"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// An editor makes edits, for the services that change definitions or tokens.
type editor struct {
	*core
	dispatcher *trigger.Dispatcher
	editing    chan struct{} // held during an edit, so that its waiters hold no connection
}

// An edit is a transaction that changes definitions or tokens. The whole cluster makes one at a
// time, so what it has checked still holds when it commits.
type edit struct {
	*editor
	tx     *store.Tx
	caller access.Caller
	view   catalog.View // with what the edit has saved so far
	bundle string       // the one that is being saved, if any

	mark      store.Mark
	saved     []*catalog.Entry
	movesRuns bool
}

func (s *editor) edit(ctx context.Context, caller access.Caller, change func(*edit) error) error {
	e := &edit{editor: s, caller: caller}
	err := e.commit(ctx, change)
	if err == nil && e.movesRuns {
		s.moveRuns(ctx)
	}
	return err
}

// moveRuns lets a change of category reach a short history before its call returns. It holds no lock
// meanwhile, and the scheduler finishes what is left, also after an error.
func (s *editor) moveRuns(ctx context.Context) {
	for began, more := time.Now(), true; more && time.Since(began) < time.Second; {
		more, _ = s.store.MoveSomeRuns(ctx)
	}
}

func (e *edit) commit(ctx context.Context, change func(*edit) error) error {
	s := e.editor
	select {
	case s.editing <- struct{}{}:
		defer func() { <-s.editing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	var before store.Mark
	err := s.store.InTx(ctx, func(tx *store.Tx) (err error) {
		before, err = tx.LockCatalog(ctx)
		if err != nil {
			return err
		}
		e.view, err = s.catalog.CatchUp(ctx, before)
		if err != nil {
			return err
		}
		e.tx, e.mark = tx, before
		return change(e)
	})
	if err == nil && e.mark != before {
		s.catalog.Committed(e.saved, e.mark.Revocations)
	}
	return err
}

func (e *edit) audit(ctx context.Context, records ...wire.AuditRecord) error {
	for i := range records {
		records[i].Actor = e.caller.String()
	}
	return e.tx.Audit(ctx, records...)
}
