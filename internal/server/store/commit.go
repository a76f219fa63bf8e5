package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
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
	Unreadable error // if not nil, the record has only its columns
}

// A RunAudit is an entry for the audit log.
type RunAudit struct {
	Actor, Action, Object, Detail string
	Denied                        bool
	Run                           int64
	EarlierRun                    int64 // the one that a restart, a resubmit or a rerun followed
}

// A RunEvent is an event and its run.
type RunEvent struct {
	engine.Event
	Run *engine.Run
}

// A RunChange lists the stored requests that a version of a large run rewrites, or that one of the lock table does, by id.
type RunChange struct {
	Run, Version int64
	Seqs         []int64
}

// A Commit is all that one transaction does to runs. Each field but With is written by one of commitParts.
type Commit struct {
	Guards           []Guard // by ID
	NewRuns          []NewRun
	ChangedRoots     []*engine.Run
	ChangedRuns      []*engine.Run // new or not, with their Changes; stepRows are derived from them
	Inserts, Updates []RunRow
	AddedSignposts   []engine.Signpost
	RemovedSignposts []engine.Signpost
	Changes          []RunChange
	Logs             []*wire.Result
	Lists            []RunList
	KeptResults      []KeptResult
	LateLogs         []LateLog
	Events           []RunEvent
	Audit            []RunAudit
	FreezeVersion    []int64 // one, or none for a commit that does not depend on the freezes
	With             []func(*Tx) error

	Probe bool // write something even if it is empty, to find out whether commits work

	counts   []commitCount
	stepRows []stepRow
}

// Empty reports whether a commit changes nothing. It may still check guards.
func (c *Commit) Empty() bool {
	changed := func(g Guard) bool { return g.Changed }
	return len(c.NewRuns)+len(c.With)+len(c.Audit) == 0 && !slices.ContainsFunc(c.Guards, changed)
}

// rowsPerStatement bounds the memory that a large commit takes, here and in PostgreSQL.
const rowsPerStatement = 500

// Commit stores changes, or fails whole: with a Stale error if a guard does not hold. As a rule it
// is one statement, and so one round trip.
func (s *RunSession) Commit(ctx context.Context, c *Commit) error {
	c.stepRows = s.steps.rowsFor(c.ChangedRuns)
	err := s.store.timeline.counted(c, func() error { return s.commit(ctx, c) })
	if err != nil {
		s.steps = stepIndexer{}
	}
	return err
}

func (s *RunSession) commit(ctx context.Context, c *Commit) error {
	if err := s.lockTheRest(ctx, c.Guards); err != nil {
		return err
	}
	if err := s.replanIfGrown(ctx, c); err != nil {
		return err
	}
	large := len(c.Inserts)+len(c.Updates) > 2*rowsPerStatement
	if large || len(c.With) > 0 {
		if err := s.begin(ctx); err != nil {
			return err
		}
	}
	write := s.write
	if large {
		write = s.writeInPieces
	}
	if err := write(ctx, c); err != nil {
		return err
	}
	for _, with := range c.With {
		if err := with(&Tx{s.conn}); err != nil {
			return err
		}
	}
	return s.end(ctx, `COMMIT`)
}

func (s *RunSession) write(ctx context.Context, c *Commit) error {
	st, err := encode(c)
	if err != nil {
		return err
	}
	return s.send(ctx, st)
}

// writeInPieces encodes each piece while PostgreSQL writes the one before.
func (s *RunSession) writeInPieces(ctx context.Context, c *Commit) error {
	rest := *c
	rest.Inserts, rest.Updates, rest.stepRows = nil, nil, nil
	pieces := []*Commit{&rest}
	for rows := range slices.Chunk(c.Inserts, rowsPerStatement) {
		pieces = append(pieces, &Commit{Inserts: rows})
	}
	for rows := range slices.Chunk(c.Updates, rowsPerStatement) {
		pieces = append(pieces, &Commit{Updates: rows})
	}
	for rows := range slices.Chunk(c.stepRows, rowsPerStatement) {
		pieces = append(pieces, &Commit{stepRows: rows})
	}
	sent := make(chan error, 1)
	sent <- nil
	for _, piece := range pieces {
		next, err := encode(piece)
		if err := cmp.Or(<-sent, err); err != nil {
			return err
		}
		go func() { sent <- s.send(ctx, next) }()
	}
	return <-sent
}

func (s *RunSession) send(ctx context.Context, st *statement) error {
	parameters := st.parameters()
	if len(parameters) == 0 {
		return nil
	}
	if s.commits[st.shape] == "" {
		s.commits[st.shape] = st.text()
	}
	return s.exec(ctx, s.commits[st.shape], parameters...)
}
