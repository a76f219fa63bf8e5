package store

import (
	"context"
	"time"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
)

const (
	runsPerDeletion     = 200
	requestsPerDeletion = 2000
)

// DeleteRuns deletes some of the restart chains whose newest run ended before a time. A chain goes
// whole or not at all, since a restart needs every run of it. The search starts after the run that
// was created at from, and next is where to go on, or zero at the end.
func (s *Store) DeleteRuns(ctx context.Context, before, from time.Time) (next time.Time, err error) {
	type candidate struct {
		id      int64
		created time.Time
		header  *engine.Header
	}
	newest, err := collect(ctx, s.db, func(c *candidate) []any {
		return []any{&c.id, &c.created, headerColumn(&c.header).tolerant(new(error))}
	}, `
		SELECT id, created_at, header FROM runs r
		WHERE created_at >= $2 AND created_at < $1 AND ended_at < $1 AND NOT EXISTS (SELECT FROM runs WHERE restart_of = r.id)
			AND NOT EXISTS (SELECT FROM unindexed_dates WHERE business_date = r.business_date)
		ORDER BY created_at LIMIT $3`, before, from, runsPerDeletion)
	if err != nil || len(newest) == 0 {
		return next, err
	}
	var ids pq.Int64Array
	for _, run := range newest {
		ids, next = append(ids, run.id), run.created
		if run.header.Restart != nil {
			ids = append(ids, run.header.Restart.Chain...)
		}
	}
	return next, s.InTx(ctx, func(tx *Tx) error { return tx.deleteRuns(ctx, ids) })
}

func (t *Tx) deleteRuns(ctx context.Context, ids pq.Int64Array) error {
	// Servers take turns, and readers go on.
	if _, err := t.ExecContext(ctx, `LOCK TABLE date_outcomes IN SHARE ROW EXCLUSIVE MODE`); err != nil {
		return err
	}
	if err := t.keepOutcomes(ctx, ids); err != nil {
		return err
	}
	// If one is restarted meanwhile, the foreign key fails this or the restart.
	_, err := t.ExecContext(ctx, `
		WITH deleted AS (DELETE FROM runs WHERE id = ANY($1) RETURNING id),
		notes AS (DELETE FROM run_notes WHERE run_id IN (SELECT id FROM deleted)),
		guards AS (DELETE FROM run_guards WHERE id IN (SELECT id FROM deleted))
		INSERT INTO deleted_runs SELECT id FROM deleted`, ids)
	return err
}

// PurgeDeletedRuns deletes some of the requests and logs of deleted runs, and reports whether more may be left.
func (s *Store) PurgeDeletedRuns(ctx context.Context) (more bool, err error) {
	err = s.InTx(ctx, func(tx *Tx) error {
		runs, err := collect(ctx, tx, single[int64], `SELECT id FROM deleted_runs LIMIT $1 FOR UPDATE SKIP LOCKED`, runsPerDeletion)
		more = len(runs) > 0
		if err != nil || !more {
			return err
		}
		requests, err := collect(ctx, tx, single[int64],
			`DELETE FROM requests WHERE id = ANY(ARRAY(SELECT id FROM requests WHERE root_id = ANY($1) LIMIT $2)) RETURNING id`,
			pq.Int64Array(runs), requestsPerDeletion)
		if err == nil {
			_, err = tx.ExecContext(ctx, `DELETE FROM log_chunks WHERE request_id = ANY($1)`, pq.Int64Array(requests))
		}
		if err == nil && len(requests) < requestsPerDeletion {
			_, err = tx.ExecContext(ctx, `
				WITH indexed AS (DELETE FROM step_index WHERE root_id = ANY($1)),
				listed AS (DELETE FROM lists WHERE root_id = ANY($1))
				DELETE FROM deleted_runs WHERE id = ANY($1)`, pq.Int64Array(runs))
		}
		return err
	})
	return more, err
}
