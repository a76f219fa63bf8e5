package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/server/node"
	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// startNight has a run whose branch books/a, books/b has failed at a, while its branch slow waits.
func startNight(t *testing.T, config node.Config) (*nodetest.Server, puppet, int64) {
	t.Helper()
	server, agent := startWithAgent(t, config)
	server.Define("jobs/slow", `"noop":{},"pool":"aside"`)
	server.Define("job-sets/night", `"mode":"parallel","steps":[{"id":"books","job_set":"line"},{"id":"slow","job":"slow"}]`)
	run := submit(server.Caller, `{"job_set":"night","business_date":"2027-03-31"}`)
	agent.failNext()
	return server, agent, run
}

func listed(caller nodetest.Caller, query string) (ids []int64) {
	for _, r := range nodetest.Read[wire.Page[wire.Request]](caller.Call("GET /v1/requests?"+query, "")).Items {
		ids = append(ids, r.ID)
	}
	return ids
}

func TestTwoOperatorsWhoRetryAStepAtOnceHaveOneEffect(t *testing.T) {
	server, agent, run := startNight(t, node.Config{})
	var calls sync.WaitGroup
	var applied atomic.Int32
	for range 4 {
		calls.Go(func() {
			if reply := operate(server.Caller, run, "retry", `{"path":"books/a"}`); reply.Status == http.StatusOK {
				applied.Add(1)
			} else {
				reply.Want(http.StatusConflict, "is READY", "hold, skip, release or cancel it")
			}
		})
	}
	calls.Wait()
	if claimed := agent.finish(5); applied.Load() != 1 || len(claimed) != 1 {
		t.Fatalf("%d retries were applied, and made %d tasks", applied.Load(), len(claimed))
	}
	server.Call(fmt.Sprint("GET /v1/requests?root_id=", run), "").Want(http.StatusOK, `"superseded":true`)
	below := func(path string) nodetest.Reply {
		return server.Call(fmt.Sprintf("GET /v1/requests?root_id=%d&path=%s", run, path), "")
	}
	below("books").Want(http.StatusOK, `"path":"books"`, `"path":"books/a"`).Lacks(`"path":""`)
	below("books/a").Want(http.StatusOK, `"superseded":true`).Lacks(`"path":"books"`)
	below("book").Want(http.StatusOK).Lacks(`"path"`)
	server.Call("GET /v1/requests?path=books", "").Want(http.StatusUnprocessableEntity, "needs root_id")
	server.Call(fmt.Sprintf("GET /v1/requests/%d/outline", run), "").Want(http.StatusOK, `"upcoming":[{"path":"books/b"`).Lacks("ERROR")
}

func TestTheOutlineOfAStepHasItsOwnBranchAlone(t *testing.T) {
	server, _, run := startNight(t, node.Config{})
	at := func(path string) nodetest.Reply {
		return server.Call(fmt.Sprintf("GET /v1/requests/%d/outline?path=%s", run, path), "")
	}
	at("books/a").Want(http.StatusOK, `"path":"books/a"`, "ERROR").Lacks(`"path":"books"`, "upcoming")
	server.Call(fmt.Sprintf("POST /v1/requests/%d/retry", run), `{"path":"books/a"}`).Want(http.StatusOK)
	at("books").Want(http.StatusOK, `"path":"books/a"`, `"upcoming":[{"path":"books/b"`).Lacks(`"path":""`, "ERROR")
	at("books/a").Want(http.StatusOK, "READY").Lacks("upcoming", "ERROR")
	at("books/b").Want(http.StatusOK, `"requests":[]`, `"upcoming":[{"path":"books/b"`)
	at("book").Want(http.StatusNotFound, "has no step")
}

func TestARepeatedRetryChangesNothingEvenAfterANewFailure(t *testing.T) {
	server, agent, run := startNight(t, node.Config{})
	call := fmt.Sprintf("POST /v1/requests/%d/retry", run)
	server.Call(call, `{"path":"books/a"}`, "Idempotency-Key", "once").Want(http.StatusOK, `"state":"READY"`)
	agent.failNext()
	server.Call(call, `{"path":"books/a"}`, "Idempotency-Key", "once").Want(http.StatusOK, `"state":"ERROR"`)
	operate(server.Caller, run, "retry", `{"path":"book/a"}`).Want(http.StatusNotFound, `the nearest is \"books/a\"`)
}

func TestWhatMakesWorkRunNeedsExecuteToo(t *testing.T) {
	server, _, run := startNight(t, node.Config{})
	operator := server.User("operator", "operate on *")
	operate(operator, run, "hold", `{"path":"books/b"}`).Want(http.StatusOK, `"state":"WAIT"`, "held by operator")
	for _, operation := range []string{"retry", "skip", "release"} {
		operate(operator, run, operation, `{"path":"books/a"}`).Want(http.StatusForbidden, "execute")
	}
}

func TestARetryRepeatsTheChecksOfASubmissionForItsCaller(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	server.Define("jobs/pay", `"noop":{},"required_privileges":[{"privilege":"pay"}]`)
	server.Define("jobs/slow", `"noop":{},"pool":"aside"`)
	server.Define("job-sets/night", `"mode":"parallel","steps":[{"id":"pay","job":"pay"},{"id":"slow","job":"slow"}]`)
	payer, other := server.User("payer", "execute,operate,pay on *"), server.User("other", "execute,operate on *")
	run := submit(payer, `{"job_set":"night"}`)
	agent.failNext()
	operate(other, run, "retry", `{"path":"pay"}`).Want(http.StatusForbidden, `\"pay\"`)
	operate(payer, run, "retry", `{"path":"pay"}`).Want(http.StatusOK)
}

func TestWhoeverChangesAStepsValuesCannotApproveThem(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	alice, bob := server.User("alice", "execute,operate on *"), server.User("bob", "read on *")
	server.Define("roles/cfo", `"users":["alice","bob"]`)
	server.Define("jobs/ok", `"approval":{"role":"cfo"}`)
	server.Define("jobs/pay", `"noop":{},"parameters":[{"name":"amount","default":"1"},{"name":"pin","secret":true}]`)
	server.Define("jobs/slow", `"noop":{},"pool":"aside"`)
	server.Define("job-sets/night", `"mode":"graph","steps":[{"id":"ok","job":"ok"},{"id":"pay","job":"pay","after":["ok"]},{"id":"slow","job":"slow"}]`)
	run := submit(server.Caller, `{"job_set":"night"}`)
	operate(alice, run, "approve", `{"path":"ok"}`).Want(http.StatusOK)
	agent.failNext()

	operate(alice, run, "retry", `{"path":"pay","values":{"amount":"900","pin":"s3cr3t"}}`).Want(http.StatusOK, "BLOCKED").Lacks("s3cr3t")
	if stored := askDatabase(t, server, `SELECT count(*)::text FROM requests WHERE data LIKE '%s3cr3t%'`); stored != "0" {
		t.Errorf("%s requests hold the secret in the clear", stored)
	}
	if early := agent.finish(5); len(early) > 0 {
		t.Fatalf("it runs before it is approved anew: %+v", early)
	}
	operate(alice, run, "approve", `{"path":"ok"}`).Want(http.StatusForbidden)
	operate(bob, run, "approve", `{"path":"ok"}`).Want(http.StatusOK)
	server.Call(fmt.Sprint("GET /v1/requests/", agent.next().Request), "").Want(http.StatusOK, `"amount":"900"`)
	server.Call(fmt.Sprint("GET /v1/requests/", run), "").Want(http.StatusOK, `"caused_by":["alice"]`)
}

func TestASubmitterCannotApproveAColleaguesResubmit(t *testing.T) {
	server, _ := startWithAgent(t, node.Config{})
	alice, bob := server.User("alice", "execute on *"), server.User("bob", "execute on *")
	server.Define("roles/cfo", `"users":["alice","bob"]`)
	server.Define("jobs/ok", `"approval":{"role":"cfo"}`)
	rejected := submit(alice, `{"job":"ok"}`)
	operate(bob, rejected, "reject", "").Want(http.StatusOK)
	for _, operation := range []string{"resubmit", "rerun"} {
		again := nodetest.Read[wire.Request](operate(bob, rejected, operation, "").Want(http.StatusOK, `"caused_by":["alice"]`))
		operate(alice, again.ID, "approve", "").Want(http.StatusForbidden)
	}
}

func TestAFailingRunNeedsSomeoneUntilItIsAcknowledged(t *testing.T) {
	server, agent, run := startNight(t, node.Config{})
	submit(server.Caller, `{"job":"slow"}`)
	want := func(query string, ids ...int64) {
		t.Helper()
		if got := listed(server.Caller, query); !slices.Equal(got, ids) {
			t.Fatalf("%s lists %v, not %v", query, got, ids)
		}
	}
	want("state=failed&open=true", run)
	want("state=ERROR")
	operate(server.Caller, run, "acknowledge", `{"reason":"known"}`).Want(http.StatusOK, `"acknowledged":{"text":"known","by":"admin"`)
	operate(server.Caller, run, "acknowledge", `{"reason":"again"}`).Want(http.StatusOK, `"text":"known"`)
	want("state=failed&open=true")
	want("state=failed", run)

	operate(server.Caller, run, "retry", `{"path":"books/a"}`).Want(http.StatusOK)
	want("state=failed")
	operate(server.Caller, run, "acknowledge", "").Want(http.StatusConflict, "no failure")
	agent.failNext()
	want("state=failed&open=true", run)
	operate(server.Caller, run, "notes", `{"text":" "}`).Want(http.StatusUnprocessableEntity)
}

func TestASkipSaysHowManyRunsItReleases(t *testing.T) {
	server, _, run := startNight(t, node.Config{})
	server.Define("jobs/waiter", `"noop":{},"needs":[{"job_set":"night","step":"books/a"}]`)
	waiter := submit(server.Caller, `{"job":"waiter","business_date":"2027-03-31"}`)
	submit(server.Caller, `{"job":"waiter","business_date":"2027-04-01"}`)
	operate(server.Caller, run, "skip", `{"path":"books/a"}`).Want(http.StatusOK, `"effect":{"lose_input":["books/b"],"releases":1}`)
	becomes(t, server.Caller, waiter, spec.Ready)
}

func TestARestartFromAPreviewIsRefusedOnceTheDefinitionsHaveChanged(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	run := submit(server.Caller, `{"job_set":"line"}`)
	agent.failNext()
	preview := nodetest.Read[wire.Preview](operate(server.Caller, run, "restart-preview", `{"definitions":"current"}`))
	options := fmt.Sprintf(`{"definitions":"current","revision":%d}`, preview.Revision)
	server.Define("jobs/unrelated", noop)
	server.Define("jobs/w", `"noop":{},"retries":1`)
	operate(server.Caller, run, "restart", options).Want(http.StatusConflict, "since the preview", "jobs/w")
}

func TestARunInDoubtIsUnfinishedForItsTriggerUntilItsAgentIsConfirmed(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	server.Define("triggers/hook", `"job":"w","webhook":{},"overlap":"queue"`)
	fire := func() int64 { return nodetest.Read[wire.Firing](server.Call("POST /v1/triggers/hook/fire", "")).RunID }
	first := fire()
	agent.exchange(wire.Exchange{Results: []wire.Result{{AttemptID: agent.next().AttemptID, State: spec.Aborted, InDoubt: true}}})
	second := fire()
	if doubted, queued := request(server.Caller, first), request(server.Caller, second); !doubted.InDoubt || queued.State != spec.Waiting {
		t.Fatalf("the first is %+v, and the second %s", doubted, queued.State)
	}
	server.Call("POST /v1/agents/one/confirm-stopped", `{"reason":"the pod is gone"}`).Want(http.StatusOK, "confirmed stopped by admin")
	becomes(t, server.Caller, second, spec.Ready)
}

func TestARunInDoubtIsNotRunAgainInAnyWay(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	other := submit(server.Caller, `{"job":"w"}`)
	agent.failNext()
	run := submit(server.Caller, `{"job":"w"}`)
	agent.exchange(wire.Exchange{Results: []wire.Result{{AttemptID: agent.next().AttemptID, State: spec.Aborted, InDoubt: true}}})
	for _, operation := range []string{"restart", "resubmit", "rerun"} {
		operate(server.Caller, run, operation, "").Want(http.StatusConflict, "is in doubt", "then "+operation)
	}
	operate(server.Caller, other, "rerun", "").Want(http.StatusOK)
	operate(server.Caller, run, "confirm-stopped", "").Want(http.StatusOK)
	operate(server.Caller, run, "rerun", "").Want(http.StatusOK)
}
