package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
)

// A QueueLength is how many wait in a queue, and the first of them to have been made.
type QueueLength struct {
	Queue  string
	Length int
	Oldest engine.Record
}

// QueueLengths measures every queue that is not empty.
func (s *Store) QueueLengths(ctx context.Context) ([]QueueLength, error) {
	return collect(ctx, s.db, func(q *QueueLength) []any {
		return []any{&q.Queue, &q.Length, requestColumn(&q.Oldest).tolerant(new(error))}
	}, `
		SELECT q.queue, q.length, r.data
		FROM (SELECT queue, count(*) AS length, min(id) AS id FROM signposted WHERE kind = 'queue' GROUP BY queue) q
		JOIN requests r USING (id)`)
}

// OverdueFiring is how long the trigger that is most behind has been due, or 0.
func (s *Store) OverdueFiring(ctx context.Context) (time.Duration, error) {
	var earliest sql.NullTime
	if err := s.db.GetContext(ctx, &earliest, `SELECT min(wake_at) FROM trigger_states`); err != nil || !earliest.Valid {
		return 0, err
	}
	return max(0, s.Now().Sub(earliest.Time)), nil
}

// ErrReadOnly means that PostgreSQL answers, but is a standby or otherwise takes no writes.
var ErrReadOnly = errors.New("the database is read-only")

// Writable returns an error unless the database would take a write.
func (s *Store) Writable(ctx context.Context) error {
	var readOnly bool
	if err := s.db.GetContext(ctx, &readOnly, `SELECT current_setting('transaction_read_only')::boolean`); err != nil || !readOnly {
		return err
	}
	return ErrReadOnly
}
