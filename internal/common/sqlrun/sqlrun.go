// Package sqlrun runs users' SQL, for tasks and parameter sources alike. It calls the drivers
// directly: once a context ends, database/sql hides what the database answered, and only that answer
// tells a statement that was stopped from one that was committed.
package sqlrun

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// One of these is in the error of a statement that is not safe to run again.
var (
	ErrLost       = errors.New("the connection to the database was lost, and the statement may still run, or may have been committed")
	ErrNotStopped = errors.New("the statement could not be stopped: it may still run, or have been committed")
	ErrUnread     = errors.New("the statement has been committed, but its results cannot be read")
)

var (
	errConnect = errors.New("cannot connect to the database")
	errStopped = errors.New("the statement was stopped")
	errDriver  = errors.New("the driver failed")
)

const (
	connectTimeout = 30 * time.Second
	// stopPatience is how long a database has to confirm that it has stopped a statement.
	stopPatience = 5 * time.Second
)

// A database is one connection string, with what its driver needs done differently.
type database interface {
	connect(ctx context.Context, sockets *sockets) (driver.Conn, error)
	// run asks the database to stop when ctx ends, and returns its answer.
	run(ctx context.Context, conn driver.Conn, statement string, args []string, row func(columns []string)) error
	// commit ends a transaction that the statement, or the database's settings, left open.
	commit(ctx context.Context, conn driver.Conn) error
}

// Check refuses a connection string that cannot be read, or that would use something of the host
// that opens it: a Unix socket, a password file, a key, or the process's own identity.
// It makes no connection, and no error holds the password.
func Check(db wire.Database) error {
	_, err := parse(db)
	return err
}

func parse(db wire.Database) (parsed database, err error) {
	defer recoverDriver(&err)
	switch db.Driver {
	case "postgres":
		return parsePostgres(db.DSN)
	case "mysql":
		return parseMySQL(db.DSN)
	case "oracle":
		return parseOracle(db.DSN)
	}
	return nil, errors.New("there is no such driver")
}

// Query runs a statement on a connection of its own, with args bound in order, calls row for each
// row of each result, and commits. NULL is "". Ending ctx stops the statement in the database too.
// No error holds the DSN.
func Query(ctx context.Context, db wire.Database, statement string, args []string, row func(columns []string) error) error {
	parsed, err := parse(db)
	if err != nil {
		return fmt.Errorf("%w: its DSN for the driver %q is refused: %w", errConnect, db.Driver, err)
	}
	sockets := newSockets()
	defer sockets.hangUp()
	conn, err := connect(ctx, parsed, sockets)
	if err != nil {
		return fmt.Errorf("%w: %w", errConnect, err)
	}
	defer guarded(conn.Close) //nolint:errcheck // the outcome is known by then
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(stopPatience, sockets.hangUp) })

	var refusal error
	err = guarded(func() error {
		return parsed.run(ctx, conn, statement, args, func(columns []string) {
			if ctx.Err() != nil {
				return // the rows are still read, to get to the database's answer
			}
			refusal = row(columns)
			if refusal != nil {
				stop()
			}
		})
	})
	switch {
	case refusal != nil:
		return refusal
	case ctx.Err() != nil && (err == nil || isBroken(err)):
		return ErrNotStopped
	case err == nil:
		err = guarded(func() error { return parsed.commit(context.WithoutCancel(ctx), conn) })
	}
	if isBroken(err) {
		return fmt.Errorf("%w: %w", ErrLost, err)
	}
	return err
}

// connect hangs up to keep its time limit, since no driver watches a context all through its handshake.
func connect(ctx context.Context, db database, sockets *sockets) (conn driver.Conn, err error) {
	defer recoverDriver(&err)
	ctx, cancel := context.WithTimeoutCause(ctx, connectTimeout, fmt.Errorf("it has not answered in %s", connectTimeout))
	defer cancel()
	keep := context.AfterFunc(ctx, sockets.hangUp)
	conn, err = db.connect(context.WithoutCancel(ctx), sockets)
	if !keep() {
		return nil, context.Cause(ctx)
	}
	return conn, err
}

// isBroken tells an error that leaves the outcome open from the database's own refusal.
func isBroken(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, mysql.ErrInvalidConn) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errDriver)
}

// recoverDriver keeps a driver's panic, at an option or a reply that it does not expect, from ending the process.
func recoverDriver(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v", errDriver, cause)
	}
}

func guarded(call func() error) (err error) {
	defer recoverDriver(&err)
	return call()
}
