package store

import (
	"context"
	"database/sql"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// bulkConnections are apart from the others, so that bytes cannot keep a call waiting.
const bulkConnections = 4

// openBulk sends []byte as it is. Otherwise lib/pq sends it in hex, for PostgreSQL to decode.
func openBulk(c connector) *sql.DB {
	c.config.BinaryParameters = true
	db := sql.OpenDB(c)
	db.SetMaxOpenConns(bulkConnections)
	db.SetMaxIdleConns(bulkConnections)
	return db
}

// Holds reports whether an attempt is under way in a process.
func (s *Store) Holds(ctx context.Context, process string, id wire.AttemptID) (held bool, err error) {
	const query = `SELECT EXISTS (SELECT FROM requests WHERE id = $1 AND attempt = $2 AND process = $3)`
	err = s.bulk.QueryRowContext(ctx, query, id.Request, id.Attempt, process).Scan(&held)
	return held, err
}

// LogExtent returns the offsets between which an attempt's log is kept. Its chunks have no gap and no overlap.
func (s *Store) LogExtent(ctx context.Context, id wire.AttemptID) (start, end int64, err error) {
	const query = `SELECT
		coalesce((SELECT min(start) FROM log_chunks WHERE request_id = $1 AND attempt = $2), 0),
		coalesce((SELECT start + octet_length(data) FROM log_chunks WHERE request_id = $1 AND attempt = $2
			ORDER BY start DESC LIMIT 1), 0)`
	err = s.bulk.QueryRowContext(ctx, query, id.Request, id.Attempt).Scan(&start, &end)
	return start, end, err
}

// AppendLog adds a chunk, unless one starts there already, and drops all bytes before keepFrom.
func (s *Store) AppendLog(ctx context.Context, id wire.AttemptID, start int64, data []byte, keepFrom int64) (added bool, err error) {
	const statement = `
		WITH dropped AS (
			DELETE FROM log_chunks WHERE request_id = $1 AND attempt = $2 AND start < $5 AND start + octet_length(data) <= $5
		), cut AS (
			UPDATE log_chunks SET start = $5, data = substring(data FROM ($5 - start + 1)::int)
			WHERE request_id = $1 AND attempt = $2 AND start < $5 AND start + octet_length(data) > $5
		)
		INSERT INTO log_chunks VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`
	result, err := s.bulk.ExecContext(ctx, statement, id.Request, id.Attempt, start, data, keepFrom)
	if err != nil {
		return false, err
	}
	if keepFrom > 0 {
		s.noteDroppedLog(ctx, len(data))
	}
	rows, err := result.RowsAffected()
	return rows == 1, err
}

// ReadLog appends to buffer up to size bytes of a log from an offset on: nothing, if that byte is not kept.
func (s *Store) ReadLog(ctx context.Context, id wire.AttemptID, from, size int64, buffer []byte) ([]byte, error) {
	const query = `
		SELECT substring(data FROM ($3 - start + 1)::int FOR ($4::int8 - $3::int8)::int)
		FROM log_chunks WHERE request_id = $1 AND attempt = $2 AND start < $4
			AND start >= (SELECT max(start) FROM log_chunks WHERE request_id = $1 AND attempt = $2 AND start <= $3)
		ORDER BY start`
	err := eachRow(ctx, s.db, query, []any{id.Request, id.Attempt, from, from + size}, func(rows *sql.Rows) error {
		var data sql.RawBytes
		err := rows.Scan(&data)
		buffer = append(buffer, data...)
		return err
	})
	return buffer, err
}
