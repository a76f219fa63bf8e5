package store

import (
	"context"
	"time"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/freeze"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// freezeAfterRestore freezes everything, tells of it, and lists the unfinished runs to be put on hold.
func (t *Tx) freezeAfterRestore(ctx context.Context, cause string) error {
	var now time.Time
	if err := t.QueryRowContext(ctx, `SELECT clock_timestamp()`).Scan(&now); err != nil {
		return err
	}
	// One from an earlier restore may have come back with the dump. This one takes its place.
	if _, err := t.ExecContext(ctx, `UPDATE freezes SET until = $1 WHERE restore AND until IS NULL`, now); err != nil {
		return err
	}
	f := freeze.Freeze{
		Span: freeze.Span{From: now}, On: freeze.OrEverything(nil), Reason: (&Loss{Cause: cause}).Error(), Restore: true,
	}
	if err := t.AddFreeze(ctx, &f); err != nil {
		return err
	}
	_, err := t.ExecContext(ctx, `
		WITH listed AS (INSERT INTO restored_runs SELECT id FROM runs WHERE state = ANY($1) ON CONFLICT DO NOTHING)
		INSERT INTO events (type, object, reason, failed) VALUES ($2, '', $3, true)`,
		pq.Array(spec.UnfinishedStates), wire.Restored, f.Reason)
	if err != nil {
		return err
	}
	return t.Audit(ctx, wire.AuditRecord{Actor: "tejun", Action: "freeze", Object: f.Object(), Detail: "on *: " + f.Reason})
}

// RestoredRuns lists some of the runs that a restore has yet to put on hold.
func (s *Store) RestoredRuns(ctx context.Context, limit int) ([]int64, error) {
	return collect(ctx, s.db, single[int64], `SELECT id FROM restored_runs ORDER BY id LIMIT $1`, limit)
}

// TakeRestoredRuns takes runs off that list, and reports whether all were still on it.
func (t *Tx) TakeRestoredRuns(ctx context.Context, runs []int64) (bool, error) {
	taken, err := collect(ctx, t, single[int64], `DELETE FROM restored_runs WHERE id = ANY($1) RETURNING id`, pq.Int64Array(runs))
	return len(taken) == len(runs), err
}
