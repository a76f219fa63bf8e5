package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/server/node"
	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func becomes(t *testing.T, caller nodetest.Caller, id int64, state spec.State) (found wire.Request) {
	t.Helper()
	testbed.Until(t, fmt.Sprintf("request %d is %s", id, state), func() bool {
		found = request(caller, id)
		return found.State == state
	})
	return found
}

// next claims one task, waiting until there is one.
func (p puppet) next(done ...wire.Assignment) wire.Assignment {
	p.T.Helper()
	claimed := p.finish(1, done...)
	testbed.Until(p.T, "there is a task", func() bool {
		if len(claimed) == 0 {
			claimed = p.finish(1)
		}
		return len(claimed) > 0
	})
	return claimed[0]
}

func (p puppet) fail(a wire.Assignment) {
	p.T.Helper()
	p.exchange(wire.Exchange{Results: []wire.Result{{AttemptID: a.AttemptID, State: spec.Error}}})
}

// lookedAtNeeds returns once the server has looked at every need that waited before the call.
func lookedAtNeeds(t *testing.T, server *nodetest.Server) {
	t.Helper()
	server.Define("jobs/marker", `"noop":{}`)
	server.Define("jobs/follower", `"wait":{"job":"marker","states":["CANCELLED"]}`)
	operate(server.Caller, submit(server.Caller, `{"job":"marker","hold":true}`), "cancel", "").Want(http.StatusOK)
	for range 2 { // the first may share its look with the others
		becomes(t, server.Caller, submit(server.Caller, `{"job":"follower"}`), spec.Succeeded)
	}
}

func TestANeedFollowsTheLatestExecutionAcrossServersAndTeams(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	other := nodetest.Start(t, server.Config)
	server.Define("jobs/accrue", `"category":"deposits","noop":{}`)
	server.Define("job-sets/secret", `"category":"elsewhere","mode":"serial","steps":[{"id":"accrue","job":"accrue"}]`)
	grants := []string{"write,execute on category/ledger", "use on applications/*"}
	const post = `"category":"ledger","noop":{},"needs":[{"job":"accrue"}]`
	server.User("stranger", grants...).Put("jobs/post", post).Want(http.StatusForbidden, "needs[0].job")
	ledger := server.User("ledger", append(grants, "read on category/deposits")...)
	ledger.Define("jobs/post", post)

	submit(server.Caller, `{"job":"accrue"}`)
	agent.finish(0, agent.next())
	rerun := submit(server.Caller, `{"job":"accrue"}`)
	agent.fail(agent.next())
	waiter := submit(other.As(ledger.Token), `{"job":"post"}`)
	lookedAtNeeds(t, other)
	ledger.Call(fmt.Sprintf("GET /v1/requests/%d/why", waiter), "").Want(http.StatusOK,
		`"state":"BLOCKED"`, "a run of the job accrue", fmt.Sprintf("in run %d (accrue), is ERROR", rerun))

	hidden := submit(server.Caller, `{"job_set":"secret"}`)
	accrual := agent.next()
	agent.finish(0, accrual)
	got := becomes(t, server.Caller, waiter, spec.Ready).Needs
	if len(got) != 1 || got[0].RunID != hidden || got[0].RequestID != accrual.Request {
		t.Errorf("it was met by %+v", got)
	}
	hides := func(reply nodetest.Reply) {
		t.Helper()
		reply.Want(http.StatusOK, `"met":true`).Lacks("run_id", "request_id")
	}
	address := fmt.Sprint("GET /v1/requests/", waiter)
	hides(ledger.Call(address, ""))
	hides(operate(ledger, waiter, "hold", ""))
	operate(server.Caller, waiter, "resume", "").Want(http.StatusOK, "run_id")
	agent.finish(0, agent.next())
	for _, query := range []string{"?wait=1m", "", "/why"} {
		hides(ledger.Call(address+query, ""))
	}
}

func TestARunThatSucceededShowsItsRestartToItsSubmitter(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	run := submit(server.Caller, `{"job_set":"line"}`)
	agent.finish(0, agent.next(agent.next()))
	again := restart(server.Caller, run, `{"only":["b"]}`)
	for _, query := range []string{"", "?wait=1s", "/why"} {
		server.Call(fmt.Sprint("GET /v1/requests/", run, query), "").Want(http.StatusOK, fmt.Sprint(`"restarted_by":`, again))
	}
}

func TestANeedForAStepOrAJobInAnUnfinishedRun(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	server.Define("jobs/rare", `"noop":{}`)
	server.Define("job-sets/month-end", `"mode":"serial","steps":[{"id":"x","job":"rare"}]`)
	server.Define("jobs/pause", `"noop":{}`)
	server.Define("job-sets/up", `"mode":"serial","steps":[{"id":"a","job":"w"},{"id":"m","job_set":"month-end","run_on":[{"days":[-1]}]},
		{"id":"pause","job":"pause"},{"id":"b","job":"w"},{"id":"last","job":"pause"}]`)
	waiters := map[string]int64{}
	for name, need := range map[string]string{
		"step": `"job_set":"up","step":"a"`, "below-skipped": `"job_set":"up","step":"m/x"`, "job-below-skipped": `"job":"rare"`,
		"twice": `"job":"w"`, "whole": `"job_set":"up"`, "next-day": `"job_set":"up","step":"a","business_date_offset":-1`,
	} {
		server.Define("jobs/"+name, `"wait":{`+need+`}`)
		date := "2027-03-30"
		if name == "next-day" {
			date = "2027-03-31"
		}
		waiters[name] = submit(server.Caller, fmt.Sprintf(`{"job":%q,"business_date":%q}`, name, date))
	}
	expect := func(met string) {
		t.Helper()
		for name := range strings.FieldsSeq(met) {
			becomes(t, server.Caller, waiters[name], spec.Succeeded)
			delete(waiters, name)
		}
		lookedAtNeeds(t, server)
		for name, id := range waiters {
			if got := request(server.Caller, id); got.State != spec.Blocked {
				t.Fatalf("%s is %s", name, got.State)
			}
		}
	}
	submit(server.Caller, `{"job_set":"up","business_date":"2027-03-30"}`)
	paused := agent.next(agent.next())
	expect("step below-skipped job-below-skipped next-day")
	last := agent.next(agent.next(paused))
	expect("twice")
	agent.finish(0, last)
	expect("whole")
}

func TestWhatOnlyTheServerCanSeeIsRefusedAtApply(t *testing.T) {
	server, _ := startWithAgent(t, node.Config{})
	server.Put("jobs/post", `"noop":{},"needs":[{"job_set":"line","step":"c"}]`).Want(422, "needs[0].step", "has no step c")
	server.Define("jobs/post", `"noop":{},"needs":[{"job_set":"line","step":"b"}]`)
	server.Put("job-sets/line", `"mode":"serial","steps":[{"id":"a","job":"w","needs":[{"job":"post"}]},{"id":"b","job":"w"}]`).
		Want(422, "steps[0].needs[0]", "cycle of needs")

	server.Define("calendars/tokyo", ``)
	server.Define("jobs/early", `"noop":{},"not_before":"01:30"`)
	server.Define("job-sets/night", `"calendar":"tokyo","mode":"serial","steps":[{"id":"a","job":"early"}]`)
	server.Put("calendars/tokyo", `"day_starts_at":"06:00"`).Want(422, "jobs/early, at not_before", "write 25:30")
	server.Define("jobs/early", `"noop":{},"not_before":"25:30"`)
	server.Define("calendars/tokyo", `"day_starts_at":"06:00"`)
	server.Put("jobs/early", `"noop":{},"deadline":"05:00"`).Want(422, `"location":"deadline"`, "write 29:00")
}

func TestOnlyOneOfManyExecutionsForADateStarts(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	servers := []*nodetest.Server{server, nodetest.Start(t, server.Config)}
	server.Define("jobs/pay", `"category":"pay","noop":{},"once_per_business_date":true`)
	var submitting sync.WaitGroup
	for i := range 8 {
		submitting.Go(func() { servers[i%2].Call("POST /v1/requests", `{"job":"pay"}`) })
	}
	submitting.Wait()
	first := agent.next()
	if more := agent.finish(8, first); len(more) > 0 {
		t.Fatalf("%d more started", len(more))
	}
	server.Call("POST /v1/requests", `{"job":"pay"}`).Want(http.StatusConflict, "once_per_business_date")
	operate(server.Caller, first.Run, "rerun", "").Want(http.StatusConflict)
	operate(server.Caller, first.Run, "rerun", `{"force":true}`).Want(http.StatusOK, `"state":"READY"`)

	clerk := server.User("clerk", "execute on *", "write,operate on category/own", "use on applications/*")
	clerk.Define("job-sets/around", `"category":"own","mode":"serial","steps":[{"id":"a","job":"pay"}]`)
	clerk.Call("POST /v1/requests", `{"job":"pay","force":true}`).Want(http.StatusForbidden)
	clerk.Call("POST /v1/requests", `{"job_set":"around","force":true}`).Want(http.StatusForbidden, "jobs/pay")
	clerk.Call("POST /v1/requests", `{"job_set":"around"}`).Want(http.StatusOK, `"state":"ERROR"`, "step a ended ABORTED")
}

func TestALockPoolNeedsUseAndItsNewCapacityHoldsAtOnce(t *testing.T) {
	server, _ := startWithAgent(t, node.Config{})
	early := server.User("early", "write,execute on jobs/*", "use on applications/*")
	const locking = `"noop":{},"locks":[{"type":"global","name":"db"%s}]`
	early.Define("jobs/squatter", fmt.Sprintf(locking, ""))
	server.Define("lock-pools/db", `"capacity":3`)
	early.Put("jobs/heavy", fmt.Sprintf(locking, `,"units":2`)).Want(http.StatusForbidden, "locks[0].name", "lock-pools/db")
	early.Call("POST /v1/requests", `{"job":"squatter"}`).Want(http.StatusOK, `"state":"ABORTED"`, "lock pool")
	server.Put("jobs/heavy", fmt.Sprintf(locking, `,"units":4`)).Want(422, "locks[0].units")
	server.Define("jobs/heavy", fmt.Sprintf(locking, `,"units":2`))

	submit(server.Caller, `{"job":"heavy"}`)
	second, third := submit(server.Caller, `{"job":"heavy"}`), submit(server.Caller, `{"job":"heavy"}`)
	becomes(t, server.Caller, second, spec.Blocked)
	server.Define("lock-pools/db", `"capacity":4`)
	becomes(t, server.Caller, second, spec.Ready)
	server.Define("lock-pools/db", `"capacity":1`)
	if got := becomes(t, server.Caller, third, spec.Aborted); !strings.Contains(got.Reason, "only 1") {
		t.Errorf("its reason is %q", got.Reason)
	}
}

func TestARunPinsItsCalendarAndARestartMayReleaseIt(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	server.Define("calendars/c", ``)
	server.Define("job-sets/close", `"calendar":"c","mode":"serial","not_after":"23:00",
		"steps":[{"id":"a","job":"w"},{"id":"b","job":"w","run_on":[{"business_days":[-1]}]}]`)
	expired := submit(server.Caller, `{"job_set":"close","business_date":"2020-03-31"}`)
	becomes(t, server.Caller, expired, spec.Expired)
	server.Define("calendars/c", `"closed_dates":["03-31"]`)
	operate(server.Caller, expired, "restart", `{"release":[""]}`).Want(http.StatusConflict, "calendars/c was at version 1")
	operate(server.Caller, expired, "restart", `{"release":[""],"definitions":"pinned"}`).Want(http.StatusOK, `"state":"RUNNING"`)
	if got := request(server.Caller, agent.next(agent.next()).Request); got.Path != "b" {
		t.Errorf("%s runs", got.Path)
	}
}
