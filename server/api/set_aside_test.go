package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/server/node"
	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A poison is SQL that damages the run RUN, and other SQL that cures it.
type poison struct{ give, cure, says string }

var poisons = map[string]poison{
	"a step's record": {
		`UPDATE requests SET data = '?' || data WHERE root_id = RUN AND path = 'a'`,
		`UPDATE requests SET data = substr(data, 2) WHERE root_id = RUN AND path = 'a'`, "cannot be read",
	},
	"the root's record": {
		`UPDATE requests SET data = '?' || data WHERE id = RUN`,
		`UPDATE requests SET data = substr(data, 2) WHERE id = RUN`, "cannot be read",
	},
	"the header": {
		`UPDATE runs SET header = '?' || header WHERE id = RUN`,
		`UPDATE runs SET header = substr(header, 2) WHERE id = RUN`, "cannot be read",
	},
	"a step that its set lacks": {
		`UPDATE requests SET data = replace(data, '"v":2', '"v":2,"slot":99') WHERE root_id = RUN AND path = 'a'`,
		`UPDATE requests SET data = replace(data, ',"slot":99', '') WHERE root_id = RUN`, "engine has failed",
	},
	"a row that cannot be stored": {
		`ALTER TABLE requests ADD CONSTRAINT poison CHECK (root_id <> RUN OR path <> 'b')`,
		`ALTER TABLE requests DROP CONSTRAINT poison`, "refuses its changes",
	},
}

func (p poison) of(run int64, statement string) string {
	return strings.ReplaceAll(statement, "RUN", fmt.Sprint(run))
}

func TestAPoisonedRunIsSetAsideAlone(t *testing.T) {
	for name, p := range poisons {
		for _, operation := range []wire.Operation{wire.Cancel, wire.Resume} {
			t.Run(name+"/"+string(operation), func(t *testing.T) { trySettingAside(t, p, operation) })
		}
	}
}

func trySettingAside(t *testing.T, p poison, operation wire.Operation) {
	first, agent := startWithAgent(t, node.Config{})
	first.Define("job-sets/locked", `"mode":"serial","locks":[{"type":"global","name":"x"}],
		"steps":[{"id":"a","job":"w"},{"id":"b","job":"w"}]`)
	user := first.User("user", "read,execute on *")
	bad, good := submit(user, `{"job_set":"locked"}`), submit(user, `{"job":"w"}`)
	claimed := agent.finish(2)
	first.Stop()
	runSQL(t, first, p.of(bad, p.give))
	server := nodetest.Start(t, first.Config)
	agent, user = agent.through(server), server.As(user.Token)

	agent.finish(0, claimed...)
	if got := request(user, good); got.State != spec.Succeeded {
		t.Fatalf("the other run is %s", got.State)
	}
	user.Call("GET /v1/requests?state=HOLD", "").Want(http.StatusOK, "set aside", p.says)
	user.Call(fmt.Sprint("GET /v1/requests?root_id=", bad), "").Want(http.StatusOK, `"path":"a"`)
	server.Call("GET /metrics", "").Want(http.StatusOK, "tejun_runs_set_aside 1")
	server.Call("GET /readyz", "").Want(http.StatusOK)
	call := func(operation wire.Operation) string { return fmt.Sprintf("POST /v1/requests/%d/%s", bad, operation) }
	user.Call(call(wire.Cancel), "").Want(http.StatusForbidden, "operate")
	server.Call(call(wire.Hold), "").Want(http.StatusConflict, "set aside")
	server.Call(call(wire.Resume), "").Want(http.StatusConflict, "fails again")

	if operation == wire.Cancel {
		server.Call(call(wire.Cancel), "").Want(http.StatusOK, `"state":"ABORTED"`, p.says, "admin")
		server.Call(fmt.Sprint("GET /v1/requests?root_id=", bad), "").Want(http.StatusOK, "reported SUCCEEDED").Lacks("RUNNING")
	} else {
		runSQL(t, server, p.of(bad, p.cure))
		server.Call(call(wire.Resume), "").Want(http.StatusOK, `"state":"RUNNING"`)
		next := agent.exchange(wire.Exchange{Check: true, Free: map[string]int{"default": 5}}).Start
		if len(next) != 1 || request(user, next[0].Request).Path != "b" {
			t.Fatalf("after a step that was reported, the agent is given %+v", next)
		}
		agent.finish(0, next...)
		server.Call("GET /v1/requests?job_set=locked&state=SUCCEEDED", "").Want(http.StatusOK, `"locked"`)
	}
	if left := askDatabase(t, server, `SELECT kind FROM signposts UNION SELECT cause FROM runs_set_aside`); left != "" {
		t.Errorf("left behind: %s", left)
	}
	submit(user, `{"job_set":"locked"}`)
	if len(agent.finish(1)) != 1 {
		t.Error("its lock is not free")
	}
}

func TestCancellingARunThatIsSetAsideLeavesItsTaskInDoubt(t *testing.T) {
	for name, p := range poisons {
		if p.says == "refuses its changes" {
			continue // it is set aside only when its task has reported
		}
		t.Run(name+"/reported", func(t *testing.T) { tryCancelWhileRunning(t, p, true) })
		t.Run(name+"/confirmed", func(t *testing.T) { tryCancelWhileRunning(t, p, false) })
	}
}

func tryCancelWhileRunning(t *testing.T, p poison, agentReports bool) {
	first, agent := startWithAgent(t, node.Config{})
	first.Define("job-sets/locked", `"mode":"serial","locks":[{"type":"global","name":"x"}],"steps":[{"id":"a","job":"w"}]`)
	bad := submit(first.Caller, `{"job_set":"locked"}`)
	running := agent.next()
	first.Stop()
	runSQL(t, first, p.of(bad, p.give))
	second := nodetest.Start(t, first.Config)
	second.Call(fmt.Sprintf("POST /v1/requests/%d/cancel", bad), "").Want(http.StatusOK, `"state":"ABORTED"`)
	waiter := submit(second.Caller, `{"job_set":"locked"}`)
	becomes(t, second.Caller, waiter, spec.Blocked)
	second.Stop()

	server := nodetest.Start(t, first.Config) // it has only what is stored to go by
	agent = agent.through(server)
	becomes(t, server.Caller, submit(server.Caller, `{"job_set":"locked"}`), spec.Blocked)
	orders := agent.exchange(wire.Exchange{Check: true, Held: []wire.AttemptID{running.AttemptID}, Free: map[string]int{"default": 5}})
	if step := request(server.Caller, running.Request); !step.InDoubt || len(orders.Start) > 0 || len(orders.Stop) != 1 {
		t.Fatalf("while its task runs, the step is %+v, and the agent is told %+v", step, orders)
	}
	if agentReports {
		agent.finish(0, running)
	} else {
		confirm := fmt.Sprintf("POST /v1/requests/%d/confirm-stopped", bad)
		server.Call(confirm, `{"path":"nowhere"}`).Want(http.StatusNotFound)
		server.Call(confirm, `{"path":"a"}`).Want(http.StatusOK)
	}
	if next := agent.next(); next.Run != waiter || request(server.Caller, running.Request).InDoubt {
		t.Fatalf("once its task has stopped, the agent is given %+v", next)
	}
	left := fmt.Sprintf(`SELECT kind FROM signposts WHERE root_id = %d UNION SELECT cause FROM runs_set_aside`, bad)
	if left := askDatabase(t, server, left); left != "" {
		t.Errorf("left behind: %s", left)
	}
}

func TestARunThatIsSetAsideStopsNoTimerQueueOrLock(t *testing.T) {
	first, agent := startWithAgent(t, node.Config{})
	first.Define("jobs/locked", `"noop":{},"locks":[{"type":"global","name":"x"}]`)
	first.Define("jobs/soon", `"noop":{},"pool":"none","expires_after":"1h"`)
	first.Define("job-sets/both", `"mode":"parallel","steps":[{"id":"a","job":"locked"},{"id":"b","job":"w"},{"id":"c","job":"soon"}]`)
	first.Define("notifications/n", `"webhook":{"url_wo":"http://127.0.0.1:1/"}`)
	submit(first.Caller, `{"job":"locked"}`)
	holder := agent.finish(1)
	bad, waiter := submit(first.Caller, `{"job_set":"both"}`), submit(first.Caller, `{"job":"locked"}`)
	first.Stop()
	p := poisons["the root's record"]
	runSQL(t, first, p.of(bad, p.give+`; UPDATE run_guards SET wake_at = now() WHERE id = RUN`))

	server := nodetest.Start(t, first.Config)
	agent = agent.through(server)
	server.Define("jobs/soon", `"noop":{},"pool":"none","expires_after":"1s"`)
	server.Call(fmt.Sprintf("GET /v1/requests/%d?wait=60s", submit(server.Caller, `{"job":"soon"}`)), "").Want(http.StatusOK, "EXPIRED")
	testbed.Until(t, "it is told", func() bool {
		return strings.Contains(server.Call("GET /v1/notifications/n/deliveries", "").Body, "set_aside")
	})
	next := agent.finish(5, holder...)
	if len(next) != 1 || next[0].Run != waiter {
		t.Fatalf("the agent is given %+v", next)
	}

	runSQL(t, server, p.of(bad, p.cure))
	server.Call(fmt.Sprintf("POST /v1/requests/%d/resume", bad), "").Want(http.StatusOK)
	next = agent.finish(5, next...)
	testbed.Until(t, "its task and its wait for the lock go on", func() bool {
		next = append(next, agent.finish(5)...)
		return len(next) == 2
	})
}

func TestALockStaysHeldWhileItsHolderCannotBeRead(t *testing.T) {
	for _, operation := range []wire.Operation{wire.Cancel, wire.Resume} {
		t.Run(string(operation), func(t *testing.T) { tryUnreadableHolder(t, operation) })
	}
}

func tryUnreadableHolder(t *testing.T, operation wire.Operation) {
	first, agent := startWithAgent(t, node.Config{})
	first.Define("jobs/locked", `"noop":{},"locks":[{"type":"global","name":"x"}]`)
	bad := submit(first.Caller, `{"job":"locked"}`)
	running := agent.finish(1)
	first.Stop()
	p := poisons["the root's record"]
	runSQL(t, first, p.of(bad, p.give))
	server := nodetest.Start(t, first.Config)
	agent = agent.through(server)

	waiter := submit(server.Caller, `{"job":"locked"}`)
	if got := request(server.Caller, waiter); got.State != spec.Blocked || !strings.Contains(got.Reason, fmt.Sprint("run ", bad)) {
		t.Fatalf("beside a holder that still runs, it is %s: %s", got.State, got.Reason)
	}
	server.Call("GET /v1/locks", "").Want(http.StatusOK)
	if next := agent.finish(5, running...); len(next) > 0 {
		t.Fatalf("while the holder is set aside, the agent is given %+v", next)
	}
	if operation == wire.Resume {
		runSQL(t, server, p.of(bad, p.cure))
	}
	server.Call(fmt.Sprintf("POST /v1/requests/%d/%s", bad, operation), "").Want(http.StatusOK)
	if next := agent.finish(5); len(next) != 1 || next[0].Run != waiter {
		t.Fatalf("after %s, the agent is given %+v", operation, next)
	}
}

func TestADateWhoseRecordCannotBeReadIsNotTakenAsNeverRun(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	server.Define("jobs/pay", `"noop":{},"once_per_business_date":true`)
	const pay = `{"job":"pay","business_date":"2027-03-31"}`
	first := submit(server.Caller, pay)
	agent.finish(1, agent.next())
	p := poisons["the root's record"]
	runSQL(t, server, p.of(first, p.give))

	second := submit(server.Caller, pay)
	if started := agent.finish(1); len(started) > 0 {
		t.Fatal("the job runs a second time")
	}
	becomes(t, server.Caller, second, spec.Blocked)
}
