package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// A SealedChunk is a chunk whose data is encrypted. One from before chunks were has no Key.
type SealedChunk struct {
	wire.Chunk
	Key string // its name
}

// AddChunk stores a chunk for its receiver, unless that is window chunks behind. Storing it again changes nothing.
func (s *Store) AddChunk(ctx context.Context, receiver wire.AttemptID, chunk SealedChunk, window int) (stored bool, err error) {
	const hasRoom = `SELECT NOT EXISTS (SELECT FROM transfer_chunks WHERE request_id = $1 AND attempt = $2 AND number <= $3)`
	err = s.bulk.QueryRowContext(ctx, hasRoom, receiver.Request, receiver.Attempt, chunk.Number-int64(window)).Scan(&stored)
	if err != nil || !stored {
		return false, err
	}
	const insert = `INSERT INTO transfer_chunks VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`
	_, err = s.bulk.ExecContext(ctx, insert, receiver.Request, receiver.Attempt, chunk.Number, chunk.Last, chunk.Data, chunk.Key)
	return err == nil, err
}

// TakeChunk deletes the chunks before one, and returns that if it has come. It stays until the next
// is asked for, since the reply may be lost.
func (s *Store) TakeChunk(ctx context.Context, receiver wire.AttemptID, number int64) (chunk SealedChunk, found bool, err error) {
	const statement = `
		WITH read AS (DELETE FROM transfer_chunks WHERE request_id = $1 AND attempt = $2 AND number < $3)
		SELECT number, last, data, key FROM transfer_chunks WHERE request_id = $1 AND attempt = $2 AND number = $3`
	row := s.db.QueryRowContext(ctx, statement, receiver.Request, receiver.Attempt, number)
	err = row.Scan(&chunk.Number, &chunk.Last, &chunk.Data, &chunk.Key)
	if errors.Is(err, sql.ErrNoRows) {
		return chunk, false, nil
	}
	return chunk, err == nil, err
}

// DropStrandedChunks deletes those whose receiver has ended, however it did.
func (s *Store) DropStrandedChunks(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM transfer_chunks c WHERE
		(SELECT r.attempt = c.attempt AND r.process IS NOT NULL FROM requests r WHERE r.id = c.request_id) IS NOT TRUE`)
	return err
}
