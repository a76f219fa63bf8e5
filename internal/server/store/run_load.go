package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"unique"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/reason"
)

// A RunReader reads runs for the engine, through the pool or through a session.
type RunReader struct{ q querier }

// Runs reads through the pool.
func (s *Store) Runs() RunReader { return RunReader{s.db} }

// Runs reads through the session, inside its transaction if it has begun one.
func (s *RunSession) Runs() RunReader { return RunReader{s} }

const wakeMicros = `coalesce((extract(epoch FROM wake_at) * 1000000)::int8, 0)`

func guardFields(g *Guard) []any { return []any{&g.ID, &g.Version, &g.WakeAt} }

// Lock begins a transaction in which no other server can change these runs, and returns their guards.
func (s *RunSession) Lock(ctx context.Context, ids []int64) ([]Guard, error) {
	if err := s.begin(ctx); err != nil {
		return nil, err
	}
	guards, err := collect(ctx, s, guardFields,
		`SELECT id, version, `+wakeMicros+` FROM run_guards WHERE id = ANY($1) ORDER BY id FOR UPDATE`, pq.Int64Array(ids))
	s.locked = guards
	return guards, err
}

// lockTheRest takes the guards that a commit needs and that come before some which Lock has taken.
// To wait for those could be a deadlock, which PostgreSQL takes a second to find: it fails as Stale.
func (s *RunSession) lockTheRest(ctx context.Context, guards []Guard) error {
	if !s.inTx {
		return nil
	}
	var ids pq.Int64Array
	for _, guard := range guards {
		at, held := slices.BinarySearchFunc(s.locked, guard.ID, func(g Guard, id int64) int { return cmp.Compare(g.ID, id) })
		if !held && at < len(s.locked) {
			ids = append(ids, guard.ID)
		}
	}
	if ids == nil {
		return nil
	}
	return s.exec(ctx, `SELECT FROM run_guards WHERE id = ANY($1) FOR UPDATE NOWAIT`, ids)
}

// Guard reads a run's guard, or returns nil.
func (r RunReader) Guard(ctx context.Context, id int64) (*Guard, error) {
	return first(collect(ctx, r.q, guardFields, `SELECT id, version, `+wakeMicros+` FROM run_guards WHERE id = $1`, id))
}

// A RunHead is a run's guard and header. Requests that are read after it are no older.
type RunHead struct {
	Guard
	Header     *engine.Header
	Unreadable error       // if not nil, Header has only what the columns say
	SetAside   reason.Code // why, if it is

	// What it takes to read it. Requests is those of the run that it restarts, if that has more.
	Requests, ListBytes int
}

// Heads reads those of the runs that exist.
func (r RunReader) Heads(ctx context.Context, ids []int64) ([]RunHead, error) {
	return collect(ctx, r.q, func(h *RunHead) []any {
		return slices.Concat(guardFields(&h.Guard), headerFields(&h.Header, &h.Unreadable),
			[]any{inputsColumn(&h.Header).tolerant(&h.Unreadable), &h.SetAside, &h.Requests, &h.ListBytes})
	}, `SELECT id, version, `+wakeMicros+`, `+headerColumns+`, inputs, `+setAsideCause+`,
			coalesce(greatest((SELECT max(seq) FROM requests WHERE root_id = h.id),
				(SELECT max(seq) FROM requests WHERE root_id = h.restart_of)), 0),
			(SELECT coalesce(sum(octet_length(items)), 0) FROM lists WHERE root_id = h.id)
		FROM run_guards JOIN runs h USING (id) WHERE id = ANY($1)`, pq.Int64Array(ids))
}

const (
	plainColumns  = `r.root_id, r.id, r.parent_id, r.path, r.seq, r.attempt, r.state, coalesce(r.queue, ''), coalesce(r.process, '')`
	recordColumns = plainColumns + `, convert_to(r.data, 'UTF8')` // the driver copies a text, and not bytes
)

func recordFields(n *RunRow) []any {
	n.Record = &engine.Record{Label: &engine.Label{}}
	return []any{&n.Run, &n.ID, &n.Parent, &n.Path, &n.Seq, &n.Attempt, &n.State, &n.Queue, &n.Process, n.dataColumn()}
}

func (r RunReader) eachRecord(ctx context.Context, f func(RunRow), text string, args ...any) error {
	return r.eachRecordUntil(ctx, func(n RunRow) error {
		f(n)
		return nil
	}, text, args...)
}

func (r RunReader) eachRecordUntil(ctx context.Context, f func(RunRow) error, text string, args ...any) error {
	return eachRow(ctx, r.q, text, args, func(rows *sql.Rows) error {
		var n RunRow
		if err := rows.Scan(recordFields(&n)...); err != nil {
			return err
		}
		// A large run repeats these in every request.
		for _, text := range []*string{(*string)(&n.State), (*string)(&n.Verdict), &n.Application, &n.Agent, &n.Queue} {
			*text = unique.Make(*text).Value()
		}
		return f(n)
	})
}

// Records reads every request of some runs, each run's in order, until f fails.
func (r RunReader) Records(ctx context.Context, ids []int64, f func(RunRow) error) error {
	return r.eachRecordUntil(ctx, f,
		`SELECT `+recordColumns+` FROM requests r WHERE root_id = ANY($1) ORDER BY root_id, seq`, pq.Int64Array(ids))
}

// Part reads some requests of one run in order or, given none, all of them.
func (r RunReader) Part(ctx context.Context, run int64, ids []int64, f func(RunRow) error) error {
	if ids == nil {
		return r.Records(ctx, []int64{run}, f)
	}
	return r.eachRecordUntil(ctx, f, `SELECT `+recordColumns+` FROM requests r WHERE id = ANY($1) ORDER BY seq`, pq.Int64Array(ids))
}

// changesBetween lists what the versions of a guard after one, and up to another, have rewritten.
func (r RunReader) changesBetween(ctx context.Context, guard, after, upTo int64) (seqs []int64, complete bool, err error) {
	changes, err := collect(ctx, r.q, single[pq.Int64Array],
		`SELECT seqs FROM run_changes WHERE root_id = $1 AND version > $2 AND version <= $3`, guard, after, upTo)
	for _, change := range changes {
		seqs = append(seqs, change...)
	}
	return seqs, int64(len(changes)) == upTo-after, err
}

// CatchUp reads what a copy of a run with count requests lacks to be no older than a version, and the
// requests numbered in also. It returns false if the changes since the copy's are no longer on record.
func (r RunReader) CatchUp(
	ctx context.Context, copied Guard, version int64, count int, also []int, f func(RunRow) error,
) (bool, error) {
	seqs, complete, err := r.changesBetween(ctx, copied.ID, copied.Version, version)
	if err != nil || !complete {
		return false, err
	}
	for _, seq := range also {
		seqs = append(seqs, int64(seq))
	}
	return true, r.eachRecordUntil(ctx, f, `
		SELECT `+recordColumns+` FROM requests r WHERE root_id = $1 AND seq = ANY($3::int4[]) AND seq < $2
		UNION ALL SELECT `+recordColumns+` FROM requests r WHERE root_id = $1 AND seq >= $2 ORDER BY seq`,
		copied.ID, count, pq.Int64Array(seqs))
}

// ForgetRunChanges deletes the records of change that no server's copy of a run is old enough to need.
func (s *Store) ForgetRunChanges(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM run_changes WHERE at < now() - interval '5 minutes'`)
	return err
}
