package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/engine"
)

// A StoredRequest is a request with what it takes to show it.
type StoredRequest struct {
	RunRow
	Header      *engine.Header
	Input       []string
	RestartedBy int64
}

const (
	requestsOfRuns = `SELECT ` + recordColumns + `, h.header, coalesce((SELECT id FROM runs WHERE restart_of = r.id), 0) FROM `
	oneRequest     = requestsOfRuns + `requests r JOIN runs h ON h.id = r.root_id WHERE r.id = $1`
)

func storedFields(s *StoredRequest) []any {
	return append(recordFields(&s.RunRow), fromJSON{&s.Header}, &s.RestartedBy)
}

// Request reads one request, or returns nil.
func (s *Store) Request(ctx context.Context, id int64) (*StoredRequest, error) {
	found, err := s.requests(ctx, oneRequest, id)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], err
}

// RequestsByID reads those of some requests that exist.
func (s *Store) RequestsByID(ctx context.Context, ids []int64) ([]StoredRequest, error) {
	return s.requests(ctx, requestsOfRuns+`requests r JOIN runs h ON h.id = r.root_id WHERE r.id = ANY($1) ORDER BY r.id`, pq.Int64Array(ids))
}

func (s *Store) requests(ctx context.Context, text string, args ...any) ([]StoredRequest, error) {
	found, err := collect(ctx, s.db, storedFields, text, args...)
	if err != nil {
		return nil, err
	}
	return found, s.fillInputs(ctx, found)
}

// fillInputs reads the input lists, which other requests hold.
func (s *Store) fillInputs(ctx context.Context, requests []StoredRequest) error {
	holders := map[int64]*engine.Record{}
	for _, r := range requests {
		holders[r.ID] = r.Record
	}
	var missing pq.Int64Array
	for _, r := range requests {
		if id := r.Record.Input.Request; id != 0 && holders[id] == nil {
			missing = append(missing, id)
		}
	}
	if len(missing) > 0 {
		err := s.Runs().eachRecord(ctx, func(n RunRow) { holders[n.ID] = n.Record },
			`SELECT `+recordColumns+` FROM requests r WHERE id = ANY($1)`, missing)
		if err != nil {
			return err
		}
	}
	for i, r := range requests {
		if holder := holders[r.Record.Input.Request]; holder != nil {
			requests[i].Input = r.Record.Input.Of(holder)
		}
	}
	return nil
}

// RequestsOfRun reads a page of the requests of a run that come after a Seq and, if any are given,
// are in one of some states.
func (s *Store) RequestsOfRun(ctx context.Context, root *StoredRequest, afterSeq int, states []string, limit int) ([]StoredRequest, error) {
	var found []StoredRequest
	err := s.Runs().eachRecord(ctx, func(n RunRow) {
		if found = append(found, StoredRequest{RunRow: n, Header: root.Header}); n.ID == root.ID {
			found[len(found)-1].RestartedBy = root.RestartedBy
		}
	}, `SELECT `+recordColumns+` FROM requests r WHERE root_id = $1 AND seq > $2 AND ($3::text[] IS NULL OR state = ANY($3))
		ORDER BY seq LIMIT $4`, root.ID, afterSeq, pq.StringArray(states), limit)
	if err != nil {
		return nil, err
	}
	return found, s.fillInputs(ctx, found)
}

// RunOfKey returns the run that a user's idempotency key made, or 0, and the call's fingerprint.
func (s *Store) RunOfKey(ctx context.Context, user, key string) (id int64, fingerprint string, err error) {
	err = eachRow(ctx, s.db, `SELECT id, fingerprint FROM runs WHERE submitted_by = $1 AND idempotency_key = $2`,
		[]any{user, Text(key)}, func(rows *sql.Rows) error { return rows.Scan(&id, &fingerprint) })
	return id, fingerprint, err
}

// A RunFilter chooses runs. What is empty, or nil, chooses all.
type RunFilter struct {
	States                             []string
	Definitions                        []string
	Trigger, Application, BusinessDate string
	Since, Until                       time.Time

	// With Submitter, only that user's runs and those of the Readable definitions.
	Submitter string
	Readable  []string

	BeforeTime time.Time // with BeforeID, the last run of the page before
	BeforeID   int64
	Limit      int
}

// fewValues is how many values are worth an ordered index scan each. For more, the planner chooses.
const fewValues = 32

// Roots reads a page of root requests, newest first.
func (s *Store) Roots(ctx context.Context, f RunFilter) ([]StoredRequest, error) {
	var args []any
	bind := func(value any) string {
		args = append(args, value)
		return fmt.Sprintf("$%d", len(args))
	}
	where := []string{"true"}
	for _, c := range []struct {
		given bool
		test  string
		value any
	}{
		{f.Trigger != "", "trigger = ", Text(f.Trigger)},
		{f.Application != "", "application = ", Text(f.Application)},
		{f.BusinessDate != "", "business_date = ", f.BusinessDate},
		{!f.Since.IsZero(), "created_at >= ", f.Since},
		{!f.Until.IsZero(), "created_at < ", f.Until},
	} {
		if c.given {
			where = append(where, c.test+bind(c.value))
		}
	}
	if f.BeforeID != 0 {
		where = append(where, fmt.Sprintf("(created_at, id) < (%s, %s)", bind(f.BeforeTime), bind(f.BeforeID)))
	}
	if f.States != nil {
		where = append(where, "state = ANY("+bind(pq.StringArray(f.States))+")")
	}
	if f.Definitions != nil {
		where = append(where, "definition = ANY("+bind(pq.StringArray(f.Definitions))+")")
	}
	order := fmt.Sprintf(" ORDER BY created_at DESC, id DESC LIMIT %d", f.Limit)
	// among finds the newest runs that have one of some values in a column.
	among := func(column string, values []string) string {
		from := "SELECT id, created_at FROM runs WHERE " + strings.Join(where, " AND ")
		switch {
		case column == "":
			return "(" + from + order + ")"
		case len(values) == 1:
			return fmt.Sprintf("(%s AND %s = %s%s)", from, column, bind(values[0]), order)
		case len(values) > fewValues:
			return fmt.Sprintf("(%s AND %s = ANY(%s)%s)", from, column, bind(pq.StringArray(values)), order)
		}
		return fmt.Sprintf("(SELECT id, created_at FROM unnest(%s::text[]) value, LATERAL (%s AND %s = value%s) found%s)",
			bind(pq.StringArray(values)), from, column, order, order)
	}
	var page string
	switch {
	case f.Submitter != "":
		page = among("definition", f.Readable) + " UNION " + among("submitted_by", []string{f.Submitter}) + order
	case f.Definitions != nil:
		page = among("definition", f.Definitions)
	case f.States != nil:
		page = among("state", f.States)
	default:
		page = among("", nil)
	}
	return s.requests(ctx, requestsOfRuns+`(`+page+`) page JOIN runs h USING (id) JOIN requests r USING (id)
		ORDER BY page.created_at DESC, page.id DESC`, args...)
}
