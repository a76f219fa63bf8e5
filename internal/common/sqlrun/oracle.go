package sqlrun

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"reflect"
	"strings"

	goora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/network"

	"github.com/tejun-scheduler/tejun/internal/common/conninfo"
)

const (
	oraInvalidCursor = 1001
	oraNoDataFound   = 1403
	// compiledWithErrors is among the warning flags of a CREATE that has stored a unit which cannot run.
	compiledWithErrors = 0x20
)

type oracle struct{ dsn string }

func parseOracle(dsn string) (database, error) {
	parsed, err := conninfo.ParseOracle(dsn)
	if err != nil {
		return nil, err
	}
	if parsed.Port() == "" {
		parsed.Host = net.JoinHostPort(parsed.Hostname(), "1521")
	}
	config, err := goora.ParseConfig(parsed.String())
	if err != nil {
		return nil, err
	}
	for _, server := range config.Servers {
		if server.Addr == "" {
			return nil, errNoHost
		}
	}
	return oracle{parsed.String()}, nil
}

func (o oracle) connect(ctx context.Context, sockets *sockets) (driver.Conn, error) {
	connector := goora.NewConnector(o.dsn).(*goora.OracleConnector)
	connector.Dialer(sockets)
	return connector.Connect(ctx)
}

// run closes neither the statement nor its rows. That would make the driver forget how the call
// ended, and the session ends next anyway.
func (oracle) run(ctx context.Context, conn driver.Conn, text string, args []string, row func([]string)) error {
	statement := readOracleStatement(text)
	prepared := goora.NewStmt(statement.text, conn.(*goora.Connection))
	values := bound(statement.arrange(args))
	if statement.kind == oracleOther { // the driver's Query cannot bind for DML
		_, err := prepared.ExecContext(ctx, values)
		return oracleOutcome(conn, err, false)
	}

	rows, err := prepared.QueryContext(ctx, values)
	results, _ := rows.(*goora.DataSet)
	if err != nil || results == nil || len(results.Columns()) == 0 {
		// A block has columns only if it returns results. To fetch from one that has none is ORA-01001.
		return oracleOutcome(conn, err, false)
	}
	if results.HasNextResultSet() { // the driver reads them all through the last one's cursor, and loses rows
		return fmt.Errorf("%w: a block may return only one", ErrUnread)
	}
	err = readResults(results, func(columns []string) error {
		if ctx.Err() != nil && statement.kind == oracleQuery {
			return errStopped // between two fetches, nothing runs
		}
		row(columns)
		return nil
	})
	err = oracleOutcome(conn, err, true)
	if err != nil && statement.kind == oracleBlock {
		return fmt.Errorf("%w: %w", ErrUnread, err)
	}
	return err
}

func (oracle) commit(ctx context.Context, conn driver.Conn) error {
	_, err := goora.NewStmt("COMMIT", conn.(*goora.Connection)).ExecContext(ctx, nil)
	return oracleOutcome(conn, err, false)
}

// oracleOutcome corrects the driver's error by what the server said. The driver takes ORA-01403 for
// the end of the rows, also from a block or a trigger that has failed with it, and ORA-01001 for a lost connection.
func oracleOutcome(conn driver.Conn, err error, fetching bool) error {
	end := lastCall(conn)
	refusal, refused := errors.AsType[*network.OracleError](err)
	switch {
	case end.code == oraInvalidCursor, end.code == oraNoDataFound && !fetching && err == nil:
		return errors.New(end.message)
	case refused && refusal.Bad():
		return fmt.Errorf("%w: %s", driver.ErrBadConn, strings.TrimSpace(refusal.ErrMsg))
	case refused && refusal.ErrMsg != "":
		return errors.New(strings.TrimSpace(refusal.ErrMsg))
	case err != nil && !fetching: // the call was made, and its reply was not understood
		return fmt.Errorf("%w: %w", errDriver, err)
	case err == nil && end.warnings&compiledWithErrors != 0:
		return errors.New("it was created with compilation errors, which USER_ERRORS lists")
	}
	return err
}

// A callEnd is the status with which the server ended a call.
type callEnd struct {
	code     int64
	message  string
	warnings uint64
}

// lastCall reads fields that the driver does not export. The tests fail if a new version moves them.
func lastCall(conn driver.Conn) callEnd {
	summary := reflect.ValueOf(conn).Elem().FieldByName("session").Elem().FieldByName("Summary").Elem()
	if !summary.IsValid() {
		return callEnd{}
	}
	return callEnd{
		code:     summary.FieldByName("RetCode").Int(),
		message:  strings.TrimSpace(strings.ToValidUTF8(string(summary.FieldByName("ErrorMessage").Bytes()), "?")),
		warnings: summary.FieldByName("warningFlag").Uint(),
	}
}
