package store

import (
	"context"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/store/record"
)

// An Event is a row of events, with what is known of its run.
type Event struct {
	At           time.Time
	Type         string
	Object       string // jobs/NAME, job-sets/NAME or agents/NAME
	Path, Reason string
	Failed       bool

	RunID                                        int64
	Trigger, BusinessDate, SubmittedBy, Category string
	ScheduledTime                                time.Time

	header []byte
}

// Causers lists the people who caused the event's run. There are none if a trigger made it unasked.
func (e *Event) Causers() []string {
	var h engine.Header
	if record.ReadHeader(e.header, &h) != nil {
		return []string{e.SubmittedBy}
	}
	if h.Trigger != "" && len(h.CausedBy) == 0 && h.Restart == nil {
		return nil
	}
	return h.Causers()
}

// AnyEvents is a cheaper question than TakeEvents.
func (s *Store) AnyEvents(ctx context.Context) (found bool, err error) {
	err = s.db.GetContext(ctx, &found, `SELECT min(id) IS NOT NULL FROM events`)
	return found, err
}

// TakeEvents deletes and returns the oldest events that no other server is taking.
func (t *Tx) TakeEvents(ctx context.Context, limit int) ([]Event, error) {
	fields := func(e *Event) []any {
		return []any{utc{&e.At}, &e.Type, &e.Object, &e.Path, &e.Reason, &e.Failed, &e.RunID, &e.Trigger, &e.BusinessDate,
			&e.SubmittedBy, &e.Category, utc{&e.ScheduledTime}, &e.header}
	}
	return collect(ctx, t, fields, `
		WITH taken AS (
			DELETE FROM events WHERE id = ANY(ARRAY(SELECT id FROM events ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED)) RETURNING *)
		SELECT e.at, e.type, e.object, e.path, e.reason, e.failed, coalesce(e.run_id, 0),
			coalesce(r.trigger, ''), coalesce(to_char(r.business_date, 'YYYY-MM-DD'), ''), coalesce(r.submitted_by, ''),
			coalesce(r.category, ''), r.scheduled_time, r.header
		FROM taken e LEFT JOIN LATERAL (SELECT * FROM runs WHERE id = e.run_id LIMIT 1) r ON true
		ORDER BY e.id`, limit)
}

// NoteStoppedRun remembers that a trigger's run has ended WARNING with steps left.
func (t *Tx) NoteStoppedRun(ctx context.Context, trigger string, id int64) error {
	_, err := t.ExecContext(ctx, `UPDATE trigger_states SET stopped_run = $2 WHERE name = $1`, trigger, id)
	return err
}
