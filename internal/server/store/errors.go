package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"

	"github.com/lib/pq"
)

// Unavailable reports whether an error means that PostgreSQL cannot serve just now, so that the
// same call may succeed later.
func Unavailable(err error) bool {
	if _, lost := errors.AsType[*Loss](err); lost || errors.Is(err, errNoConnection) || errors.Is(err, errBeingRestored) {
		return true
	}
	if refusal := pq.As(err); refusal != nil {
		switch refusal.Code.Class() {
		case "08", "53", "57": // connection, resources, shutting down or starting up
			return true
		}
		return refusal.Code == "25006" // a standby, after a failover
	}
	var network net.Error
	return errors.As(err, &network) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// Exhausted reports whether PostgreSQL has run out of disk or memory.
func Exhausted(err error) bool {
	refusal := pq.As(err)
	return refusal != nil && (refusal.Code == "53100" || refusal.Code == "53200")
}

// Condition names the kind of an error, such as disk_full, without its text, which may quote data or addresses.
func Condition(err error) string {
	switch refusal := pq.As(err); {
	case refusal != nil:
		return refusal.Code.Name()
	case Unavailable(err):
		return "connection_failure"
	}
	return "internal_error"
}

// Failed reports whether an error is PostgreSQL's, the connection's or the caller's, and not one of making sense of a row.
func Failed(err error) bool {
	return pq.As(err) != nil || Unavailable(err) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// RefusesData reports whether PostgreSQL has failed a statement for what is in it or in the rows that it meets,
// and not for a cause that any statement would share, such as an outage or a missing privilege.
func RefusesData(err error) bool {
	refusal := pq.As(err)
	if refusal == nil {
		return false
	}
	switch refusal.Code.Class() {
	case "22", "23", "54", "P0", "XX": // a value, a constraint, a size, a trigger, corruption
		return Clash(err) == err //nolint:errorlint // Clash returns its argument for any other error
	}
	return false
}
