package store

import (
	"context"
	"time"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// A Delivery is a row of the outbox.
type Delivery struct {
	ID          int64
	Recipient   string
	Notice      wire.Notice
	CreatedAt   time.Time
	NextAttempt time.Time // zero once it is delivered or abandoned
	Delivered   bool
	Attempts    int
	Error       string
}

// AddDeliveries puts notices in the outbox, due at once.
func (t *Tx) AddDeliveries(ctx context.Context, notices []wire.Notice, now time.Time) error {
	if len(notices) == 0 {
		return nil
	}
	_, err := t.ExecContext(ctx, `
		INSERT INTO deliveries (notification, notice, created_at, next_attempt)
		SELECT notice->>'notification', notice, $2, $2 FROM jsonb_array_elements($1) notice`, asJSON(notices), now)
	return err
}

// NextDeliveries says, for each notification with something pending, when its first attempt is due.
// It reads one index entry for each, however long the backlog.
func (s *Store) NextDeliveries(ctx context.Context) (map[string]time.Time, error) {
	var rows []struct {
		Notification string
		Due          time.Time
	}
	err := s.db.SelectContext(ctx, &rows, `
		WITH RECURSIVE first (notification, due) AS (
			SELECT '' COLLATE "C", NULL::timestamptz
			UNION ALL
			SELECT next.* FROM first, LATERAL (
				SELECT notification, next_attempt FROM deliveries
				WHERE notification > first.notification AND next_attempt IS NOT NULL
				ORDER BY notification, next_attempt LIMIT 1) next)
		SELECT * FROM first WHERE due IS NOT NULL`)
	due := make(map[string]time.Time, len(rows))
	for _, row := range rows {
		due[row.Notification] = row.Due
	}
	return due, err
}

const deliveryColumns = `id, recipient, notice, created_at, next_attempt, delivered, attempts, error`

// ClaimDeliveries takes some of a notification's due deliveries. If no outcome is recorded, they are due again at until.
func (s *Store) ClaimDeliveries(ctx context.Context, notification string, now, until time.Time, limit int) ([]Delivery, error) {
	return collect(ctx, s.db, (*Delivery).fields, `
		UPDATE deliveries SET next_attempt = $3, attempts = attempts + 1
		WHERE id = ANY(ARRAY(
			SELECT id FROM deliveries WHERE notification = $1 AND next_attempt <= $2
			ORDER BY next_attempt, id LIMIT $4 FOR UPDATE SKIP LOCKED))
		RETURNING `+deliveryColumns, notification, now, until, limit)
}

// RenewDeliveryClaim keeps a delivery from other servers for longer, unless one has claimed or ended it since.
func (s *Store) RenewDeliveryClaim(ctx context.Context, d Delivery, until time.Time) error {
	_, err := s.db.ExecContext(ctx, `
		UPDATE deliveries SET next_attempt = $3 WHERE id = $1 AND attempts = $2 AND next_attempt IS NOT NULL`, d.ID, d.Attempts, until)
	return err
}

// Deliveries lists a notification's deliveries before an id, newest first.
func (s *Store) Deliveries(ctx context.Context, notification string, before int64, limit int) ([]Delivery, error) {
	return collect(ctx, s.db, (*Delivery).fields,
		`SELECT `+deliveryColumns+` FROM deliveries WHERE notification = $1 AND id < $2 ORDER BY id DESC LIMIT $3`,
		notification, before, limit)
}

func (d *Delivery) fields() []any {
	return []any{&d.ID, &d.Recipient, fromJSON{&d.Notice}, utc{&d.CreatedAt}, utc{&d.NextAttempt}, &d.Delivered, &d.Attempts, &d.Error}
}

// RecordAttempt stores the outcome of a claimed delivery, unless it has been delivered or abandoned since.
func (s *Store) RecordAttempt(ctx context.Context, d Delivery) error {
	_, err := s.db.ExecContext(ctx, `
		UPDATE deliveries SET next_attempt = $2, delivered = $3, error = $4 WHERE id = $1 AND next_attempt IS NOT NULL`,
		d.ID, timeOrNull(d.NextAttempt), d.Delivered, wire.Storable(d.Error))
	return err
}

// SplitDelivery replaces a pending delivery with one for each recipient, due at once.
func (s *Store) SplitDelivery(ctx context.Context, id int64, recipients []string) error {
	_, err := s.db.ExecContext(ctx, `
		WITH whole AS (DELETE FROM deliveries WHERE id = $1 AND next_attempt IS NOT NULL RETURNING *)
		INSERT INTO deliveries (notification, recipient, notice, created_at, next_attempt)
		SELECT notification, address, notice, created_at, created_at FROM whole, unnest($2::text[]) address`,
		id, pq.StringArray(recipients))
	return err
}

// ForgetDeliveries deletes the finished deliveries that were made before a time.
func (s *Store) ForgetDeliveries(ctx context.Context, before time.Time) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM deliveries WHERE next_attempt IS NULL AND created_at < $1`, before)
	return err
}
