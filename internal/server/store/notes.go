package store

import (
	"context"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// AddNote stores a note on a run, and audits it. One that acknowledges the run's failure is
// stored only if the run counts as failed and nobody has done that.
func (s *Store) AddNote(ctx context.Context, run int64, note wire.Note, audit wire.AuditRecord) error {
	_, err := s.db.ExecContext(ctx, `
		WITH acknowledged AS (
			UPDATE runs SET acknowledged = $2
			WHERE $3 AND id = $1 AND acknowledged IS NULL AND (failing OR state = ANY($4)) RETURNING id),
		noted AS (
			INSERT INTO run_notes (run_id, note) SELECT $1, $2 WHERE NOT $3 OR EXISTS (SELECT FROM acknowledged) RETURNING run_id)
		INSERT INTO audit (actor, action, object, detail, run_id) SELECT $5, $6, $7, $8, run_id FROM noted`,
		run, asJSON(note), note.Acknowledges, pq.Array(Acknowledgeable),
		audit.Actor, audit.Action, audit.Object, wire.Storable(audit.Detail))
	return err
}

// Acknowledgeable are the end states that may call for someone.
var Acknowledgeable = append([]spec.State{spec.Warning, spec.Cancelled, spec.Terminated}, spec.FailedStates...)

// Notes reads those of some runs, oldest first.
func (s *Store) Notes(ctx context.Context, runs []int64, limit int) ([]wire.Note, error) {
	return collect(ctx, s.db, func(n *wire.Note) []any { return []any{fromJSON{n}} },
		`SELECT note FROM (SELECT * FROM run_notes WHERE run_id = ANY($1) ORDER BY id DESC LIMIT $2) newest ORDER BY id`,
		pq.Int64Array(runs), limit)
}
