package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
)

const (
	runsPerIndexing     = 500
	requestsPerIndexing = 10_000 // a larger run is indexed alone
)

// IndexPastRuns indexes some of the runs from before step_index, and reports whether it found any that no other server is at.
// It takes the latest business dates first, since those are the ones that running work asks about.
// Each call is one transaction, so a server can be killed at any time, and several can share the work.
func (s *Store) IndexPastRuns(ctx context.Context) (more bool, err error) {
	err = s.InTx(ctx, func(tx *Tx) error {
		date, err := first(collect(ctx, tx, single[string],
			`SELECT `+dateText+` FROM unindexed_dates ORDER BY unindexed_dates.business_date DESC LIMIT 1 FOR UPDATE SKIP LOCKED`))
		if err != nil || date == nil {
			return err
		}
		more = true
		return tx.indexSomeOf(ctx, *date)
	})
	return more, err
}

const dateText = `to_char(business_date, 'YYYY-MM-DD')`

func (t *Tx) indexSomeOf(ctx context.Context, date string) error {
	type pastRun struct {
		id       int64
		created  time.Time
		requests int
	}
	runs, err := collect(ctx, t, func(r *pastRun) []any { return []any{&r.id, &r.created, &r.requests} }, `
		SELECT id, created_at, coalesce((SELECT max(seq) + 1 FROM requests WHERE root_id = r.id), 0)
		FROM unindexed_dates d, LATERAL (
			SELECT id, created_at FROM runs WHERE business_date = d.business_date AND (created_at, id) < (before_time, before_id)
			ORDER BY created_at DESC, id DESC LIMIT $2) r
		WHERE d.business_date = $1 ORDER BY created_at DESC, id DESC`, date, runsPerIndexing)
	if err != nil {
		return err
	}
	var ids []int64
	for requests := 0; len(ids) < len(runs) && requests < requestsPerIndexing; {
		requests += runs[len(ids)].requests
		ids = append(ids, runs[len(ids)].id)
	}
	if err := t.indexRuns(ctx, ids); err != nil {
		return err
	}
	if len(ids) == len(runs) && len(runs) < runsPerIndexing {
		_, err = t.ExecContext(ctx, `DELETE FROM unindexed_dates WHERE business_date = $1`, date)
		return err
	}
	last := runs[len(ids)-1]
	_, err = t.ExecContext(ctx,
		`UPDATE unindexed_dates SET before_time = $2, before_id = $3 WHERE business_date = $1`, date, last.created, last.id)
	return err
}

func (t *Tx) indexRuns(ctx context.Context, ids []int64) error {
	var indexer stepIndexer
	err := t.Runs().eachStoredRun(ctx, ids, func(run *storedRun) {
		for _, n := range run.nodes {
			indexer.index(run.header, run, &n.Record, true)
		}
	})
	if err != nil {
		return err
	}
	return t.addStepRows(ctx, indexer.rows)
}

func (t *Tx) addStepRows(ctx context.Context, all []stepRow) error {
	for rows := range slices.Chunk(all, 4*rowsPerStatement) {
		st, err := encode(&Commit{stepRows: rows})
		if err != nil {
			return err
		}
		if _, err := t.ExecContext(ctx, st.text(), st.parameters()...); err != nil {
			return err
		}
	}
	return nil
}

// Runs reads inside the transaction.
func (t *Tx) Runs() RunReader { return RunReader{t} }

// A storedRun is a run as history needs it: its requests, with no definitions and no output lists.
type storedRun struct {
	header   *engine.Header
	category string
	created  engine.Instant
	nodes    []*engine.Node
	byID     map[int64]*engine.Node
}

func (r *storedRun) Nodes() []*engine.Node      { return r.nodes }
func (r *storedRun) Node(id int64) *engine.Node { return r.byID[id] }

// eachStoredRun reads runs one at a time, in order of id. It leaves out what cannot be decoded, so that
// one damaged run does not stop the work on all the others.
func (r RunReader) eachStoredRun(ctx context.Context, ids []int64, f func(*storedRun)) error {
	runs, err := r.storedHeads(ctx, ids)
	if err != nil {
		return err
	}
	var current *storedRun
	finish := func() {
		if current != nil {
			f(current)
			current.nodes, current.byID = nil, nil
		}
	}
	_, err = r.eachDecodable(ctx, func(row RunRow) {
		if row.Seq == 0 && runs[row.Run] != nil {
			finish()
			current = runs[row.Run]
			current.byID = map[int64]*engine.Node{}
		}
		if current != nil && current == runs[row.Run] {
			row.Output = nil
			n := &engine.Node{Record: *row.Record}
			current.nodes, current.byID[n.ID] = append(current.nodes, n), n
		}
	}, `SELECT `+recordColumns+` FROM unnest($1::int8[]) run, LATERAL (SELECT * FROM requests WHERE root_id = run ORDER BY seq) r`,
		pq.Int64Array(slices.Sorted(slices.Values(ids))))
	if err == nil {
		finish()
	}
	return err
}

// storedHeads reads runs without their requests. One that cannot be decoded is nil, and one that is deleted is absent.
func (r RunReader) storedHeads(ctx context.Context, ids []int64) (map[int64]*storedRun, error) {
	runs := make(map[int64]*storedRun, len(ids))
	const heads = `SELECT id, ` + runCategory + `, (extract(epoch FROM created_at) * 1000000)::int8, header
		FROM runs h WHERE id = ANY($1)`
	return runs, eachRow(ctx, r.q, heads, []any{pq.Int64Array(ids)}, func(rows *sql.Rows) error {
		var id int64
		run := &storedRun{}
		if rows.Scan(&id, &run.category, &run.created, headerColumn(&run.header)) != nil {
			run = nil
		}
		runs[id] = run
		return nil
	})
}

// eachDecodable is eachRecord for history: it passes over a request that cannot be decoded, and reports that there was one.
func (r RunReader) eachDecodable(ctx context.Context, f func(RunRow), text string, args ...any) (damaged bool, err error) {
	err = r.eachRecord(ctx, func(row RunRow) {
		if row.Unreadable != nil {
			damaged = true
		} else {
			f(row)
		}
	}, text, args...)
	return damaged, err
}
