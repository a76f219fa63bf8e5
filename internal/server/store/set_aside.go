package store

import (
	"context"
	"slices"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// SetAside takes a run out of the queues, shows it as on hold, and raises its event. The commit must raise
// its guard's version and clear its alarm. It writes none of the run's requests, since that may be what fails.
func (t *Tx) SetAside(ctx context.Context, run int64, cause reason.Code) error {
	_, err := t.ExecContext(ctx, `
		WITH marked AS (INSERT INTO runs_set_aside (id, cause) VALUES ($1, $2)),
		parked AS (UPDATE signposts SET kind = 'aside' WHERE root_id = $1 AND kind = 'queue'),
		held AS (UPDATE runs SET state = 'HOLD' WHERE id = $1 AND state = ANY($4))
		INSERT INTO events (type, object, run_id, request_id, reason, failed)
		SELECT 'set_aside', definition, id, id, $3, true FROM runs WHERE id = $1`,
		run, cause, reason.SetAside.With(cause.With()).Error(), pq.Array(spec.UnfinishedStates))
	return err
}

// BringBack undoes SetAside. The signposts that the same commit has removed must be given, since they were not found then.
func (t *Tx) BringBack(ctx context.Context, run int64, removed []engine.Signpost) error {
	_, err := t.ExecContext(ctx, `
		WITH gone AS (
			DELETE FROM signposts s USING json_to_recordset($2) u ("Kind" text, "Name" text, "Priority" int2, "First" int8)
			WHERE s.root_id = $1 AND s.kind = 'aside' AND u."Kind" = 'queue'
				AND (s.name, s.priority, s.first_id) = (u."Name", u."Priority", u."First")
		), unmarked AS (DELETE FROM runs_set_aside WHERE id = $1)
		DELETE FROM results_set_aside WHERE root_id = $1`, run, asJSON(append([]engine.Signpost{}, removed...)))
	if err == nil {
		_, err = t.ExecContext(ctx, `UPDATE signposts SET kind = 'queue' WHERE root_id = $1 AND kind = 'aside'`, run)
	}
	return err
}

// ClearAbandoned removes what is left of a run that was set aside and has been ended. Its stored signposts may not
// match its records, so they are replaced with those that it still needs, for its steps in doubt and their locks.
func (t *Tx) ClearAbandoned(ctx context.Context, run int64, needed []engine.Signpost) error {
	_, err := t.ExecContext(ctx, `
		WITH unposted AS (DELETE FROM signposts WHERE root_id = $1), unmarked AS (DELETE FROM runs_set_aside WHERE id = $1)
		DELETE FROM results_set_aside WHERE root_id = $1`, run)
	if err != nil {
		return err
	}
	return execRows(ctx, t, `
		INSERT INTO signposts (root_id, first_id, from_seq, to_seq, priority, kind, name)
		SELECT * FROM json_to_recordset($1)
			AS post ("Run" int8, "First" int8, "From" int4, "To" int4, "Priority" int2, "Kind" text, "Name" text)`, needed)
}

// CountSetAside counts the runs that are set aside.
func (s *Store) CountSetAside(ctx context.Context) (count int, err error) {
	err = s.db.GetContext(ctx, &count, `SELECT count(*) FROM runs_set_aside`)
	return count, err
}

// A KeptResult is one that came while its run was set aside.
type KeptResult struct {
	Process string
	*wire.Result
}

var insertKeptResults = commitPart{
	`INSERT INTO results_set_aside SELECT * FROM %s ON CONFLICT DO NOTHING`,
	func(c *Commit) table {
		return tableOf(c.KeptResults, func(kept KeptResult, r *row) {
			r.int("root_id", kept.Run).int("request_id", kept.Request).int("attempt", int64(kept.Attempt))
			r.text("process", kept.Process).json("result", kept.Result)
		})
	},
}

// KeptResults reads those of a run.
func (r RunReader) KeptResults(ctx context.Context, run int64) ([]KeptResult, error) {
	return collect(ctx, r.q, func(kept *KeptResult) []any { return []any{&kept.Process, fromJSON{&kept.Result}} },
		`SELECT process, result FROM results_set_aside WHERE root_id = $1 ORDER BY request_id`, run)
}

// Try writes the part of a commit that belongs to one stored run, and takes it back.
func (s *RunSession) Try(ctx context.Context, c *Commit, run int64) error {
	otherRow := func(row RunRow) bool { return row.Run != run }
	otherPost := func(post engine.Signpost) bool { return post.Run != run }
	part := &Commit{
		Inserts:          without(c.Inserts, otherRow),
		Updates:          without(c.Updates, otherRow),
		AddedSignposts:   without(c.AddedSignposts, otherPost),
		RemovedSignposts: without(c.RemovedSignposts, otherPost),
		ChangedRoots:     without(c.ChangedRoots, func(other *engine.Run) bool { return other.ID() != run }),
		Lists:            without(c.Lists, func(list RunList) bool { return list.Run != run }),
		Logs:             without(c.Logs, func(result *wire.Result) bool { return result.Run != run }),
		Events:           without(c.Events, func(e RunEvent) bool { return e.Run.ID() != run }),
		stepRows:         without(c.stepRows, func(row stepRow) bool { return row.run != run }),
	}
	if err := s.begin(ctx); err != nil {
		return err
	}
	failure := s.writeInPieces(ctx, part)
	if err := s.end(ctx, `ROLLBACK`); err != nil {
		return err
	}
	return failure
}

func without[T any](all []T, unwanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), unwanted)
}
