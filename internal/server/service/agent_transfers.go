package service

import (
	"context"
	"net/http"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/backoff"
	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	// transferWindow is how many chunks of one transfer the database holds.
	transferWindow = 16
	// chunkWait is how long a call waits for the other end.
	chunkWait     = 10 * time.Second
	sweepInterval = 5 * time.Second
)

// SendChunk stores a chunk for the receiving end of the sender's transfer.
func (s *Agents) SendChunk(ctx context.Context, caller access.Caller, sender wire.Claim, chunk wire.Chunk) error {
	assignment, err := s.assignment(ctx, caller, sender)
	if err != nil {
		return err
	}
	if assignment.Setting == nil || assignment.Receiver == nil {
		return wire.Conflictf("request %d is not the sending end of a transfer", sender.Request)
	}
	// Sealed, since what passes through the database stays in its log and its backups.
	sealed := store.SealedChunk{Chunk: chunk, Key: s.keyring.Name()}
	sealed.Data = s.keyring.SealBytes(chunk.Data)
	return awaitOtherEnd(ctx, func() (bool, error) { return s.store.AddChunk(ctx, *assignment.Receiver, sealed, transferWindow) })
}

// ReceiveChunk returns a chunk, and deletes those before it.
func (s *Agents) ReceiveChunk(
	ctx context.Context, caller access.Caller, receiver wire.Claim, number int64,
) (chunk wire.Chunk, err error) {
	if err := s.requireClaim(ctx, caller, receiver); err != nil {
		return chunk, err
	}
	var stored store.SealedChunk
	err = awaitOtherEnd(ctx, func() (found bool, err error) {
		stored, found, err = s.store.TakeChunk(ctx, receiver.AttemptID, number)
		return found, err
	})
	chunk = stored.Chunk
	if err == nil && stored.Key != "" {
		chunk.Data, err = s.keyring.OpenBytes(stored.Key, stored.Data)
	}
	return chunk, err
}

// awaitOtherEnd polls. While bytes flow, the window covers the pause.
func awaitOtherEnd(ctx context.Context, try func() (done bool, err error)) error {
	behind := wire.Problemf(http.StatusTooManyRequests, "the other end is behind; ask again")
	waiting, cancel := context.WithTimeoutCause(ctx, chunkWait, behind)
	defer cancel()
	for pace := (backoff.Pace{First: 8 * time.Millisecond, Longest: 500 * time.Millisecond}); ; {
		if done, err := try(); done || err != nil {
			return err
		}
		if err := pace.Wait(waiting); err != nil {
			return err
		}
	}
}

// SweepTransfers deletes what ended transfers have left, until the context ends.
func (s *Agents) SweepTransfers(ctx context.Context) {
	for backoff.Sleep(ctx, sweepInterval) {
		if err := s.store.DropStrandedChunks(ctx); err != nil {
			s.log.Debug("cannot delete the chunks of ended transfers", "error", err) // others tell of an outage
		}
	}
}
