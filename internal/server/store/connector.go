package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/lib/pq"
)

// sessionSetup holds whatever the database's own defaults are. The timeouts free the locks of a server
// that has frozen or vanished in a transaction. Compiling a query (jit) takes longer than any here
// gains, and large runs make the planner overrate them. It returns the id of the session's backend.
const sessionSetup = `
	SELECT pg_backend_pid(),
		set_config('idle_in_transaction_session_timeout', '15s', false),
		set_config('tcp_user_timeout', '15s', false),
		set_config('jit', 'off', false),
		set_config('default_transaction_isolation', 'read committed', false),
		set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)`

// errNoConnection marks each failure to connect, whatever its cause, as one that may pass.
var errNoConnection = errors.New("no connection")

// A connector makes sessions that are set up for Tejun, and that cannot hang for ever.
type connector struct {
	config   pq.Config
	watch    *watch
	schema   *schema
	timeline *timeline
}

func (connector) Driver() driver.Driver { return &pq.Driver{} }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	session, socket, err := c.open(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoConnection, err)
	}
	backend, err := firstValue(ctx, session, sessionSetup)
	if err == nil {
		err = c.schema.admit(ctx, session)
	}
	if err == nil {
		err = c.timeline.admit(ctx, session)
	}
	if err != nil {
		_ = session.Close()
		return nil, fmt.Errorf("%w: %w", errNoConnection, err)
	}
	socket.atWork = func() (bool, error) { return c.atWork(backend) }
	return session, nil
}

func (c connector) open(ctx context.Context) (driver.Conn, *watchedConn, error) {
	plain, err := pq.NewConnectorConfig(c.config)
	if err != nil {
		return nil, nil, err
	}
	d := &dialer{watch: c.watch}
	plain.Dialer(d)
	session, err := plain.Connect(ctx)
	return session, d.last.Load(), err
}

// atWork asks, through a new session, whether a backend is running a statement or waiting for a lock.
// One that is not, and has been left in a transaction, is ended: other servers may wait for its locks.
func (c connector) atWork(backend driver.Value) (bool, error) {
	ctx := context.Background() // each step of it has a time limit of its own
	session, _, err := c.open(ctx)
	if err != nil {
		return false, err
	}
	defer session.Close()
	working, err := firstValue(ctx, session, fmt.Sprintf(`
		SELECT bool_or(state IN ('active', 'disabled') AND wait_event_type IS DISTINCT FROM 'Client'),
			bool_or(CASE WHEN state = 'idle in transaction' AND state_change < now() - interval '2s'
				THEN pg_terminate_backend(pid) END)
		FROM pg_stat_activity
		WHERE pid = %d AND pid <> pg_backend_pid() AND usename = session_user AND datname = current_database()`, backend))
	return working == true, err
}

func firstValue(ctx context.Context, session driver.Conn, query string) (driver.Value, error) {
	rows, err := session.(driver.QueryerContext).QueryContext(ctx, query, nil)
	if err != nil {
		return nil, err
	}
	values := make([]driver.Value, len(rows.Columns()))
	err = errors.Join(rows.Next(values), rows.Close())
	return values[0], err
}

// requireOwnSessions refuses a pooler that lends a backend for a transaction at a time. Behind one,
// two connections share a backend, or one changes its backend.
func (s *Store) requireOwnSessions(ctx context.Context) error {
	var conns [2]*sql.Conn
	for i := range conns {
		conn, err := s.db.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		conns[i] = conn
	}
	var backends [6]int
	for i := range backends {
		if err := conns[i%2].QueryRowContext(ctx, `SELECT pg_backend_pid()`).Scan(&backends[i]); err != nil {
			return err
		}
		if backends[i] != backends[i%2] || backends[0] == backends[1] {
			return errors.New("the database URL leads to a pooler in transaction or statement mode, which would lose Tejun's " +
				"prepared statements, session settings and LISTEN; set pool_mode = session, or connect to PostgreSQL itself")
		}
	}
	return nil
}

// requireUnicode refuses a database in which a task's output could fail its commit. SQL_ASCII stores any bytes.
func (s *Store) requireUnicode(ctx context.Context) error {
	var encoding string
	if err := s.db.GetContext(ctx, &encoding, `SHOW server_encoding`); err != nil || encoding == "UTF8" || encoding == "SQL_ASCII" {
		return err
	}
	return fmt.Errorf("the database has the encoding %s, which cannot hold every text; "+
		"make it with ENCODING 'UTF8' TEMPLATE template0", encoding)
}
