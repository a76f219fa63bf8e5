package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// A Firing is a row of firings.
type Firing struct {
	wire.Firing
	ID       int64       `json:"id"`
	Key      string      `json:"key"`
	Replaces bool        `json:"replaces"`
	Input    []string    `json:"input,omitempty"`
	Call     *FiringCall `json:"call,omitempty"`
	// Fingerprint is that of a webhook call's body. It is written, and read only by FiringFingerprint.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// A FiringCall is who has caused a firing, and what they ask of its run. It is kept while the firing is pending.
type FiringCall struct {
	CausedBy []string `json:"caused_by"`
	Force    bool     `json:"force,omitempty"`
	Release  []string `json:"release,omitempty"`
}

// ByRunningAgain is the source of a row that holds a place in a trigger's queue for a restart, a resubmit or a rerun.
// Such a row is no firing, and is not listed.
const ByRunningAgain wire.Source = "again"

const firingColumns = `f.id, f.trigger, coalesce(f.key, ''), f.source, f.cause, f.scheduled_time, f.business_date, f.outcome, f.reason,
	coalesce(f.run_id, 0), f.at, f.replaces, f.input, f.call`

func (f *Firing) fields() []any {
	return []any{&f.ID, &f.Trigger, &f.Key, &f.Source, &f.Cause, utc{&f.ScheduledTime}, &f.BusinessDate, &f.Outcome, &f.Reason,
		&f.RunID, utc{&f.At}, &f.Replaces, fromJSON{&f.Input}, fromJSON{&f.Call}}
}

// TimeKey is the key of a scheduled time.
func TimeKey(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) }

const insertFirings = `
	INSERT INTO firings (trigger, key, source, cause, scheduled_time, business_date, outcome, reason,
		run_id, at, replaces, input, fingerprint, call)
	SELECT trigger, key, source, coalesce(cause, ''), scheduled_time, coalesce(business_date, ''), outcome, coalesce(reason, ''),
		run_id, at, replaces, input, fingerprint, call
	FROM json_populate_recordset(NULL::firings, $1) `

// RecordFirings adds decided firings. It fails if one has fired before.
func (t *Tx) RecordFirings(ctx context.Context, firings []Firing) error {
	return execRows(ctx, t, insertFirings, firings)
}

// OfferFirings adds pending firings, leaving out those that have fired before. Their triggers need a poke.
func (t *Tx) OfferFirings(ctx context.Context, firings []Firing) error {
	return execRows(ctx, t, insertFirings+`ON CONFLICT ON CONSTRAINT each_fires_once DO NOTHING`, firings)
}

// UpdateFirings stores what has become of firings.
func (t *Tx) UpdateFirings(ctx context.Context, firings []Firing) error {
	return execRows(ctx, t, `
		UPDATE firings f SET outcome = u.outcome, reason = coalesce(u.reason, ''), business_date = coalesce(u.business_date, ''),
			run_id = u.run_id, replaces = u.replaces, input = NULL, call = NULL
		FROM json_populate_recordset(NULL::firings, $1) u WHERE f.id = u.id`, firings)
}

// FreeKeys lets times whose work was never done fire again. Their records stay.
func (t *Tx) FreeKeys(ctx context.Context, trigger string, keys []string) error {
	_, err := t.ExecContext(ctx, `UPDATE firings SET key = NULL WHERE trigger = $1 AND key = ANY($2)`, trigger, pq.StringArray(keys))
	return err
}

// FiringFingerprint returns the fingerprint of the webhook call that has a key, or "" if there has been none.
func (t *Tx) FiringFingerprint(ctx context.Context, trigger, key string) (fingerprint string, err error) {
	err = eachRow(ctx, t, `SELECT fingerprint FROM firings WHERE trigger = $1 AND key = $2`,
		[]any{trigger, key}, func(rows *sql.Rows) error { return rows.Scan(&fingerprint) })
	return fingerprint, err
}

// FiringByKey reads a firing that exists.
func (s *Store) FiringByKey(ctx context.Context, trigger, key string) (f Firing, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT `+firingColumns+` FROM firings f WHERE trigger = $1 AND key = $2`,
		trigger, key).Scan(f.fields()...)
	return f, err
}

// Firings lists, for each of some triggers, its firings before an id, newest first.
func (s *Store) Firings(ctx context.Context, before int64, limit int, triggers ...string) ([]Firing, error) {
	return collect(ctx, s.db, (*Firing).fields, `
		SELECT `+firingColumns+` FROM unnest($1::text[]) name,
		LATERAL (SELECT * FROM firings WHERE trigger = name AND id < $2 AND source <> 'again' AND outcome <> 'ordered'
			ORDER BY id DESC LIMIT $3) f`,
		pq.StringArray(triggers), before, limit)
}

// ForgetFirings deletes some of the settled firings that were recorded before a time, and reports whether there may be more.
// Those of files stay: a file that is still there must not fire again.
func (s *Store) ForgetFirings(ctx context.Context, before time.Time) (more bool, err error) {
	const batch = 5000
	deleted, err := collect(ctx, s.db, single[int64], `
		DELETE FROM firings WHERE id = ANY(ARRAY(
			SELECT id FROM firings f WHERE at < $1 AND source <> 'file' AND outcome IN ('submitted', 'skipped', 'refused')
				AND NOT EXISTS (SELECT FROM runs WHERE id = f.run_id)
			LIMIT $2 FOR UPDATE SKIP LOCKED))
		RETURNING id`, before, batch)
	return len(deleted) == batch, err
}
