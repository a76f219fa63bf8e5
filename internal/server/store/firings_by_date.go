package store

import (
	"context"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A TriggerDate is a business date of a trigger. Definition is what the trigger runs.
type TriggerDate struct {
	Trigger, Definition, BusinessDate string
}

// A FiredRun is a run that a scheduled time or a backfill has made, or is about to make.
type FiredRun struct {
	Trigger           string
	Run               int64 // zero while its firing is pending
	ScheduledTime, At time.Time
	// Deleted says that retention has deleted it. It then stands for all such runs of its trigger and date.
	Deleted bool
}

// FiredRuns holds what some triggers have fired for some business dates.
type FiredRuns struct {
	found map[TriggerDate][]FiredRun // each key has a Trigger or a Definition, and not both
}

// Own lists the runs that the trigger has made for the date, whatever it ran then.
func (f FiredRuns) Own(d TriggerDate) []FiredRun {
	return f.found[TriggerDate{Trigger: d.Trigger, BusinessDate: d.BusinessDate}]
}

// OfTriggersAtRest lists the runs made for the date by triggers of the same definition that are deleted, disabled,
// finished or paused. The trigger itself may be among them.
func (f FiredRuns) OfTriggersAtRest(d TriggerDate) []FiredRun {
	return f.found[TriggerDate{Definition: d.Definition, BusinessDate: d.BusinessDate}]
}

// FiredRuns leaves out the runs that ended without having started, since they did no work.
func (r RunReader) FiredRuns(ctx context.Context, dates []TriggerDate) (FiredRuns, error) {
	fired := FiredRuns{map[TriggerDate][]FiredRun{}}
	var keys []TriggerDate
	var triggers, definitions, days pq.StringArray
	for _, d := range dates {
		for _, key := range []TriggerDate{{d.Trigger, "", d.BusinessDate}, {"", d.Definition, d.BusinessDate}} {
			if _, asked := fired.found[key]; !asked {
				fired.found[key], keys = nil, append(keys, key)
				triggers, definitions = append(triggers, key.Trigger), append(definitions, key.Definition)
				days = append(days, key.BusinessDate)
			}
		}
	}
	if len(keys) == 0 {
		return fired, nil
	}
	type row struct {
		FiredRun
		place int
		state spec.State
		kept  Outcome
	}
	rows, err := collect(ctx, r.q, func(w *row) []any {
		return []any{&w.place, &w.Trigger, &w.Run, utc{&w.ScheduledTime}, utc{&w.At}, &w.state, &w.Deleted, fromJSON{&w.kept}}
	}, firedRuns, triggers, definitions, days)
	if err != nil {
		return fired, err
	}
	var doubtful pq.Int64Array
	for _, w := range rows {
		if w.state.Ended() && !w.state.Passed() {
			doubtful = append(doubtful, w.Run)
		}
	}
	idle, err := r.neverStarted(ctx, doubtful)
	for _, w := range rows {
		if w.Deleted {
			w.Run, w.ScheduledTime, w.At = w.kept.Run.ID, w.kept.Run.ScheduledTime.Time(), w.kept.Created.Time()
		}
		if _, isIdle := slices.BinarySearch(idle, w.Run); !isIdle && (!w.Deleted || w.kept.Started && w.kept.Path == "") {
			fired.found[keys[w.place]] = append(fired.found[keys[w.place]], w.FiredRun)
		}
	}
	return fired, err
}

const firedRuns = `
	SELECT place - 1, who, f.* FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY q (asker, runs, day, place),
	LATERAL (
		SELECT asker WHERE asker <> ''
		UNION ALL
		SELECT name FROM trigger_states WHERE definition = runs AND definition <> '' AND (next_at IS NULL OR paused_by <> '') OFFSET 0
	) t (who), LATERAL (
		SELECT coalesce(run_id, 0), scheduled_time, at, coalesce((SELECT state FROM runs WHERE id = run_id), ''), false, NULL
		FROM firings
		WHERE trigger = who AND business_date = day AND source IN ('schedule', 'backfill')
			AND outcome IN ('pending', 'queued', 'held', 'submitted')
		UNION ALL
		SELECT 0, NULL, NULL, '', true, outcome FROM date_outcomes WHERE trigger = who AND trigger <> '' AND business_date = day::date
		OFFSET 0) f`

// neverStarted lists, in order, those of some ended runs that neither started nor have been restarted.
func (r RunReader) neverStarted(ctx context.Context, runs pq.Int64Array) (idle []int64, err error) {
	if len(runs) == 0 {
		return nil, nil
	}
	_, err = r.eachDecodable(ctx, func(root RunRow) {
		if root.Started == 0 {
			idle = append(idle, root.ID)
		}
	}, `SELECT `+recordColumns+` FROM requests r
		WHERE id = ANY($1) AND NOT EXISTS (SELECT FROM runs WHERE restart_of = r.id) ORDER BY id`, runs)
	return idle, err
}

// HistoryGap is when the last run was submitted that an earlier version deleted without keeping its outcome, or zero.
func (s *Store) HistoryGap(ctx context.Context) (until time.Time, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT until FROM history_gap`).Scan(utc{&until})
	return until, err
}

// DescribeRuns says what decides who may read each of some runs. One that is deleted is left out.
func (s *Store) DescribeRuns(ctx context.Context, ids []int64) (map[int64]OutcomeRun, error) {
	runs, err := s.Runs().storedHeads(ctx, ids)
	described := make(map[int64]OutcomeRun, len(runs))
	for id, run := range runs {
		if run != nil {
			described[id] = run.describe(id)
		}
	}
	return described, err
}

// UnfinishedOfOthers lists the unfinished runs of some business dates, but for those of one definition.
func (s *Store) UnfinishedOfOthers(ctx context.Context, definition spec.Ref, dates []string) ([]int64, error) {
	return collect(ctx, s.db, single[int64],
		`SELECT id FROM runs WHERE state = ANY($1) AND `+dateText+` = ANY($2) AND definition <> $3 ORDER BY id`,
		stateArray(spec.UnfinishedStates), pq.StringArray(dates), definition.String())
}
