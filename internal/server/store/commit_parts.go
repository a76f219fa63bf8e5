package store

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/store/record"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A commitPart is one write of a commit's statement. Its SQL reads, as the table u at %s, the
// columns that its rows name. A part with no rows is left out, and costs nothing.
type commitPart struct {
	sql  string
	rows func(*Commit) table
}

// commitParts are all the writes that a commit can make. They see the database as it was before
// the statement, and no two may change the same row. The guards must stay the first.
var commitParts = [...]commitPart{
	updateGuards, insertGuards, insertRuns, updateRuns, insertRequests, updateRequests,
	insertSignposts, deleteSignposts, insertStepRows, insertRunChanges, insertLogs, insertEvents, insertRunAudit,
	checkFreezes, countCommit, insertLateLogs, insertLists, insertKeptResults,
}

var updateGuards = commitPart{
	`UPDATE run_guards g SET version = g.version + u.changed::int, wake_at = from_micros(u.wake)
	FROM %s WHERE g.id = u.id AND g.version = u.version RETURNING 1`,
	func(c *Commit) table {
		return tableOf(c.Guards, func(g Guard, r *row) {
			r.int("id", g.ID).int("version", g.Version).bool("changed", g.Changed).int("wake", int64(g.WakeAt))
		})
	},
}

var insertGuards = commitPart{
	`INSERT INTO run_guards (id, version, wake_at) SELECT id, 1, from_micros(wake) FROM %s`,
	func(c *Commit) table {
		return tableOf(c.NewRuns, func(n NewRun, r *row) { r.int("id", n.ID()).int("wake", int64(n.WakeAt())) })
	},
}

var insertRuns = commitPart{
	`INSERT INTO runs (id, created_at, ended_at, scheduled_time, restart_of, business_date, gated, late, failing, state,
		definition, category, application, submitted_by, trigger, idempotency_key, fingerprint, header, inputs)
	SELECT id, from_micros(created), from_micros(ended), from_micros(scheduled), nullif(restart_of, 0), business_date::date,
		gated, late, failing, state, definition, category, application, submitted_by, trigger, key, fingerprint, header, inputs
	FROM %s`,
	func(c *Commit) table {
		return tableOf(c.NewRuns, func(n NewRun, r *row) {
			h, root := n.Header, n.Root()
			r.int("id", root.ID).int("created", int64(root.Created)).int("ended", int64(root.Ended))
			r.int("scheduled", int64(h.ScheduledTime)).int("restart_of", h.RestartOf()).text("business_date", h.BusinessDate)
			r.bool("gated", n.Gated()).bool("late", root.Late()).bool("failing", root.CountsAsFailed())
			r.text("state", string(root.State))
			r.text("definition", h.Runnable.Ref().String()).text("category", n.Category).text("application", root.Application)
			r.text("submitted_by", h.User).optional("trigger", h.Trigger)
			r.optional("key", n.Key).optional("fingerprint", n.Fingerprint)
			r.json("header", record.Header(h)).json("inputs", record.Inputs(&h.Inputs))
		})
	},
}

// A run with a step in doubt has no ended_at, so that its trigger and retention take it as unfinished.
var updateRuns = commitPart{
	`UPDATE runs r SET state = u.state, gated = u.gated, late = u.late, failing = u.failing, ended_at = from_micros(u.ended),
		acknowledged = CASE WHEN r.failing = u.failing THEN r.acknowledged END
	FROM %s WHERE r.id = u.id AND
		(r.state, r.gated, r.late, r.failing, r.ended_at IS NULL) <> (u.state, u.gated, u.late, u.failing, u.ended = 0)`,
	func(c *Commit) table {
		return tableOf(c.ChangedRoots, func(run *engine.Run, r *row) {
			root := run.Root()
			r.int("id", root.ID).text("state", string(root.State)).bool("gated", run.Gated()).int("ended", int64(run.SettledAt()))
			r.bool("late", root.Late()).bool("failing", root.CountsAsFailed())
		})
	},
}

var insertRequests = commitPart{
	`INSERT INTO requests (id, root_id, parent_id, seq, attempt, priority, locking, state, queue, process, path, superseded, data)
	SELECT id, root_id, parent_id, seq, attempt, priority, locking, state, queue, process, path, superseded, data FROM %s`,
	func(c *Commit) table {
		return tableOf(c.Inserts, func(n RunRow, r *row) {
			r.int("root_id", n.Run).int("parent_id", n.Parent).text("path", n.Path)
			r.int("seq", int64(n.Seq)).int("priority", int64(n.Priority)).request(n)
		})
	},
}

var updateRequests = commitPart{
	`UPDATE requests r SET attempt = u.attempt, locking = u.locking, state = u.state, queue = u.queue, process = u.process,
		superseded = u.superseded, data = u.data FROM %s WHERE r.id = u.id`,
	func(c *Commit) table { return tableOf(c.Updates, func(n RunRow, r *row) { r.request(n) }) },
}

// request adds a request's id, and the columns that can change.
func (r *row) request(n RunRow) *row {
	r.int("id", n.ID).int("attempt", int64(n.Attempt)).bool("locking", n.Claim() != nil).text("state", string(n.State))
	r.bool("superseded", n.Superseded())
	return r.optional("queue", n.Queue).optional("process", n.Process).json("data", record.Request(n.Record))
}

var insertSignposts = commitPart{
	`INSERT INTO signposts SELECT root_id, first_id, from_seq, to_seq, priority, kind, name FROM %s`,
	func(c *Commit) table {
		return tableOf(c.AddedSignposts, func(s engine.Signpost, r *row) {
			r.signpostKey(s).int("root_id", s.Run).int("from_seq", int64(s.From)).int("to_seq", int64(s.To))
		})
	},
}

// The table is often analysed while empty, and a join that was planned then would read all of it.
var deleteSignposts = commitPart{
	`DELETE FROM signposts WHERE ctid = ANY(ARRAY(SELECT (SELECT ctid FROM signposts s
		WHERE (s.kind, s.name, s.priority, s.first_id) = (u.kind, u.name, u.priority, u.first_id)) FROM %s))`,
	func(c *Commit) table {
		return tableOf(c.RemovedSignposts, func(s engine.Signpost, r *row) { r.signpostKey(s) })
	},
}

func (r *row) signpostKey(s engine.Signpost) *row {
	return r.text("kind", s.Kind).text("name", s.Name).int("priority", int64(s.Priority)).int("first_id", s.First)
}

var insertRunChanges = commitPart{
	`INSERT INTO run_changes (root_id, version, seqs) SELECT root_id, version, seqs::int8[] FROM %s`,
	func(c *Commit) table {
		return tableOf(c.Changes, func(change RunChange, r *row) {
			r.int("root_id", change.Run).int("version", change.Version).text("seqs", arrayOf(change.Seqs))
		})
	},
}

// arrayOf writes numbers as a PostgreSQL array.
func arrayOf(numbers []int64) string {
	texts := make([]string, len(numbers))
	for i, number := range numbers {
		texts[i] = strconv.FormatInt(number, 10)
	}
	return "{" + strings.Join(texts, ",") + "}"
}

var insertLogs = commitPart{
	`INSERT INTO log_chunks SELECT request_id, attempt, start, decode(data, 'hex') FROM %s ON CONFLICT DO NOTHING`,
	func(c *Commit) table {
		return tableOf(c.Logs, func(result *wire.Result, r *row) {
			r.int("request_id", result.Request).int("attempt", int64(result.Attempt))
			r.int("start", result.LogOffset).text("data", hex.EncodeToString(result.Log))
		})
	},
}

var insertEvents = commitPart{
	`INSERT INTO events (type, object, run_id, request_id, path, reason, failed) SELECT * FROM %s`,
	func(c *Commit) table {
		return tableOf(c.Events, func(e RunEvent, r *row) {
			r.text("type", e.Type).text("object", e.Run.Header.Runnable.Ref().String())
			r.int("run_id", e.Run.ID()).int("request_id", e.Request)
			r.text("path", e.Path).text("reason", e.Reason.Error()).bool("failed", e.Failed)
		})
	},
}

var insertRunAudit = commitPart{
	`INSERT INTO audit (actor, action, object, detail, denied, run_id, earlier_run_id)
	SELECT actor, action, object, detail, denied, run, nullif(earlier, 0) FROM %s`,
	func(c *Commit) table {
		return tableOf(c.Audit, func(a RunAudit, r *row) {
			r.text("actor", a.Actor).text("action", a.Action).text("object", a.Object)
			r.text("detail", a.Detail).bool("denied", a.Denied).int("run", a.Run).int("earlier", a.EarlierRun)
		})
	},
}
