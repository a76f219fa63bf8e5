package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/http"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// A RunSession is the one connection through which a server changes runs. Its statements are
// prepared once. It is not safe for concurrent use.
type RunSession struct {
	store *Store
	conn  *sqlx.Conn
	// It begins transactions by statement. With a sql.Tx open on a sql.Conn, any other statement of that
	// Conn that finds the connection broken waits for the Tx to end, and so for ever.
	inTx            bool
	locked          []Guard // by Lock, in this transaction
	statements      map[string]*sql.Stmt
	size, plannedAt tableSizes // about what the tables have now, and had when the statements were planned
	commits         map[shape]string
	steps           stepIndexer
}

// A plan is made once, perhaps while the tables are still empty, so the planner is kept from
// choosing one that would suit only small tables.
const runSessionSettings = `
	SET plan_cache_mode = force_generic_plan; SET statement_timeout = '2min';
	SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_bitmapscan = off`

// RunSession makes a session, which connects when it is first used.
func (s *Store) RunSession() *RunSession {
	return &RunSession{store: s, commits: map[shape]string{}}
}

func (s *RunSession) connect(ctx context.Context) (err error) {
	if s.conn != nil {
		return nil
	}
	if s.conn, err = s.store.db.Connx(ctx); err != nil {
		return err
	}
	s.statements = map[string]*sql.Stmt{}
	if _, err = s.conn.ExecContext(ctx, runSessionSettings); err == nil {
		err = s.conn.QueryRowContext(ctx, estimateSizes).Scan(&s.size.runs, &s.size.requests)
	}
	if err != nil {
		s.Close()
	}
	s.plannedAt = s.size
	return err
}

// Close drops the connection, which must not go back to the pool with its settings.
func (s *RunSession) Close() {
	if s.conn == nil {
		return
	}
	_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
	s.conn, s.inTx = nil, false
}

// Abandon undoes what the session has begun, after an error.
func (s *RunSession) Abandon(cause error) {
	if pq.As(cause) == nil || Unavailable(cause) || s.end(context.Background(), `ROLLBACK`) != nil {
		s.Close()
	}
}

func (s *RunSession) begin(ctx context.Context) error {
	if s.inTx {
		return nil
	}
	err := s.exec(ctx, `BEGIN`)
	s.inTx, s.locked = err == nil, nil
	return err
}

// end ends the transaction, if there is one.
func (s *RunSession) end(ctx context.Context, how string) error {
	if !s.inTx {
		return nil
	}
	s.inTx = false
	_, err := s.conn.ExecContext(ctx, how) // not prepared: a failed transaction prepares nothing
	return cmp.Or(err, ctx.Err())          // see exec
}

func (s *RunSession) prepared(ctx context.Context, text string) (*sql.Stmt, error) {
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	if statement := s.statements[text]; statement != nil {
		return statement, nil
	}
	statement, err := s.conn.PrepareContext(ctx, text) //nolint:sqlclosecheck // it lasts as long as the connection
	if err == nil {
		s.statements[text] = statement
	}
	return statement, err
}

func (s *RunSession) exec(ctx context.Context, text string, args ...any) error {
	statement, err := s.prepared(ctx, text) //nolint:sqlclosecheck // see prepared
	if err == nil {
		_, err = statement.ExecContext(ctx, args...)
	}
	// A statement that is cancelled while it waits for a synchronous standby "succeeds" without it.
	return cmp.Or(err, ctx.Err())
}

// QueryContext implements querier.
func (s *RunSession) QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	statement, err := s.prepared(ctx, text) //nolint:sqlclosecheck // see prepared
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args...) //nolint:sqlclosecheck // the caller closes them
}

// Stale reports whether a commit failed only because another server's came first.
func Stale(err error) bool {
	refusal := pq.As(err)
	return refusal != nil && (refusal.Code == "40001" || refusal.Code == "40P01" || refusal.Code == "55P03")
}

// The ways in which a new run can clash with one that exists.
var (
	ErrKeyUsed   = errors.New("the idempotency key has a run already")
	ErrRestarted = errors.New("the run has been restarted already")
)

// ErrRunDeleted answers a call about a run that retention has deleted since the call found it.
var ErrRunDeleted = wire.Problemf(http.StatusNotFound, "the run has just been deleted, being older than the retention")

// Clash turns the failure of a commit into ErrKeyUsed, ErrRestarted or ErrRunDeleted, if it is one of those.
func Clash(err error) error {
	switch refusal := pq.As(err); {
	case refusal != nil && refusal.Constraint == "one_run_for_a_key":
		return ErrKeyUsed
	case refusal != nil && refusal.Constraint == "one_restart_of_a_run":
		return ErrRestarted
	case refusal != nil && refusal.Constraint == "runs_restart_of_fkey":
		return ErrRunDeleted
	}
	return err
}

// RequestIDBlock is how many ids ReserveRequestIDs gives.
const RequestIDBlock = 1000

// ReserveRequestIDs returns the first of a block of ids that no other server will use.
func (s *Store) ReserveRequestIDs(ctx context.Context) (first int64, err error) {
	err = s.db.GetContext(ctx, &first, `SELECT nextval('request_ids')`)
	return first, err
}

type tableSizes struct{ runs, requests int }

// estimateSizes reads what the planner goes by. A table that has never been analysed has -1.
const estimateSizes = `SELECT (SELECT greatest(reltuples, 0)::int8 FROM pg_class WHERE oid = 'runs'::regclass),
	(SELECT greatest(reltuples, 0)::int8 FROM pg_class WHERE oid = 'requests'::regclass)`

// replanIfGrown has the statements planned again whenever the runs or the requests have grown fourfold.
// For a table that has been analysed while nearly empty, even these settings allow a plan that reads all of it.
func (s *RunSession) replanIfGrown(ctx context.Context, c *Commit) error {
	if err := s.connect(ctx); err != nil {
		return err
	}
	const fewRows = 500
	before := s.size
	s.size.runs += len(c.NewRuns)
	s.size.requests += len(c.Inserts)
	if before.runs <= 4*s.plannedAt.runs+fewRows && before.requests <= 4*s.plannedAt.requests+fewRows {
		return nil
	}
	s.plannedAt = before
	return s.exec(ctx, `DISCARD PLANS`)
}
