package store

import (
	"context"
	"time"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A RunOfDay is a run that a forecast starts from.
type RunOfDay struct {
	ID       int64
	Category string
}

func (s *Store) runsOfDay(ctx context.Context, ids string, args ...any) ([]RunOfDay, error) {
	return collect(ctx, s.db, func(r *RunOfDay) []any { return []any{&r.ID, &r.Category} },
		`SELECT h.id, `+runCategory+` FROM runs h WHERE h.id = ANY(ARRAY(`+ids+`))`, args...)
}

// UnfinishedRuns lists the runs that have not ended.
func (s *Store) UnfinishedRuns(ctx context.Context, limit int) ([]RunOfDay, error) {
	return s.runsOfDay(ctx, `SELECT id FROM runs WHERE state = ANY($1) LIMIT $2`, stateArray(spec.UnfinishedStates), limit)
}

// RunsOfDate lists the runs of a business date: of some definitions or, with nil, of all.
func (s *Store) RunsOfDate(ctx context.Context, date string, definitions []string, limit int) ([]RunOfDay, error) {
	if definitions == nil {
		return s.runsOfDay(ctx, `SELECT id FROM runs WHERE business_date = $1 LIMIT $2`, date, limit)
	}
	return s.runsOfDay(ctx, `
		SELECT root_id FROM step_index WHERE business_date = $1 AND definition = ANY($2) AND tag IN ('', 'kept')
			AND run_definition = definition AND from_seq = 0 LIMIT $3`, date, pq.StringArray(definitions), limit)
}

// WithoutOtherOutcomes picks the definitions that are known to have had no execution for a date, outside some runs.
func (s *Store) WithoutOtherOutcomes(ctx context.Context, date string, definitions []spec.Ref, runs []int64) ([]spec.Ref, error) {
	names := make(pq.StringArray, len(definitions))
	for i, ref := range definitions {
		names[i] = ref.String()
	}
	return collect(ctx, s.db, func(ref *spec.Ref) []any { return []any{&ref.Kind, &ref.Name} }, `
		SELECT split_part(name, '/', 1), split_part(name, '/', 2) FROM (SELECT DISTINCT unnest($2::text[]) AS name) names
		WHERE NOT EXISTS (SELECT FROM unindexed_dates WHERE business_date = $1)
			AND NOT EXISTS (SELECT FROM date_outcomes WHERE business_date = $1 AND definition = name OFFSET 0)
			AND NOT EXISTS (SELECT FROM step_index WHERE business_date = $1 AND definition = name AND tag IN ('', 'kept')
				AND root_id <> ALL(coalesce($3::int8[], '{}')) OFFSET 0)`, date, names, pq.Int64Array(runs))
}

// A PastRun is one that has ended.
type PastRun struct {
	ID                                int64
	Definition, BusinessDate, Trigger string
	CreatedAt                         time.Time
	Restart                           bool
}

// PastRuns lists the latest ended runs of each of some definitions, and one for each of some of their dates, newest first.
func (s *Store) PastRuns(ctx context.Context, definitions []string, each int, onDates []Subject) ([]PastRun, error) {
	fields := func(r *PastRun) []any {
		return []any{&r.ID, &r.Definition, &r.BusinessDate, &r.Trigger, utc{&r.CreatedAt}, &r.Restart}
	}
	return collect(ctx, s.db, fields, `
		SELECT id, definition, `+dateText+`, coalesce(trigger, ''), created_at, restart_of IS NOT NULL FROM runs
		WHERE ended_at IS NOT NULL AND id = ANY(ARRAY(
			SELECT r.id FROM unnest($3::text[]) name, LATERAL (
				SELECT id FROM runs WHERE definition = name AND ended_at IS NOT NULL ORDER BY created_at DESC, id DESC LIMIT $4) r
			UNION
			SELECT i.root_id FROM `+subjectRows+`, LATERAL (
				SELECT root_id FROM step_index WHERE business_date = day AND definition = name AND tag IN ('', 'kept')
					AND run_definition = name ORDER BY newest LIMIT 1) i))
		ORDER BY created_at DESC, id DESC`, append(subjectArrays(onDates), pq.StringArray(definitions), each)...)
}

// Execution is the outcome as needs see it.
func (o Outcome) Execution() need.Execution {
	return need.Execution{
		Run: o.Run.ID, Request: o.Request, Chain: o.Run.Chain, Path: o.Path, State: o.State,
		Created: int64(o.Created), Started: o.Started,
	}
}
