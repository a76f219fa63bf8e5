// Package sqlrun runs users' SQL, for tasks and parameter sources alike.
package sqlrun

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"time"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// Query runs a statement on a connection of its own, with args bound in order, and calls row for
// each row of each result. NULL is "". Ending ctx stops the statement in the database too.
// No error holds the DSN.
func Query(ctx context.Context, db wire.Database, query string, args []string, row func(columns []string) error) error {
	pool, conn, err := connect(ctx, db)
	if err != nil {
		return err
	}
	defer pool.Close()
	defer conn.Close()
	if db.Driver == "mysql" {
		release, err := killOnCancel(ctx, pool, conn)
		if err != nil {
			return err
		}
		defer release()
	}

	// Closing rows reads those that are left, unless the statement is cancelled first.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	bound := make([]any, len(args))
	for i, arg := range args {
		bound[i] = arg
	}
	rows, err := conn.QueryContext(ctx, query, bound...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for more := true; more; more = rows.NextResultSet() {
		if err := readResult(rows, row); err != nil {
			cancel()
			return err
		}
	}
	return rows.Err()
}

func readResult(rows *sql.Rows, row func(columns []string) error) error {
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	values, targets := make([]any, len(types)), make([]any, len(types))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if len(values) == 0 {
			continue
		}
		columns := make([]string, len(values))
		for i, value := range values {
			columns[i] = text(value, types[i].DatabaseTypeName())
		}
		if err := row(columns); err != nil {
			return err
		}
	}
	return rows.Err()
}

// text writes a value so that the database would read it back.
func text(value any, typeName string) string {
	switch value := value.(type) {
	case nil:
		return ""
	case []byte:
		return string(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case time.Time:
		return value.Format(timeLayout(value, typeName))
	}
	return fmt.Sprint(value)
}

func timeLayout(t time.Time, typeName string) string {
	switch typeName {
	case "DATE":
		if t.Format(time.TimeOnly) == "00:00:00" { // Oracle's dates have a time of day
			return time.DateOnly
		}
		return time.DateTime
	case "TIME":
		return "15:04:05.999999999"
	case "TIMETZ":
		return "15:04:05.999999999Z07:00"
	case "TIMESTAMP", "DATETIME":
		return "2006-01-02 15:04:05.999999999"
	}
	return time.RFC3339Nano
}
