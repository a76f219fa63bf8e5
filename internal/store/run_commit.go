package store

import (
	"context"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/engine"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// LockTableID is the guard of the lock table.
const LockTableID = 0

// A Guard is a run's version. In a Commit it is the version that the changes were worked out from.
type Guard struct {
	ID, Version int64
	WakeAt      engine.Instant
	Changed     bool // else the run was only read
}

// A NewRun is a run that a Commit stores for the first time.
type NewRun struct {
	*engine.Run
	Category, Key, Fingerprint string
}

// A RunRow is a request and its run.
type RunRow struct {
	Run int64
	*engine.Record
}

// A RunAudit is an entry for the audit log.
type RunAudit struct {
	Actor, Action, Object, Detail string
	Denied                        bool
}

// A RunEvent is an event and its run.
type RunEvent struct {
	engine.Event
	Run *engine.Run
}

// A RunChange lists the stored requests that a version of a large run rewrites.
type RunChange struct {
	Run, Version int64
	Seqs         []int64
}

// A Commit is all that one transaction does to runs.
type Commit struct {
	Guards           []Guard // by ID
	NewRuns          []NewRun
	Restated         []*engine.Run // whose root has changed
	Inserts, Updates []RunRow
	Changes          []RunChange
	Logs             []*wire.Result
	Events           []RunEvent
	Audit            []RunAudit
	With             []func(*Tx) error
}

// rowsPerStatement bounds the memory that a very large commit takes, here and in PostgreSQL.
const rowsPerStatement = 4000

// Commit stores changes, or fails whole: with a Stale error if a guard does not hold. As a rule it
// is one statement, and so one round trip.
func (s *RunSession) Commit(ctx context.Context, c *Commit) error {
	if err := s.lockTheRest(ctx, c.Guards); err != nil {
		return err
	}
	first := *c
	if len(c.Inserts)+len(c.Updates) > rowsPerStatement {
		first.Inserts, first.Updates = nil, nil
	}
	large := len(first.Inserts)+len(first.Updates) < len(c.Inserts)+len(c.Updates)
	if large || len(c.With) > 0 {
		if err := s.begin(ctx); err != nil {
			return err
		}
	}
	if err := s.write(ctx, &first); err != nil {
		return err
	}
	if large {
		if err := s.writeInPieces(ctx, c); err != nil {
			return err
		}
	}
	for _, with := range c.With {
		if err := with(&Tx{s.conn}); err != nil {
			return err
		}
	}
	return s.end(ctx, `COMMIT`)
}

func (s *RunSession) writeInPieces(ctx context.Context, c *Commit) error {
	for rows := range slices.Chunk(c.Inserts, rowsPerStatement) {
		if err := s.write(ctx, &Commit{Inserts: rows}); err != nil {
			return err
		}
	}
	for rows := range slices.Chunk(c.Updates, rowsPerStatement) {
		if err := s.write(ctx, &Commit{Updates: rows}); err != nil {
			return err
		}
	}
	return nil
}

func (s *RunSession) write(ctx context.Context, c *Commit) error {
	var used parts
	var args []any
	for i, part := range commitParts {
		if columns := part.columns(c); len(columns) > 0 {
			used |= 1 << i
			for _, column := range columns {
				args = append(args, []byte(column))
			}
		}
	}
	if used == 0 {
		return nil
	}
	if s.commits[used] == "" {
		s.commits[used] = used.statement()
	}
	return s.exec(ctx, s.commits[used], args...)
}
