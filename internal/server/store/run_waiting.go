package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
)

// A Waiter is a request in a queue.
type Waiter struct {
	Run, Request int64
	Priority     int
}

// InTurn orders the waiters of a queue.
func InTurn(a, b Waiter) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Request, b.Request))
}

// readAhead is how many more waiters are read than are needed.
const readAhead = 256

// Waiters reads the front of a queue, in turn: at least count, if there are so many. more says that others may be behind them.
// It leaves out those of some runs, without reading their requests.
func (r RunReader) Waiters(ctx context.Context, queue string, count int, butRuns ...int64) (front []Waiter, more bool, err error) {
	for limit := count + readAhead; ; limit *= 2 {
		var lastTurn int64
		front, err = collect(ctx, r.q, func(w *Waiter) []any { return []any{&w.Run, &w.Request, &w.Priority, &lastTurn} },
			`SELECT s.root_id, r.id, s.priority, s.first_id FROM signposts s, LATERAL (
				SELECT id FROM requests WHERE root_id = s.root_id AND seq BETWEEN from_seq AND to_seq
					AND queue = name AND priority = s.priority OFFSET 0) r
			WHERE kind = 'queue' AND name = $1 AND s.root_id <> ALL($3) ORDER BY s.priority DESC, s.first_id LIMIT $2`,
			queue, limit, append(pq.Int64Array{}, butRuns...))
		more = len(front) == limit
		if more {
			// An early signpost may lead to late arrivals too, whose turn comes after some that were not read.
			edge := Waiter{Request: lastTurn, Priority: front[limit-1].Priority}
			front = slices.DeleteFunc(front, func(w Waiter) bool { return InTurn(w, edge) > 0 })
		}
		if err != nil || !more || len(front) >= count {
			slices.SortFunc(front, InTurn)
			return front, more, err
		}
	}
}

// Alarms reads the guards of the runs that are to be woken soonest.
func (r RunReader) Alarms(ctx context.Context, before engine.Instant, limit int) ([]Guard, error) {
	return collect(ctx, r.q, guardFields,
		`SELECT id, version, `+wakeMicros+` FROM run_guards WHERE wake_at <= from_micros($1) ORDER BY wake_at LIMIT $2`, before, limit)
}

// queuesBetween selects the names of the queues that are not empty, from one name up to another.
// It reads one index entry for each.
func queuesBetween(from, before string) string {
	next := func(condition string) string {
		return `(SELECT name FROM signposts WHERE kind = 'queue' AND ` + condition + ` AND name < '` + before + `'
			ORDER BY name LIMIT 1)`
	}
	return `(WITH RECURSIVE found (queue) AS (` + next(`name >= '`+from+`'`) + `
		UNION ALL SELECT ` + next(`name > queue`) + ` FROM found WHERE queue IS NOT NULL)
		SELECT queue FROM found WHERE queue IS NOT NULL)`
}

// afterNeedQueues sorts after the name of every queue for needs, and afterQueues after that of every queue.
const (
	afterNeedQueues = need.QueuePrefix + afterQueues
	afterQueues     = "~"
)

// Queues lists the queues that are not empty, but for those that wait for needs: they may be very many.
func (r RunReader) Queues(ctx context.Context) ([]string, error) {
	return collect(ctx, r.q, single[string],
		queuesBetween("", need.QueuePrefix)+` UNION ALL `+queuesBetween(afterNeedQueues, afterQueues))
}

// NeedQueues lists the queues that wait for needs.
func (r RunReader) NeedQueues(ctx context.Context) ([]string, error) {
	return collect(ctx, r.q, single[string],
		`SELECT DISTINCT name FROM signposts WHERE kind = 'queue' AND name >= $1 AND name < $2`, need.QueuePrefix, afterNeedQueues)
}

// WaitersIn reads all the requests in some queues, in turn.
func (r RunReader) WaitersIn(ctx context.Context, queues []string) ([]Waiter, error) {
	waiters, err := collect(ctx, r.q, func(w *Waiter) []any { return []any{&w.Run, &w.Request, &w.Priority} },
		`SELECT root_id, id, priority FROM signposted WHERE kind = 'queue' AND name = ANY($1)`, pq.StringArray(queues))
	slices.SortFunc(waiters, InTurn)
	return waiters, err
}

// EndedAmong lists those of some runs that have ended.
func (r RunReader) EndedAmong(ctx context.Context, runs []int64) ([]int64, error) {
	return collect(ctx, r.q, single[int64], `SELECT id FROM runs WHERE id = ANY($1) AND ended_at IS NOT NULL`, pq.Int64Array(runs))
}

// RunsByQueue lists, for each queue whose name has a prefix, the runs that have a request in it.
func (s *Store) RunsByQueue(ctx context.Context, prefix string) (map[string][]int64, error) {
	runs := map[string][]int64{}
	const query = `SELECT name, root_id FROM signposts WHERE kind = 'queue' AND name >= $1 AND name < $1 || '~'`
	err := eachRow(ctx, s.db, query, []any{prefix}, func(rows *sql.Rows) error {
		var queue string
		var run int64
		err := rows.Scan(&queue, &run)
		runs[queue] = append(runs[queue], run)
		return err
	})
	return runs, err
}

// CommitMark returns a text that changes whenever any server commits a change to a run.
func (s *Store) CommitMark(ctx context.Context) (mark string, err error) {
	err = s.db.GetContext(ctx, &mark, `SELECT concat(count(*), ' ', sum(commits)) FROM commit_counts`)
	return mark, err
}
