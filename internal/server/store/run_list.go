package store

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"slices"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A StoredRequest is a request with what it takes to show it.
type StoredRequest struct {
	RunRow
	Header       *engine.Header // without its Inputs, until ReadInputs
	Category     string
	Input        []string
	RestartedBy  int64
	Acknowledged *wire.Note
	RunEnded     bool
	SetAside     reason.Code // why its run is, if it is
}

const (
	runColumns = headerColumns + `, ` + setAsideCause + `, ` + runCategory + `,
		coalesce((SELECT id FROM runs WHERE restart_of = r.id), 0), h.ended_at IS NOT NULL,
		CASE WHEN r.id = h.id THEN h.acknowledged END`
	requestsOfRuns = `SELECT ` + recordColumns + `, ` + runColumns + ` FROM `
	oneRequest     = `requests r JOIN runs h ON h.id = r.root_id WHERE r.id = $1`
)

func storedFields(s *StoredRequest) []any {
	return slices.Concat(recordFields(&s.RunRow), headerFields(&s.Header, new(error)),
		[]any{&s.SetAside, &s.Category, &s.RestartedBy, &s.RunEnded, fromJSON{&s.Acknowledged}})
}

// How much of a request is read. In a page, what is long is left out: see engine.Record.Abridge.
type extent bool

const whole, abridged extent = true, false

// Request reads the whole of one request, or returns nil.
func (s *Store) Request(ctx context.Context, id int64) (*StoredRequest, error) {
	return first(s.requests(ctx, s.lookups, whole, requestsOfRuns+oneRequest, id))
}

// AbridgedRequest is Request with only what a page shows.
func (s *Store) AbridgedRequest(ctx context.Context, id int64) (*StoredRequest, error) {
	return first(s.requests(ctx, s.lookups, abridged, requestsOfRuns+oneRequest, id))
}

// BareRequest is Request without the record's JSON, which may hold long lists.
func (s *Store) BareRequest(ctx context.Context, id int64) (*StoredRequest, error) {
	return first(s.requests(ctx, s.lookups, abridged, `SELECT `+plainColumns+`, '{}', `+runColumns+` FROM `+oneRequest, id))
}

// ReadInputs completes the header of a request's run.
func (s *Store) ReadInputs(ctx context.Context, r *StoredRequest) error {
	err := s.db.QueryRowContext(ctx, `SELECT inputs FROM runs WHERE id = $1`, r.Run).Scan(inputsColumn(&r.Header))
	if errors.Is(err, sql.ErrNoRows) {
		return ErrRunDeleted
	}
	return err
}

// RequestsByID reads those of some requests that exist, abridged.
func (s *Store) RequestsByID(ctx context.Context, ids []int64) ([]StoredRequest, error) {
	return s.requests(ctx, s.db, abridged,
		requestsOfRuns+`requests r JOIN runs h ON h.id = r.root_id WHERE r.id = ANY($1) ORDER BY r.id`, pq.Int64Array(ids))
}

func (s *Store) requests(ctx context.Context, q querier, read extent, text string, args ...any) (found []StoredRequest, err error) {
	err = eachRow(ctx, q, text, args, func(rows *sql.Rows) error {
		var request StoredRequest
		if err := rows.Scan(storedFields(&request)...); err != nil {
			return err
		}
		if read == abridged {
			request.Abridge()
		}
		found = append(found, request)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return found, s.fillInputs(ctx, found, read)
}

// fillInputs reads the input lists, which other requests hold, and then the lists that are stored apart.
func (s *Store) fillInputs(ctx context.Context, requests []StoredRequest, read extent) error {
	holders := map[int64]*engine.Record{}
	var rows []RunRow
	for _, r := range requests {
		holders[r.ID], rows = r.Record, append(rows, r.RunRow)
	}
	var missing pq.Int64Array
	for _, r := range requests {
		if id := r.Record.Input.Request; id != 0 && holders[id] == nil {
			missing = append(missing, id)
		}
	}
	if len(missing) > 0 {
		err := s.Runs().eachRecord(ctx, func(n RunRow) {
			if read == abridged {
				n.Abridge()
			}
			holders[n.ID], rows = n.Record, append(rows, n)
		}, `SELECT `+recordColumns+` FROM requests r WHERE id = ANY($1)`, missing)
		if err != nil {
			return err
		}
	}
	if err := s.fillLists(ctx, rows); err != nil {
		return err
	}
	for i, r := range requests {
		if holder := holders[r.Record.Input.Request]; holder != nil {
			requests[i].Input = r.Record.Input.Of(holder)
		}
	}
	return nil
}

// RequestsOfRun reads a page of the requests of a run that are at or below a path, come after a Seq and,
// if any are given, are in one of some states.
func (s *Store) RequestsOfRun(
	ctx context.Context, root *StoredRequest, path string, afterSeq int, states []string, limit int,
) ([]StoredRequest, error) {
	// A run is numbered without gaps. The bound keeps a planner that has yet to see the run from sorting all of it.
	last := math.MaxInt32
	if states == nil && path == "" {
		last = min(last, afterSeq+limit)
	}
	var found []StoredRequest
	err := s.Runs().eachRecord(ctx, func(n RunRow) {
		n.Abridge()
		found = append(found, root.InRun(n))
		if n.ID == root.ID {
			found[len(found)-1].RestartedBy = root.RestartedBy
		}
	}, `SELECT `+recordColumns+` FROM requests r WHERE root_id = $1 AND seq > $2 AND seq <= $3
			AND ($4::text[] IS NULL OR state = ANY($4))
			AND ($6 = '' OR path = $6 OR starts_with(path, $6 || '/'))
		ORDER BY seq LIMIT $5`, root.ID, afterSeq, last, pq.StringArray(states), limit, wire.Storable(path))
	if err != nil {
		return nil, err
	}
	return found, s.fillInputs(ctx, found, abridged)
}

// RunOfKey returns the run that a user's idempotency key made, or 0, and the call's fingerprint.
func (s *Store) RunOfKey(ctx context.Context, user, key string) (id int64, fingerprint string, err error) {
	err = eachRow(ctx, s.lookups, `
		SELECT id, fingerprint FROM runs WHERE submitted_by IN ($1, user_key($1)) AND idempotency_key = $2`,
		[]any{user, wire.Storable(key)}, func(rows *sql.Rows) error { return rows.Scan(&id, &fingerprint) })
	return id, fingerprint, err
}
