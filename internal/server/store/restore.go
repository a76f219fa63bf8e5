package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/lib/pq"
)

// A database goes back in time when a dump is restored, or when a failover loses commits. What servers
// hold in memory is then wrong, and work that is on record as still to do may have been done.
//
// A dump is known by the table origin. Lost commits are known by a Witness: each server numbers its
// commits, in the commits themselves. PostgreSQL loses only the end of its log, so if it has the latest
// commit that a server made, it has every earlier one too.

// A Witness says that a server had made so many commits.
type Witness struct {
	Server  int64 // when it joined, in microseconds by the database's clock
	Commits int64
}

// A Loss is the finding that the database lacks something that was committed.
type Loss struct {
	Cause  string
	server int64 // whose commits or reads showed it
}

func (l *Loss) Error() string { return "the database has gone back in time: " + l.Cause }

const lostCommits = "it lacks commits that a server had made or read"

var errBeingRestored = errors.New("the database is empty, or is still being restored")

// A timeline is what this server knows the database to have had.
type timeline struct {
	server, commits atomic.Int64 // server is 0 until Join
	definitions     atomic.Pointer[seenDefinitions]

	lost context.Context //nolint:containedctx // it is a signal with a cause
	lose context.CancelCauseFunc
}

type seenDefinitions struct {
	Mark
	savedAt time.Time // of the definition at that revision, since another may take its number
}

func newTimeline() *timeline {
	t := &timeline{}
	t.lost, t.lose = context.WithCancelCause(context.Background())
	t.definitions.Store(&seenDefinitions{})
	return t
}

// WentBack ends, with a *Loss as its cause, once the database is found to have gone back in time.
// The store then commits no runs and opens no connections. Its server must start afresh.
func (s *Store) WentBack() context.Context { return s.timeline.lost }

// Witness returns the proof of this server's latest commit.
func (s *Store) Witness() Witness {
	return Witness{s.timeline.server.Load(), s.timeline.commits.Load()}
}

// SawDefinitions notes how far this server has read the definitions. savedAt is that of the
// one at the mark's revision, or zero if the revision has not changed.
func (s *Store) SawDefinitions(mark Mark, savedAt time.Time) {
	if savedAt.IsZero() {
		savedAt = s.timeline.definitions.Load().savedAt
	}
	s.timeline.definitions.Store(&seenDefinitions{mark, savedAt})
}

const isOriginal = `(database_oid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND written_by = xmin)`

// Join makes the store that of a running server. It first records a restore if the database is a copy, or
// if this process has found a loss that no other server has recorded. It returns the cause that it recorded.
func (s *Store) Join(ctx context.Context, loss *Loss) (cause string, err error) {
	var server int64
	err = s.InTx(ctx, func(tx *Tx) error {
		var original sql.NullBool // null until a server first joins
		if err := tx.GetContext(ctx, &original, `SELECT `+isOriginal+` FROM origin FOR UPDATE`); err != nil {
			return err
		}
		cause, err = tx.unrecordedRestore(ctx, original, loss)
		if err == nil && cause != "" {
			err = tx.recordRestore(ctx, cause)
		}
		if err != nil {
			return err
		}
		return tx.GetContext(ctx, &server, `
			WITH marked AS (UPDATE origin SET written_by = pg_current_xact_id()::xid,
				database_oid = (SELECT oid FROM pg_database WHERE datname = current_database()))
			INSERT INTO commit_counts VALUES (extract(epoch FROM clock_timestamp()) * 1000000, 0) RETURNING server`)
	})
	if err != nil {
		return "", err
	}
	s.timeline.server.Store(server)
	return cause, nil
}

// unrecordedRestore says why a restore must be recorded, or returns "".
func (t *Tx) unrecordedRestore(ctx context.Context, original sql.NullBool, loss *Loss) (cause string, err error) {
	if original.Valid && !original.Bool {
		return "it was restored from a dump, or copied", nil
	}
	if loss == nil {
		return "", nil
	}
	var recorded bool
	err = t.GetContext(ctx, &recorded, `SELECT EXISTS (SELECT FROM restores WHERE at > from_micros($1))`, loss.server)
	if err != nil || recorded {
		return "", err
	}
	return loss.Cause, nil
}

// recordRestore does, once for all servers, what follows from a restore. It fails the next commit of every
// server that is running, so each starts afresh before it gives out a task or fires a trigger.
func (t *Tx) recordRestore(ctx context.Context, cause string) error {
	_, err := t.ExecContext(ctx, `
		WITH voided AS (UPDATE commit_counts SET commits = -1 WHERE commits >= 0)
		INSERT INTO restores (cause) VALUES ($1)`, cause)
	if err != nil {
		return err
	}
	return t.freezeAfterRestore(ctx, cause)
}

// CheckWitness returns a *Loss if the database lacks a commit that an agent has seen, and no restore is on record since.
func (s *Store) CheckWitness(ctx context.Context, agent string, w Witness) error {
	if w.Server == s.timeline.server.Load() {
		return nil // this server's next commit checks as much
	}
	found, err := collect(ctx, s.lookups, single[bool], `
		SELECT EXISTS (SELECT FROM commit_counts WHERE server = $1 AND commits >= $2)
			OR EXISTS (SELECT FROM restores WHERE at > from_micros($1))`, w.Server, w.Commits)
	if err != nil || found[0] {
		return err
	}
	s.timeline.lose(&Loss{fmt.Sprintf("it lacks commits that the agent %s has seen", agent), w.Server})
	return context.Cause(s.timeline.lost)
}

// checkTimeline finds out now whether the database has gone back in time under connections that are still open.
func (s *Store) checkTimeline(ctx context.Context) error {
	return s.timeline.check(func(query string) (answer driver.Value, err error) {
		err = s.db.QueryRowContext(ctx, query).Scan(&answer)
		return answer, err
	})
}

// admit refuses a new session with a database that lacks what this server has seen.
func (t *timeline) admit(ctx context.Context, session driver.Conn) error {
	return t.check(func(query string) (driver.Value, error) { return firstValue(ctx, session, query) })
}

func (t *timeline) check(ask func(query string) (driver.Value, error)) error {
	server, commits, seen := t.server.Load(), t.commits.Load(), t.definitions.Load()
	if server == 0 || t.lost.Err() != nil {
		return context.Cause(t.lost)
	}
	// A restore makes foreign keys last. A server that started afresh before then would migrate half a database.
	complete, err := ask(`SELECT EXISTS (SELECT FROM pg_constraint WHERE conrelid = to_regclass('runs') AND contype = 'f')`)
	if err != nil {
		return err
	}
	if complete != true {
		return errBeingRestored
	}
	intact, err := ask(fmt.Sprintf(`
		SELECT (SELECT %[1]s FROM origin) AND (SELECT commits >= %[3]d FROM commit_counts WHERE server = %[2]d)
			AND (SELECT revocations >= %[4]d FROM catalog)
			AND (%[5]d = 0 OR (SELECT saved_at = from_micros(%[6]d) FROM definitions WHERE revision = %[5]d))`,
		isOriginal, server, commits, seen.Revocations, seen.Revision, seen.savedAt.UnixMicro()))
	olderSchema := pq.As(err) != nil && pq.As(err).Code == "42P01"
	if olderSchema || (err == nil && intact != true) {
		t.lose(&Loss{lostCommits, server})
		return context.Cause(t.lost)
	}
	return err
}

// countCommit raises this server's count, and fails the commit if the count is not what it was.
// After a commit whose outcome is unknown, the stored count may be one ahead.
var countCommit = commitPart{
	`UPDATE commit_counts c SET commits = CASE WHEN c.commits >= u.known THEN u.next ELSE commits_are_lost() END
	FROM %s WHERE c.server = u.server`,
	func(c *Commit) table {
		return tableOf(c.counts, func(count commitCount, r *row) {
			r.int("server", count.Server).int("known", count.Commits).int("next", count.next)
		})
	},
}

type commitCount struct {
	Witness
	next int64
}

// counted makes a commit under this server's next number. One that changes nothing keeps the last
// number, so that an idle site loses nothing in a failover.
func (t *timeline) counted(c *Commit, commit func() error) error {
	if t.lost.Err() != nil {
		return context.Cause(t.lost)
	}
	count := commitCount{Witness{t.server.Load(), t.commits.Load()}, t.commits.Load()}
	if !c.Empty() {
		count.next++
	}
	if count.Server != 0 && (c.Probe || !c.Empty()) {
		c.counts = []commitCount{count}
	}
	err := commit()
	if refusal := pq.As(err); refusal != nil && refusal.Code == "TJ001" {
		t.lose(&Loss{lostCommits, count.Server})
		return context.Cause(t.lost)
	}
	if err == nil {
		t.commits.Store(count.next)
	}
	return err
}
