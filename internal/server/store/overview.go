package store

import (
	"context"
	"time"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/spec"
)

func (s *Store) rows(ctx context.Context, text string, args ...any) ([]RunRow, error) {
	return collect(ctx, s.db, recordFields, `SELECT `+recordColumns+` FROM `+text, args...)
}

// A Survey chooses runs by the States, Failing, Open, Readable and Limit of its filter.
type Survey struct {
	RunFilter
	EndedSince time.Time // a run that ended earlier is left out
	NotFailing bool
}

// SurveyRuns counts runs, and returns the first: unfinished ones, newest first, and then the others by their ends.
// It reads every run in the states that it is asked for, so it is not for those that succeeded.
func (s *Store) SurveyRuns(ctx context.Context, q Survey) (ids []int64, count int, err error) {
	var failingStates []spec.State
	if q.Failing {
		failingStates = append([]spec.State{spec.Warning}, spec.UnfinishedStates...)
	}
	ids, err = collect(ctx, s.db, func(id *int64) []any { return []any{id, &count} }, `
		SELECT id, count(*) OVER () FROM runs
		WHERE (state = ANY($1) OR failing AND state = ANY($2)) AND NOT (failing AND $3) AND (ended_at IS NULL OR ended_at >= $4)
		AND (NOT $5 OR `+openRun+`)
		AND ($6 = '' OR submitted_by = $6 OR definition = ANY($7) OR split_part(definition, '/', 1) = ANY($8)
			OR category = ANY($9) AND `+settledCategory+`)
		ORDER BY ended_at DESC NULLS FIRST, created_at DESC, id DESC LIMIT $10`,
		pq.Array(q.States), pq.Array(failingStates), q.NotFailing, q.EndedSince, q.Open, q.Readable.Submitter,
		pq.Array(q.Readable.Definitions), pq.Array(q.Readable.Kinds), pq.Array(q.Readable.Categories), q.Limit)
	return ids, count, err
}

// openRun is true of a row of runs that nobody has acknowledged or restarted.
const openRun = `acknowledged IS NULL AND NOT EXISTS (SELECT FROM runs later WHERE later.restart_of = runs.id OFFSET 0)`

// HeldSteps reads the steps of some runs that are on hold, but not those below another that is.
func (s *Store) HeldSteps(ctx context.Context, runs []int64, limit int) ([]RunRow, error) {
	return s.rows(ctx, `requests r WHERE root_id = ANY($1) AND seq > 0 AND state IN ('HOLD', 'HOLDING')
		AND (SELECT state FROM requests above WHERE above.id = r.parent_id) NOT IN ('HOLD', 'HOLDING')
		ORDER BY id LIMIT $2`, pq.Int64Array(runs), limit)
}

// SupersededSteps reads the newest requests of a run that a retry or a skip has replaced, but not those below them.
func (s *Store) SupersededSteps(ctx context.Context, root *StoredRequest, limit int) ([]StoredRequest, error) {
	rows, err := s.rows(ctx, `requests r WHERE root_id = $1 AND superseded
		AND NOT (SELECT superseded FROM requests above WHERE above.id = r.parent_id) ORDER BY seq DESC LIMIT $2`, root.ID, limit)
	var found []StoredRequest
	for _, row := range rows {
		found = append(found, root.InRun(row))
	}
	return found, err
}

// ClaimedBy reads the oldest tasks that each of some agent processes holds.
func (s *Store) ClaimedBy(ctx context.Context, processes []string, each int) ([]StoredRequest, error) {
	ids, err := collect(ctx, s.db, single[int64], `SELECT id FROM (
			SELECT id, row_number() OVER (PARTITION BY process ORDER BY id) AS place FROM claimed WHERE process = ANY($1)) held
		WHERE place <= $2`, pq.StringArray(processes), each)
	if err != nil {
		return nil, err
	}
	return s.RequestsByID(ctx, ids)
}

// BlockedRequests reads the requests that wait for a person, an agent, a run, a lock or a file, up to
// a limit for each. In the C collation, 0 follows /.
func (s *Store) BlockedRequests(ctx context.Context, limit int) ([]RunRow, error) {
	return s.rows(ctx, `requests r WHERE id = ANY(ARRAY(
		(SELECT id FROM signposted WHERE kind = 'queue' AND name = $1 ORDER BY turn_priority DESC, turn LIMIT $2)
		UNION (SELECT id FROM signposted WHERE kind = 'queue' AND name >= 'run/' AND name < 'run0' LIMIT $2)
		UNION (SELECT id FROM signposted WHERE kind = 'queue' AND name >= 'up/' AND name < 'up0' LIMIT $2)
		UNION (SELECT id FROM signposted WHERE kind = 'locks' AND name = '' AND state = 'BLOCKED'
			ORDER BY turn_priority DESC, turn LIMIT $2)
		UNION (SELECT id FROM claimed WHERE state = 'BLOCKED' LIMIT $2)))
		ORDER BY id`, engine.ApprovalQueue, limit)
}

// LateRoots reads the roots in some states that have been reported late or overdue, oldest first.
func (s *Store) LateRoots(ctx context.Context, states []string, limit int) ([]RunRow, error) {
	const oldestLookedAt = 10_000 // of each state
	return s.rows(ctx, `unnest($1::text[]) wanted,
			LATERAL (SELECT id, created_at, late FROM runs WHERE state = wanted ORDER BY created_at, id LIMIT $3) h,
			LATERAL (SELECT * FROM requests WHERE id = h.id LIMIT 1) r
		WHERE h.late ORDER BY h.created_at LIMIT $2`, pq.StringArray(states), limit, oldestLookedAt)
}

// newestLookedAt bounds what a glance at a run costs, however large it is.
const newestLookedAt = 2000

// NewestSteps reads, of each run, a few of its newest steps that are in some states, newest first.
// A child is newer than its parent, so the first has none below it in those states.
func (s *Store) NewestSteps(ctx context.Context, runs []int64, states []string, each int) ([]RunRow, error) {
	return s.rows(ctx, `unnest($1::bigint[]) run, LATERAL (
			SELECT * FROM (SELECT * FROM requests WHERE root_id = run AND seq > 0 ORDER BY seq DESC LIMIT $2) newest
			WHERE state = ANY($3) ORDER BY seq DESC LIMIT $4) r
		ORDER BY r.seq DESC`, pq.Int64Array(runs), newestLookedAt, pq.StringArray(states), each)
}

// SomeOfRun reads some requests of a run, parents first, without their input lists.
func (s *Store) SomeOfRun(ctx context.Context, root *StoredRequest, ids []int64) ([]StoredRequest, error) {
	rows, err := s.rows(ctx, `requests r WHERE id = ANY($1) AND id <> $2 ORDER BY seq`, pq.Int64Array(ids), root.ID)
	found := []StoredRequest{*root}
	for _, row := range rows {
		found = append(found, root.InRun(row))
	}
	return found, err
}

// InRun makes another request of the same run ready to show.
func (r *StoredRequest) InRun(row RunRow) StoredRequest {
	return StoredRequest{RunRow: row, Header: r.Header, Category: r.Category, RunEnded: r.RunEnded, SetAside: r.SetAside}
}
