package store

import (
	"context"
	"time"

	"github.com/lib/pq"
)

// A TriggerState is where a trigger has got to. See the table trigger_states. A time that is null there is zero.
type TriggerState struct {
	Name        string    `json:"name"`
	Version     int64     `json:"version"`
	Pokes       int64     `json:"pokes"`
	WakeAt      time.Time `json:"wake_at,omitzero"`
	NextAt      time.Time `json:"next_at,omitzero"`
	LastAt      time.Time `json:"last_at,omitzero"`
	Anchor      time.Time `json:"anchor,omitzero"`
	Entries     []string  `json:"entries,omitempty"`
	Holds       bool      `json:"holds"`
	PausedBy    string    `json:"paused_by"`
	PausedAt    time.Time `json:"paused_at,omitzero"`
	PauseReason string    `json:"pause_reason"`

	Definition   string    `json:"definition"`
	RetimedAt    time.Time `json:"retimed_at,omitzero"`
	CatchUpUntil time.Time `json:"catch_up_until,omitzero"`
}

const triggerStateColumns = `name, version, pokes, next_at, last_at, anchor, entries, holds, paused_by, paused_at, pause_reason,
	definition, retimed_at, catch_up_until`

func (s *TriggerState) fields() []any {
	return []any{&s.Name, &s.Version, &s.Pokes, utc{&s.NextAt}, utc{&s.LastAt}, utc{&s.Anchor}, fromJSON{&s.Entries}, &s.Holds,
		&s.PausedBy, utc{&s.PausedAt}, &s.PauseReason, &s.Definition, utc{&s.RetimedAt}, utc{&s.CatchUpUntil}}
}

// TriggerStates reads the states of some triggers.
func (s *Store) TriggerStates(ctx context.Context, names ...string) ([]TriggerState, error) {
	return collect(ctx, s.db, (*TriggerState).fields,
		`SELECT `+triggerStateColumns+` FROM trigger_states WHERE name = ANY($1) ORDER BY name`, pq.StringArray(names))
}

// PausedTriggers finds those of some triggers that are paused.
func (s *Store) PausedTriggers(ctx context.Context, among []string) (map[string]bool, error) {
	if len(among) == 0 {
		return nil, nil
	}
	names, err := collect(ctx, s.db, single[string],
		`SELECT name FROM trigger_states WHERE name = ANY($1) AND paused_by <> ''`, pq.StringArray(among))
	paused := make(map[string]bool, len(names))
	for _, name := range names {
		paused[name] = true
	}
	return paused, err
}

// NextTriggerStates reads the states of the triggers whose next times come first: among some, or with nil among all.
func (s *Store) NextTriggerStates(ctx context.Context, among []string, limit int) ([]TriggerState, error) {
	return collect(ctx, s.db, (*TriggerState).fields, `SELECT `+triggerStateColumns+` FROM trigger_states
		WHERE next_at IS NOT NULL AND ($1::text[] IS NULL OR name = ANY($1)) ORDER BY next_at, name LIMIT $2`,
		pq.StringArray(among), limit)
}

// LockTriggerStates reads states and keeps others from changing them. All take these locks in order of name.
func (t *Tx) LockTriggerStates(ctx context.Context, names ...string) ([]TriggerState, error) {
	return collect(ctx, t, (*TriggerState).fields,
		`SELECT `+triggerStateColumns+` FROM trigger_states WHERE name = ANY($1) ORDER BY name FOR UPDATE`, pq.StringArray(names))
}

// TriggersOn lists the triggers that name a calendar.
func (t *Tx) TriggersOn(ctx context.Context, calendar string) ([]string, error) {
	return collect(ctx, t, single[string],
		`SELECT name FROM definition_references WHERE to_kind = 'calendars' AND to_name = $1 AND kind = 'triggers'`, calendar)
}

// SaveTriggerStates writes new or locked states from outside a turn, and so undoes any turn that is under way.
// A trigger that has anything to do gets another turn when it is due.
func (t *Tx) SaveTriggerStates(ctx context.Context, states []TriggerState, now time.Time) error {
	_, err := t.ExecContext(ctx, `
		INSERT INTO trigger_states AS s (name, wake_at, next_at, anchor, entries, holds, paused_by, paused_at, pause_reason,
			definition, retimed_at)
		SELECT name, next_at, next_at, anchor, entries, holds, paused_by, paused_at, pause_reason, definition, retimed_at
		FROM json_populate_recordset(NULL::trigger_states, $1)
		ON CONFLICT (name) DO UPDATE SET
			(version, next_at, anchor, entries, holds, paused_by, paused_at, pause_reason) = (s.version + 1, excluded.next_at,
				excluded.anchor, excluded.entries, excluded.holds, excluded.paused_by, excluded.paused_at, excluded.pause_reason),
			definition = excluded.definition, retimed_at = excluded.retimed_at,
			wake_at = CASE WHEN `+hasWaitingFirings+` OR EXISTS (SELECT FROM firings WHERE trigger = s.name AND outcome = 'pending')
					OR EXISTS (SELECT FROM firings WHERE trigger = s.name AND outcome = 'ordered')
				THEN $2 ELSE excluded.next_at END`,
		asJSON(states), now)
	return err
}

const hasWaitingFirings = `EXISTS (SELECT FROM firings WHERE trigger = s.name AND outcome IN ('queued', 'held'))`

// PokeTriggers asks for a turn at once: for each of always, and for each of ifWaiting that has a run queued or held.
func (t *Tx) PokeTriggers(ctx context.Context, always, ifWaiting []string, now time.Time) (poked bool, err error) {
	if len(always)+len(ifWaiting) == 0 {
		return false, nil
	}
	result, err := t.ExecContext(ctx, `
		UPDATE trigger_states SET pokes = pokes + 1, wake_at = least(wake_at, $3) WHERE name = ANY(ARRAY(
			SELECT name FROM trigger_states s WHERE name = ANY($1::text[] || $2::text[]) AND (name = ANY($1) OR `+hasWaitingFirings+`)
			ORDER BY name FOR UPDATE))`, pq.StringArray(always), pq.StringArray(ifWaiting), now)
	if err != nil {
		return false, err
	}
	count, err := result.RowsAffected()
	return count > 0, err
}

// NextTriggerAlarm is when the first trigger, other than some, needs a turn. It is zero if none does.
func (s *Store) NextTriggerAlarm(ctx context.Context, except []string) (at time.Time, err error) {
	err = s.db.QueryRowContext(ctx, `
		SELECT (SELECT wake_at FROM trigger_states WHERE wake_at IS NOT NULL AND name <> ALL(coalesce($1::text[], '{}'))
			ORDER BY wake_at LIMIT 1)`,
		pq.StringArray(except)).Scan(utc{&at})
	return at, err
}

// ClaimTriggers takes triggers that need a turn. A claim only keeps servers from doing the same work:
// if no turn is committed, another server tries at until, and the version decides between them.
func (s *Store) ClaimTriggers(ctx context.Context, except []string, now, until time.Time, limit int) ([]TriggerState, error) {
	return collect(ctx, s.db, (*TriggerState).fields, `
		UPDATE trigger_states SET wake_at = $3 WHERE name = ANY(ARRAY(
			SELECT name FROM trigger_states WHERE wake_at <= $2 AND name <> ALL(coalesce($1::text[], '{}'))
			ORDER BY wake_at LIMIT $4 FOR UPDATE SKIP LOCKED))
		RETURNING `+triggerStateColumns, pq.StringArray(except), now, until, limit)
}

// AdvanceTriggers stores the states that some turns have reached. It returns the names of those that
// another turn or an edit has overtaken, and then the transaction must not be committed.
func (t *Tx) AdvanceTriggers(ctx context.Context, states []TriggerState, now time.Time) (overtaken []string, err error) {
	return collect(ctx, t, single[string], `
		WITH reached AS MATERIALIZED (SELECT * FROM json_populate_recordset(NULL::trigger_states, $1) ORDER BY name),
		advanced AS (
			UPDATE trigger_states s SET version = s.version + 1, next_at = r.next_at, last_at = r.last_at, entries = r.entries,
				catch_up_until = r.catch_up_until, wake_at = CASE WHEN s.pokes = r.pokes THEN r.wake_at ELSE $2 END
			FROM reached r WHERE s.name = r.name AND s.version = r.version RETURNING s.name)
		SELECT name FROM reached EXCEPT SELECT name FROM advanced`, asJSON(states), now)
}
