package store

import (
	"context"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Audit records changes in their own transaction. The database sets each record's id and time.
// It names only the columns of the first schema, since rotate-key uses it without migrating.
func (t *Tx) Audit(ctx context.Context, records ...wire.AuditRecord) error {
	rows := make([]wire.AuditRecord, len(records))
	for i, record := range records {
		record.Actor, record.Action, record.Object = auditKey(record.Actor), auditKey(record.Action), auditKey(record.Object)
		record.Detail = wire.Storable(record.Detail)
		rows[i] = record
	}
	return execRows(ctx, t, `
		INSERT INTO audit (actor, action, object, version, detail, denied)
		SELECT actor, action, object, nullif(version, 0), coalesce(detail, ''), coalesce(denied, false)
		FROM json_to_recordset($1)
			AS record (actor text, action text, object text, version bigint, detail text, denied boolean)`, rows)
}

// AuditDenial records a refusal, which has no transaction. run is the one that the call was about, or 0.
func (s *Store) AuditDenial(ctx context.Context, record wire.AuditRecord, run int64) error {
	_, err := s.db.ExecContext(ctx, `
		INSERT INTO audit (actor, action, object, detail, denied, run_id) VALUES ($1, $2, $3, $4, true, nullif($5::bigint, 0))`,
		auditKey(record.Actor), auditKey(record.Action), auditKey(record.Object), wire.Storable(record.Detail), run)
	return err
}

// auditKey shortens a text for an index, since a denial may quote whatever a caller sent.
func auditKey(text string) string { return wire.Storable(text[:min(len(text), 512)]) }

// An AuditQuery chooses audit records. A zero field chooses all.
type AuditQuery struct {
	Actor, Action string
	Object        string // one; a kind, such as jobs/*; or a name alone, of any kind
	RunOf         int64  // a request, for all the records of its run
	Denied        *bool
	Since, Until  time.Time
	Before        int64
	Limit         int
}

// auditOfRun selects the ids of the records about the run of request $10. That run may have been deleted.
// A submission from before records had a run_id is found by its time and its detail.
const auditOfRun = `
	WITH run AS (SELECT coalesce((SELECT root_id FROM requests WHERE id = $10), $10) AS id)
	SELECT id FROM audit WHERE run_id = (SELECT id FROM run) OR earlier_run_id = (SELECT id FROM run)
	UNION ALL
	SELECT a.id FROM runs r JOIN audit a ON a.object = r.definition AND a.detail = 'run ' || r.id
		AND a.at BETWEEN r.created_at - interval '10 minutes' AND r.created_at + interval '10 minutes'
	WHERE r.id = (SELECT id FROM run) AND NOT EXISTS (SELECT FROM audit WHERE run_id = r.id AND action = 'submit' AND NOT denied)`

// AuditRecords lists records, newest first.
func (s *Store) AuditRecords(ctx context.Context, q AuditQuery) (records []wire.AuditRecord, err error) {
	object, prefix := q.Object, ""
	var namesakes pq.StringArray
	if strings.HasSuffix(object, "/*") {
		object, prefix = "", strings.TrimSuffix(object, "*")
	} else if spec.IsName(object) {
		for _, kind := range spec.Kinds {
			namesakes = append(namesakes, spec.Ref{Kind: kind, Name: object}.String())
		}
	}
	// The statement is planned with its values, so a filter that is not given costs nothing.
	err = s.db.SelectContext(ctx, &records, `
		SELECT id, at, actor, action, object, coalesce(version, 0) AS version, detail, denied FROM audit
		WHERE id < $1 AND ($2 = '' OR actor = $2) AND ($3 = '' OR action = $3)
		AND ($4 = '' OR object = $4 OR $11::text[] IS NOT NULL AND object = ANY($11))
		AND ($5 = '' OR starts_with(object, $5) OR $5 = 'requests/' AND run_id IS NOT NULL)
		AND ($10::bigint = 0 OR id = ANY (ARRAY(`+auditOfRun+`)))
		AND ($6::boolean IS NULL OR denied = $6)
		AND ($7::timestamptz IS NULL OR at >= $7) AND ($8::timestamptz IS NULL OR at < $8)
		ORDER BY id DESC LIMIT $9`,
		q.Before, q.Actor, q.Action, object, prefix, q.Denied, timeOrNull(q.Since), timeOrNull(q.Until), q.Limit, q.RunOf, namesakes)
	for i := range records {
		records[i].At = records[i].At.UTC()
	}
	return records, err
}

// Operations lists, by run, what has been done to some runs since they were submitted.
func (s *Store) Operations(ctx context.Context, runs []int64) (map[int64][]wire.ReportOperation, error) {
	all, err := collect(ctx, s.db, func(o *wire.ReportOperation) []any {
		return []any{&o.RunID, utc{&o.At}, &o.By, &o.Operation, &o.Detail}
	}, `
		SELECT run_id, at, actor, action, detail FROM audit
		WHERE run_id = ANY($1) AND NOT denied AND action <> 'submit' AND NOT starts_with(actor, 'triggers/') ORDER BY id`,
		pq.Int64Array(runs))
	byRun := map[int64][]wire.ReportOperation{}
	for _, operation := range all {
		byRun[operation.RunID] = append(byRun[operation.RunID], operation)
	}
	return byRun, err
}
