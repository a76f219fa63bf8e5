package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/server/node"
	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func operate(caller nodetest.Caller, id int64, operation, options string) nodetest.Reply {
	caller.T.Helper()
	return caller.Call(fmt.Sprintf("POST /v1/requests/%d/%s", id, operation), options)
}

// failNext claims one task and reports it as failed.
func (p puppet) failNext(done ...wire.Assignment) {
	p.T.Helper()
	p.fail(p.finish(1, done...)[0])
}

func TestABadSubmissionIsRefusedWithItsPlaceAndStoresNothing(t *testing.T) {
	server, _ := startWithAgent(t, node.Config{})
	server.Define("jobs/p", `"noop":{},"parameters":[{"name":"region","allowed":["east"],"required":true},{"name":"fixed","read_only":true,"default":"x"}]`)
	server.Define("applications/empty", "")
	server.Define("jobs/idle", `"noop":{},"application":"empty"`)
	for body, want := range map[string]string{
		`{}`:                                     "one of job and job_set",
		`{"job":"p"}`:                            "region",
		`{"job":"p","values":{"region":"west"}}`: "values.region",
		`{"job":"p","values":{"region":"east","other":"x"}}`: "values.other",
		`{"job":"p","values":{"region":"east","fixed":"y"}}`: "values.fixed",
		`{"job":"w","targets":["nowhere"]}`:                  "nowhere",
		`{"job":"w","business_date":"31/03/2027"}`:           "business_date",
		`{"job":"w","start_at":"tonight"}`:                   "start_at",
		`{"job":"w","start_at":"9999-12-31T23:59:59-05:00"}`: "the year 10000",
		`{"job":"w","priority":10}`:                          "priority",
		`{"job":"idle"}`:                                     "has no agents",

		`{"job":"w","input_list":[""` + strings.Repeat(`,""`, spec.MaxListItems) + `]}`: "100000",
	} {
		server.Call("POST /v1/requests", body).Want(http.StatusUnprocessableEntity, want)
	}
	server.Call("POST /v1/requests", `{"job":"nothing"}`).Want(http.StatusNotFound)
	server.Call("GET /v1/requests", "").Want(http.StatusOK, `"items":[]`)
}

func TestOneKeyMakesOneRunOnAnyServer(t *testing.T) {
	server, _ := startWithAgent(t, node.Config{})
	servers := []*nodetest.Server{server, nodetest.Start(t, server.Config)}
	ids := make([]int64, 8)
	var calls sync.WaitGroup
	for i := range ids {
		calls.Go(func() { ids[i] = submit(servers[i%2].Caller, `{"job":"w"}`, "Idempotency-Key", "tonight") })
	}
	calls.Wait()
	if len(slices.Compact(slices.Clone(ids))) != 1 {
		t.Fatalf("one key made %v", ids)
	}
	server.Call("POST /v1/requests", `{"job_set":"line"}`, "Idempotency-Key", "tonight").Want(http.StatusConflict, "another body")
	if submit(server.User("ops", "execute on jobs/*"), `{"job":"w"}`, "Idempotency-Key", "tonight") == ids[0] {
		t.Fatal("another user's key found the run")
	}
}

func TestAnOperationInTheWrongStateIsAConflictThatNamesIt(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	run := submit(server.Caller, `{"job":"w"}`)
	for _, operation := range []string{"resume", "restart", "resubmit", "rerun", "approve"} {
		operate(server.Caller, run, operation, "").Want(http.StatusConflict, "READY")
	}
	operate(server.Caller, run, "hold", `{"from":"a"}`).Want(http.StatusUnprocessableEntity, "option of restart")
	agent.finish(0, agent.finish(1)...)
	for _, operation := range []string{"hold", "resume", "terminate", "cancel", "restart"} {
		operate(server.Caller, run, operation, "").Want(http.StatusConflict, "SUCCEEDED")
	}
}

func TestOnlyOneOfManyRestartsWins(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	run := submit(server.Caller, `{"job_set":"line","business_date":"2027-03-31"}`)
	agent.failNext(agent.finish(1)...)
	server.Call(fmt.Sprintf("GET /v1/requests/%d/why", run), "").Want(http.StatusOK, `"path":"b"`, `"run":["b"]`, `"kept":["a"]`)
	statuses := make([]int, 6)
	var calls sync.WaitGroup
	for i := range statuses {
		calls.Go(func() { statuses[i] = operate(server.Caller, run, "restart", "").Status })
	}
	calls.Wait()
	if slices.Sort(statuses); statuses[0] != http.StatusOK || statuses[1] != http.StatusConflict || statuses[5] != http.StatusConflict {
		t.Fatalf("got %v", statuses)
	}
	if restart := request(server.Caller, request(server.Caller, run).RestartedBy); restart.RestartOf != run || restart.BusinessDate != "2027-03-31" {
		t.Fatalf("got %+v", restart)
	}
}

func TestARunKeepsItsDefinitionsAndARestartMustChoose(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	program := func(name string) { server.Define("jobs/w", `"command":{"program":"`+name+`"}`) }
	wantProgram := func(want string) wire.Assignment {
		t.Helper()
		claimed := agent.finish(1)
		if len(claimed) != 1 || claimed[0].Task.Command.Program != want {
			t.Fatalf("got %+v, want %s", claimed, want)
		}
		agent.exchange(wire.Exchange{Results: []wire.Result{{AttemptID: claimed[0].AttemptID, State: spec.Error}}})
		return claimed[0]
	}
	program("broken")
	run := submit(server.Caller, `{"job_set":"line"}`)
	program("fixed")
	server.Stop()
	server = nodetest.Start(t, server.Config)
	agent = agent.through(server)
	agent.exchange(wire.Exchange{Check: true})
	wantProgram("broken")

	operate(server.Caller, run, "restart", "").Want(http.StatusConflict, "jobs/w was at version 2, and is at 3 (command)")
	operate(server.Caller, run, "restart", `{"definitions":"pinned"}`).Want(http.StatusOK)
	operate(server.Caller, wantProgram("broken").Run, "restart", `{"definitions":"current"}`).Want(http.StatusOK)
	wantProgram("fixed")
	operate(server.Caller, run, "rerun", "").Want(http.StatusOK)
	wantProgram("fixed")

	operate(server.Caller, run, "resubmit", "").Want(http.StatusOK)
	server.Call("DELETE /v1/job-sets/line", "").Want(http.StatusNoContent)
	server.Call("DELETE /v1/jobs/w", "").Want(http.StatusNoContent)
	wantProgram("broken")
	operate(server.Caller, run, "rerun", "").Want(http.StatusNotFound)
}

func TestARunOutlastsItsDeletedDefinitions(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	run := submit(server.Caller, `{"job_set":"line","hold":true}`)
	server.Call("DELETE /v1/job-sets/line", "").Want(http.StatusNoContent)
	server.Call("DELETE /v1/jobs/w", "").Want(http.StatusNoContent)
	server.Stop()
	server = nodetest.Start(t, server.Config)
	agent = agent.through(server)
	operate(server.Caller, run, "resume", "").Want(http.StatusOK)
	for claimed := agent.finish(1); len(claimed) > 0; {
		claimed = agent.finish(1, claimed...)
	}
	endOf(server.Caller, run, spec.Succeeded)
}

func TestWaitersFinishByThePinnedLockAndAreToldWhoHoldsIt(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	const lock = `"noop":{},"locks":[{"type":"global","name":"ledger"}]`
	server.Define("jobs/secret", lock)
	server.Define("jobs/open", lock)
	user := server.User("ops", "execute on jobs/open")
	holder, waiter := submit(server.Caller, `{"job":"secret"}`), submit(user, `{"job":"open"}`)
	server.Define("jobs/open", `"noop":{}`)

	if got, want := request(server.Caller, waiter).Reason, fmt.Sprintf(`waiting for the lock "ledger"; in the way: run %d (secret)`, holder); got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
	user.Call(fmt.Sprint("GET /v1/requests/", waiter), "").Want(http.StatusOK, "BLOCKED", "in the way: another run")
	user.Call("GET /v1/locks", "").Want(http.StatusOK, "ledger").Lacks("secret")
	if next := agent.finish(5, agent.finish(5)...); len(next) != 1 || next[0].Run != waiter {
		t.Fatalf("the call that freed the lock got %+v", next)
	}
}

func TestAWaitEndsWithARunOfTheSameBusinessDate(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	server.Define("jobs/after", `"wait":{"job":"w"}`)
	march, april := submit(server.Caller, `{"job":"after","business_date":"2027-03-31"}`), submit(server.Caller, `{"job":"after","business_date":"2027-04-01"}`)
	submit(server.Caller, `{"job":"w","business_date":"2027-03-31"}`)
	agent.finish(0, agent.finish(1)...)
	server.Call(fmt.Sprintf("GET /v1/requests/%d?wait=60s", march), "").Want(http.StatusOK, `"state":"SUCCEEDED"`)
	server.Call(fmt.Sprint("GET /v1/requests/", april), "").Want(http.StatusOK, "BLOCKED", "a run of the job w for 2027-04-01")
}

func TestADeadlineRingsOnAServerThatNeverSawTheRun(t *testing.T) {
	server, _ := startWithAgent(t, node.Config{})
	server.Define("jobs/soon", `"noop":{},"expires_after":"1s"`)
	run := submit(server.Caller, `{"job":"soon"}`)
	server.Stop()
	nodetest.Start(t, server.Config).Call(fmt.Sprintf("GET /v1/requests/%d?wait=60s", run), "").Want(http.StatusOK, `"state":"EXPIRED"`)
}

func TestWhySaysWhichSlotATaskLacks(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	server.Define("jobs/slow", `"noop":{},"pool":"long"`)
	why := fmt.Sprintf("GET /v1/requests/%d/why", submit(server.Caller, `{"job":"slow"}`))
	server.Call(why, "").Want(http.StatusOK, "no agent process of the application default is up")
	agent.exchange(wire.Exchange{Check: true, Free: map[string]int{"default": 1}})
	server.Call(why, "").Want(http.StatusOK, "--slots long=N")
}

func TestListsFilterPageAndHideWhatMayNotBeRead(t *testing.T) {
	server, _ := startWithAgent(t, node.Config{})
	server.Define("jobs/books", `"noop":{},"category":"finance/close"`)
	server.Define("jobs/near", `"noop":{},"category":"finance-2"`)
	var books []int64
	for range 3 {
		books = slices.Insert(books, 0, submit(server.Caller, `{"job":"books","business_date":"2027-03-31"}`))
		submit(server.Caller, `{"job":"near"}`)
	}
	line := submit(server.Caller, `{"job_set":"line","hold":true}`)
	finance, sets := server.User("finance", "read on category/finance"), server.User("sets", "read on job-sets/* jobs/books")
	want := func(caller nodetest.Caller, query string, want ...int64) {
		t.Helper()
		var got []int64
		for cursor := ""; ; {
			page := nodetest.Read[wire.Page[wire.Request]](caller.Call("GET /v1/requests?limit=2&"+query+"&cursor="+cursor, ""))
			for _, item := range page.Items {
				got = append(got, item.ID)
			}
			if cursor = page.NextCursor; cursor == "" {
				break
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
	for _, query := range []string{"job=books", "category=finance", "business_date=2027-03-31", "category=finance&state=READY,ERROR&application=default"} {
		want(server.Caller, query, books...)
	}
	want(server.Caller, "state=HOLD", line)
	want(server.Caller, "category=none")
	want(server.Caller, "until=2020-01-01T00:00:00Z")
	want(finance, "", books...)
	want(finance, "job=near")
	want(sets, "", append([]int64{line}, books...)...)
	finance.Call(fmt.Sprint("GET /v1/requests?root_id=", line), "").Want(http.StatusNotFound)

	server.Define("jobs/books", `"noop":{},"category":"audit"`)
	want(finance, "")
	server.Call("DELETE /v1/jobs/books", "").Want(http.StatusNoContent)
	server.Define("jobs/books", `"noop":{},"category":"finance/new"`)
	want(finance, "")
	want(server.Caller, "category=audit", books...)
}

func TestAnOperationThatComesAgainChangesNothing(t *testing.T) {
	server, _ := startWithAgent(t, node.Config{})
	other := nodetest.Start(t, server.Config)
	id := submit(server.Caller, `{"job":"w"}`)
	for i, call := range []struct{ operation, state string }{
		{"hold", "HOLD"}, {"resume", "READY"}, {"resume", "READY"}, {"hold", "READY"}, {"cancel", "CANCELLED"}, {"cancel", "CANCELLED"},
	} {
		[]*nodetest.Server{server, other}[i%2].Call(fmt.Sprintf("POST /v1/requests/%d/%s", id, call.operation), "{}", "Idempotency-Key", "once").
			Want(http.StatusOK, `"state":"`+call.state+`"`)
	}
}

func TestAStepCannotStoreALiteralForASecret(t *testing.T) {
	server, _ := startWithAgent(t, node.Config{})
	server.Define("jobs/login", `"noop":{},"parameters":[{"name":"password","secret":true}]`)
	const step = `"steps":[{"id":"a","job":"login","values":{"password":%q}}]`
	for ref, attributes := range map[string]string{"job-sets/s": `"mode":"serial",`, "stepsets/s": `"type":"serial",`} {
		server.Put(ref, attributes+fmt.Sprintf(step, "hunter2")).Want(http.StatusUnprocessableEntity, "steps[0].values.password").Lacks("hunter2")
		server.Define(ref, attributes+fmt.Sprintf(step, "%outer%"))
	}
}
