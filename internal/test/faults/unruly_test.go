//go:build linux

package faults

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func (w *world) ask(query string, args ...any) (answer int64) {
	w.t.Helper()
	db := testbed.Open(w.t, w.DatabaseURL)
	defer db.Close()
	must(w.t, db.QueryRow(query, args...).Scan(&answer))
	return answer
}

// The poisoned run is one of the workload's flows, so the checker sees that its steps, too, ran once and in order.
func TestAPoisonedRunAndAFloodingTaskHarmNoOther(t *testing.T) {
	t.Parallel()
	const logCap, flood = 4 << 20, 200 << 20
	w := newWorld(t, testbed.Layout{Servers: 2, ServerFlags: []string{"--log-cap", "4MiB"}})
	w.expected = []string{"a run is set aside"}
	w.Define(spec.Jobs, object{"name": "flood", "shell": object{"script": fmt.Sprintf("head -c %d /dev/zero; echo end", flood)}})
	poisoned := w.Start(`{"job_set": "chain", "hold": true}`)
	execute(t, w.DatabaseURL, fmt.Sprintf(`ALTER TABLE requests ADD CONSTRAINT poison CHECK (root_id <> %d OR seq < 5)`, poisoned))
	load := w.startWorkload(*seed, smallFlows, smallFlows)
	flooding := w.Start(`{"job": "flood"}`)
	_, err := w.user.Operate(t.Context(), poisoned, wire.Resume, wire.Options{})
	must(t, err)

	testbed.Until(t, "the run is set aside", func() bool { return w.ask(`SELECT count(*) FROM runs_set_aside`) == 1 })
	w.progress(30)
	var end strings.Builder
	_, err = w.user.Log(t.Context(), w.Ended(flooding).ID, wire.LogQuery{Tail: 4}, &end)
	if size := w.ask(`SELECT pg_total_relation_size('log_chunks')`); err != nil || end.String() != "end\n" || size > flood/8 {
		t.Errorf("a log that is capped at %d bytes ends in %q, and has taken %d (%v)", logCap, end.String(), size, err)
	}

	load.stop()
	execute(t, w.DatabaseURL, `ALTER TABLE requests DROP CONSTRAINT poison`)
	_, err = w.user.Operate(t.Context(), poisoned, wire.Resume, wire.Options{})
	must(t, err)
	w.Ended(poisoned)
	e := w.gather(load.acks, nil)
	e.requests = slices.DeleteFunc(e.requests, func(r wire.Request) bool { return r.ID == flooding })
	w.uphold(e)
}

func TestADatabaseThatGoesBackInTimeStartsNoStepAgain(t *testing.T) {
	for name, serversStayUp := range map[string]bool{"seen by the servers": true, "seen only by the agents": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			database := testbed.Postgres(t)
			w := newWorld(t, testbed.Layout{Servers: 2, DatabaseURL: database.URL("postgres")})
			run := w.Start(`{"job_set": "tick", "hold": true}`)
			goBack := testbed.Snapshot(t, database)
			_, err := w.user.Operate(t.Context(), run, wire.Resume, wire.Options{})
			must(t, err)
			w.Ended(run)
			done := w.readLedger()

			var stopped []*testbed.Process
			if !serversStayUp {
				stopped = []*testbed.Process{w.agents[0].Process, w.agents[1].Process, w.Servers[0], w.Servers[1]}
			}
			for _, process := range stopped {
				process.Kill()
			}
			goBack()
			for _, process := range slices.Backward(stopped) {
				process.Start()
			}
			testbed.Until(t, "it is noticed", func() bool { return w.ask(`SELECT count(*) FROM restores`) > 0 })

			// Each server answers from the database as it now is, and starts nothing.
			for i := range w.Servers {
				testbed.Until(t, "the server has read it anew", func() bool {
					root, err := w.Through(i).Request(t.Context(), run)
					return err == nil && root.State == spec.Hold
				})
			}
			_, err = w.user.Operate(t.Context(), run, wire.Resume, wire.Options{})
			must(t, err)
			testbed.Until(t, "its step is frozen", func() bool {
				return slices.ContainsFunc(w.list(wire.RequestFilter{RootID: run}), func(r wire.Request) bool { return r.State == spec.Blocked })
			})
			if restores := w.ask(`SELECT count(*) FROM restores`); restores != 1 || w.readLedger() != done {
				t.Errorf("%d restores are on record, and the ledger is:\n%s", restores, w.readLedger())
			}
		})
	}
}
