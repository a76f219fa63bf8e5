package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// BacklogLimit is the most items of one kind in a Backlog.
const BacklogLimit = 200

// QueuedLimit is the most queued firings of one line in a Backlog, since a turn mostly lets only the first go.
// It does not apply when the latest firing replaces them all.
const QueuedLimit = 16

// A Backlog is what remains of a trigger's earlier firings. Each list is in order of firing.
type Backlog struct {
	Pending   []Firing
	Waiting   []WaitingFiring // the first of the queued and of the held, and of a backfill's apart from the others
	Again     []WaitingFiring // the restarts, resubmits and reruns that wait for their turn
	Active    []ActiveRun     // unfinished and not queued; restarts too
	FailedRun int64           // with after_failure hold, the last run to end with a verdict, if it failed

	Ordered      []Firing       // all of them, by time
	OrderedEnded map[int64]bool // the runs of those that an operator has ended
}

func (s *Backlog) addOrdered(w WaitingFiring) {
	byTime := func(f Firing, at time.Time) int { return f.ScheduledTime.Compare(at) }
	at, _ := slices.BinarySearchFunc(s.Ordered, w.ScheduledTime, byTime)
	s.Ordered = slices.Insert(s.Ordered, at, w.Firing)
	if s.OrderedEnded == nil {
		s.OrderedEnded = map[int64]bool{}
	}
	s.OrderedEnded[w.RunID] = w.State.Ended()
}

// A WaitingFiring is queued or held, or was when the trigger last looked.
type WaitingFiring struct {
	Firing
	State spec.State // of its run
	Gated bool
}

// An ActiveRun is one that later firings overlap.
type ActiveRun struct {
	ID       int64
	State    spec.State
	Backfill bool
	// EarlierNeeds are what it waits for of earlier business dates. They are read only if runs wait behind it.
	EarlierNeeds []need.Subject
}

// Backlogs reads the backlog of each of some triggers. Runs only ever go from queued to active to ended,
// and are read in that order, so none is missed between two statements.
func (s *Store) Backlogs(ctx context.Context, states []TriggerState) (map[string]*Backlog, error) {
	backlogs := make(map[string]*Backlog, len(states))
	var names, holding pq.StringArray
	for _, state := range states {
		backlogs[state.Name], names = &Backlog{}, append(names, state.Name)
		if state.Holds {
			holding = append(holding, state.Name)
		}
	}
	err := eachRow(ctx, s.db, openFirings, []any{names, BacklogLimit, QueuedLimit}, func(rows *sql.Rows) error {
		var w WaitingFiring
		if err := rows.Scan(append(w.fields(), &w.State, &w.Gated)...); err != nil {
			return err
		}
		switch backlog := backlogs[w.Trigger]; {
		case w.RunID == 0:
			backlog.Pending = append(backlog.Pending, w.Firing)
		case w.Outcome == FiringOrdered:
			backlog.addOrdered(w)
		case w.Source == ByRunningAgain:
			backlog.Again = append(backlog.Again, w)
		default:
			backlog.Waiting = append(backlog.Waiting, w)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = eachRow(ctx, s.db, activeRuns, []any{names, BacklogLimit}, func(rows *sql.Rows) error {
		var name string
		var run ActiveRun
		if err := rows.Scan(&name, &run.ID, &run.State, &run.Backfill); err != nil {
			return err
		}
		backlogs[name].Active = append(backlogs[name].Active, run)
		return nil
	})
	if err == nil {
		err = s.readEarlierNeeds(ctx, backlogs)
	}
	for i := 0; i < len(names) && err == nil; i++ {
		err = s.readNeededFirings(ctx, names[i], backlogs[names[i]])
	}
	if err != nil || len(holding) == 0 {
		return backlogs, err
	}
	return backlogs, eachRow(ctx, s.db, failedRuns, []any{holding}, func(rows *sql.Rows) error {
		var name string
		var id int64
		if err := rows.Scan(&name, &id); err != nil {
			return err
		}
		backlogs[name].FailedRun = id
		return nil
	})
}

// A run that history no longer has counts as cancelled.
const openFirings = `
	SELECT ` + firingColumns + `, coalesce(r.state, 'CANCELLED'), coalesce(r.gated, false)
	FROM unnest($1::text[]) name, LATERAL (
		(SELECT * FROM firings WHERE trigger = name AND outcome = 'pending' ORDER BY id LIMIT $2)
		UNION ALL
		(SELECT * FROM firings WHERE trigger = name AND source = 'again' AND outcome = 'queued' ORDER BY id LIMIT $2)
		UNION ALL
		SELECT * FROM firings WHERE trigger = name AND outcome = 'ordered'
		UNION ALL
		SELECT first.* FROM (VALUES ('queued', false), ('queued', true), ('held', false), ('held', true)) line (kind, backfill),
		LATERAL (
			SELECT * FROM firings WHERE trigger = name AND outcome IN ('queued', 'held') AND outcome = kind
				AND (source = 'backfill') = backfill AND source <> 'again' ORDER BY id
			LIMIT CASE WHEN kind = 'held' OR (SELECT replaces FROM firings WHERE trigger = name ORDER BY id DESC LIMIT 1)
				THEN $2 ELSE $3::int8 END) first
		WHERE EXISTS (SELECT FROM firings WHERE trigger = name AND outcome IN ('queued', 'held'))) f
	LEFT JOIN LATERAL (SELECT state, gated FROM runs WHERE id = f.run_id LIMIT 1) r ON true
	ORDER BY f.id`

// A backfill's run is the one that is due later than its scheduled time.
const activeRuns = `
	SELECT name, r.id, r.state, (r.header::json->>'due')::int8 > (r.header::json->>'scheduled_time')::int8 IS TRUE
	FROM unnest($1::text[]) name, LATERAL (
		SELECT id, state, header FROM runs WHERE trigger = name AND NOT gated AND ended_at IS NULL LIMIT $2) r`

// Whether a WARNING left steps undone is in its event, and in stopped_run once that has been consumed.
const failedRuns = `
	SELECT s.name, r.id FROM trigger_states s, LATERAL (
		SELECT id, state FROM runs
		WHERE trigger = s.name AND NOT gated AND ended_at IS NOT NULL AND state NOT IN ('CANCELLED', 'TERMINATED')
		ORDER BY ended_at DESC LIMIT 1) r
	WHERE s.name = ANY($1) AND CASE r.state
		WHEN 'SUCCEEDED' THEN false
		WHEN 'WARNING' THEN r.id = s.stopped_run OR EXISTS (SELECT FROM events WHERE run_id = r.id AND failed)
		ELSE true END`
