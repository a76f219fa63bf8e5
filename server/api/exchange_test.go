package api_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/server/node"
	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A puppet is an agent process whose every call the test makes.
type puppet struct {
	nodetest.Caller
	process string
}

func startWithAgent(t *testing.T, config node.Config) (*nodetest.Server, puppet) {
	t.Helper()
	t.Parallel()
	server := nodetest.Start(t, config)
	agent := puppet{server.Agent("one"), "p1"}
	server.Define("applications/default", `"agents":["one"]`)
	server.Define("jobs/w", `"noop":{}`)
	server.Define("job-sets/line", `"mode":"serial","steps":[{"id":"a","job":"w"},{"id":"b","job":"w"}]`)
	return server, agent
}

func (p puppet) through(server *nodetest.Server) puppet { return puppet{server.As(p.Token), p.process} }

func (p puppet) exchange(e wire.Exchange) wire.Orders {
	p.T.Helper()
	e.Protocol, e.Process = wire.Protocol, p.process
	body, _ := json.Marshal(e)
	return nodetest.Read[wire.Orders](p.Call("POST /v1/agent/exchange", string(body)))
}

// finish reports attempts as succeeded, and claims up to free others.
func (p puppet) finish(free int, done ...wire.Assignment) []wire.Assignment {
	p.T.Helper()
	e := wire.Exchange{Free: map[string]int{"default": free}}
	for _, a := range done {
		e.Results = append(e.Results, wire.Result{AttemptID: a.AttemptID, State: spec.Succeeded})
	}
	return p.exchange(e).Start
}

func submit(caller nodetest.Caller, body string, headers ...string) int64 {
	caller.T.Helper()
	return nodetest.Read[wire.Request](caller.Call("POST /v1/requests", body, headers...)).ID
}

func request(caller nodetest.Caller, id int64) wire.Request {
	caller.T.Helper()
	return nodetest.Read[wire.Request](caller.Call(fmt.Sprint("GET /v1/requests/", id), ""))
}

func TestAResultAndTheNextClaimTravelInOneCall(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	run := submit(server.Caller, `{"job_set":"line"}`)
	second := agent.finish(5, agent.finish(5)...)
	if len(second) != 1 || request(server.Caller, second[0].Request).Path != "b" {
		t.Fatalf("got %+v", second)
	}
	agent.finish(5, second...)
	server.Call(fmt.Sprintf("GET /v1/requests/%d?wait=30s", run), "").Want(http.StatusOK, `"state":"SUCCEEDED"`)
}

func TestTasksAreClaimedByPriorityThenInOrder(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	line := submit(server.Caller, `{"job_set":"line","priority":6}`)
	claimed := agent.finish(1)
	low, high, middle := submit(server.Caller, `{"job":"w"}`), submit(server.Caller, `{"job":"w","priority":9}`), submit(server.Caller, `{"job":"w","priority":6}`)
	var got []int64
	for claimed = agent.finish(1, claimed...); len(claimed) > 0; claimed = agent.finish(1, claimed...) {
		got = append(got, claimed[0].Run)
	}
	if want := []int64{high, middle, line, low}; !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// Each run has an early task and a late one in the queue, behind one signpost.
func TestALongQueueThatIsReadFromTheDatabaseKeepsItsOrder(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	server.Define("jobs/aside", `"noop":{},"pool":"aside"`)
	server.Define("job-sets/fork", `"mode":"graph","steps":[{"id":"early","job":"w"},{"id":"aside","job":"aside"},{"id":"late","job":"w","after":["aside"]}]`)
	const runs = 200
	for range runs {
		submit(server.Caller, `{"job_set":"fork"}`)
	}
	agent.finish(0, agent.exchange(wire.Exchange{Free: map[string]int{"aside": runs}}).Start...)

	agent = agent.through(nodetest.Start(t, server.Config))
	var got []int64
	for claimed := agent.finish(20); len(claimed) > 0; claimed = agent.finish(20) {
		for _, a := range claimed {
			got = append(got, a.Request)
		}
	}
	if len(got) != 2*runs || !slices.IsSorted(got) {
		t.Fatalf("got %v", got)
	}
}

func TestPriorityHoldsWhenTheFrontOfALongQueueIsCancelled(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	server.Define("stepsets/loop", `"type":"iterative_parallel","iterate_over":"job_input_list","steps":[{"id":"a","noop":{}}]`)
	server.Define("jobs/loop", `"stepset":"loop"`)
	submit(server.Caller, `{"job_set":"line","priority":1}`)
	low := agent.finish(1)
	long := submit(server.Caller, `{"job":"loop","input_list":["x"`+strings.Repeat(`,"x"`, 900)+`]}`)
	testbed.Until(t, "all are queued", func() bool { return askDatabase(t, server, `SELECT count(queue) FROM requests`) == "901" })
	want := submit(server.Caller, `{"job":"w"}`)

	other := nodetest.Start(t, server.Config)
	agent = agent.through(other)
	agent.finish(1)
	other.Call(fmt.Sprintf("POST /v1/requests/%d/cancel", long), "").Want(http.StatusOK)
	if got := agent.finish(1, low...); len(got) != 1 || got[0].Run != want {
		t.Fatalf("got %+v, want run %d", got, want)
	}
}

func TestAClaimWhoseReplyWasLostIsGivenAgainToThatProcessAlone(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	run := submit(server.Caller, `{"job":"w"}`)
	lost := agent.finish(1)
	twin, stranger := puppet{agent.Caller, "p2"}, puppet{server.Agent("two"), "p1"}
	for _, other := range []puppet{twin, stranger} {
		other.finish(0, lost...)
		if orders := other.exchange(wire.Exchange{Check: true, Free: map[string]int{"default": 1}}); len(orders.Start) > 0 {
			t.Fatalf("another process got %+v", orders)
		}
	}
	if state := request(server.Caller, run).State; state != spec.Running {
		t.Fatalf("another's report made it %s", state)
	}
	if again := agent.exchange(wire.Exchange{Check: true}).Start; len(again) != 1 || again[0].AttemptID != lost[0].AttemptID {
		t.Fatalf("got %+v, want %+v", again, lost)
	}
	if orders := agent.exchange(wire.Exchange{Check: true, Held: []wire.AttemptID{lost[0].AttemptID}}); len(orders.Start)+len(orders.Stop) > 0 {
		t.Fatalf("a claim that is held got %+v", orders)
	}
}

func TestASilentProcessIsLostAndItsLockPassesOnOnlyAtItsLateReport(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{AgentLostAfter: 600 * time.Millisecond})
	server.Define("jobs/locked", `"noop":{},"retries":3,"locks":[{"type":"global","name":"ledger"}]`)
	holder, waiter := submit(server.Caller, `{"job":"locked"}`), submit(server.Caller, `{"job":"locked"}`)
	held := agent.finish(5)
	server.Call(fmt.Sprintf("GET /v1/requests/%d?wait=60s", holder), "").Want(http.StatusOK, `"state":"ABORTED"`, "may still be running", `"in_doubt":true`)
	server.Call(fmt.Sprintf("POST /v1/requests/%d/restart", holder), "").Want(http.StatusConflict, "confirm-stopped")
	if state := request(server.Caller, waiter).State; state != spec.Blocked {
		t.Fatalf("the next in line for the lock is %s", state)
	}
	if stop := agent.exchange(wire.Exchange{Check: true, Held: []wire.AttemptID{held[0].AttemptID}}).Stop; len(stop) != 1 {
		t.Fatalf("on its return it is told to stop %v", stop)
	}
	agent.finish(0, held...)
	if got := request(server.Caller, holder); got.State != spec.Aborted || got.Attempt != 1 || got.InDoubt {
		t.Fatalf("got %+v", got)
	}
	if state := request(server.Caller, waiter).State; state != spec.Ready {
		t.Fatalf("the next in line for the lock is %s", state)
	}
}

// Retention can delete a run between the reading of its header and of its requests.
func TestAReportOnARunThatIsBeingDeletedChangesNothing(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	submit(server.Caller, `{"job":"w"}`)
	done := agent.finish(1)
	agent.finish(0, done...)
	if _, err := testbed.Open(t, server.Config.DatabaseURL).Exec(`DELETE FROM requests`); err != nil {
		t.Fatal(err)
	}
	next := submit(server.Caller, `{"job":"w"}`)
	if got := agent.finish(1, done...); len(got) != 1 || got[0].Run != next {
		t.Fatalf("got %+v", got)
	}
}

func TestAnAgentOfAnotherProtocolIsToldSo(t *testing.T) {
	_, agent := startWithAgent(t, node.Config{})
	agent.Call("POST /v1/agent/exchange", `{"protocol":0,"process":"p"}`).Want(http.StatusUpgradeRequired, "upgrade the agent")
}

func TestACancelOnOneServerReachesAnAgentOnAnother(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	other := nodetest.Start(t, server.Config)
	nudges := agent.Open("GET /v1/agent/nudges?process=p1", "")
	defer nudges.Body.Close()
	lines := bufio.NewScanner(nudges.Body)
	await := func(nudge string) {
		for lines.Scan() && lines.Text() != nudge {
		}
	}
	await(wire.NudgeCheck)
	run := submit(other.Caller, `{"job":"w"}`)
	await(wire.NudgeWork)
	held := agent.finish(1)
	other.Call(fmt.Sprintf("POST /v1/requests/%d/cancel", run), "").Want(http.StatusOK, "CANCELLING")
	await(wire.NudgeCheck)
	if stop := agent.exchange(wire.Exchange{Check: true, Held: []wire.AttemptID{held[0].AttemptID}}).Stop; len(stop) != 1 {
		t.Fatalf("it is told to stop %v", stop)
	}
}

// Every commit here finds its server's copy of the run stale, be the run small or large.
func TestTwoServersAdvanceOneRunTogether(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	other := nodetest.Start(t, server.Config)
	server.Define("jobs/locked", `"noop":{},"locks":[{"type":"global","name":"two","limit":2}]`)
	server.Define("stepsets/loop", `"type":"iterative_parallel","iterate_over":"job_input_list","max_parallel":40,
		"steps":[{"id":"a","noop":{}},{"id":"b","job":"locked"}]`)
	server.Define("jobs/loop", `"stepset":"loop"`)
	const items = 150
	run := submit(server.Caller, `{"job":"loop","input_list":["x"`+strings.Repeat(`,"x"`, items-1)+`]}`)

	var mu sync.Mutex
	given := map[int64]int{}
	var workers sync.WaitGroup
	for i, through := range []*nodetest.Server{server, other, server, other} {
		worker := puppet{agent.through(through).Caller, fmt.Sprint("p", i)}
		workers.Go(func() {
			var claimed []wire.Assignment
			testbed.Until(t, "the run ends", func() bool {
				for claimed = worker.finish(3); len(claimed) > 0; claimed = worker.finish(3, claimed...) {
					mu.Lock()
					for _, a := range claimed {
						given[a.Request]++
					}
					mu.Unlock()
				}
				return request(through.Caller, run).State.Ended()
			})
		})
	}
	workers.Wait()
	for id, times := range given {
		if times != 1 {
			t.Errorf("request %d was given %d times", id, times)
		}
	}
	if state := request(other.Caller, run).State; state != spec.Succeeded || len(given) != 2*items {
		t.Fatalf("%s, with %d tasks", state, len(given))
	}
}

// In a turn, new requests arise under old parents and new ones alike; the next turn's server must read them in order.
func TestAServerCatchesUpOnALargeRun(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	workers := []puppet{{agent.Caller, "here"}, {agent.through(nodetest.Start(t, server.Config)).Caller, "there"}}
	server.Define("stepsets/loop", `"type":"iterative_parallel","iterate_over":"job_input_list","max_parallel":6,
		"steps":[{"id":"a","noop":{}},{"id":"b","noop":{}}]`)
	server.Define("jobs/loop", `"stepset":"loop"`)
	const items = 150
	run := submit(server.Caller, `{"job":"loop","input_list":["x"`+strings.Repeat(`,"x"`, items-1)+`]}`)

	given, turn := 0, 0
	testbed.Until(t, "the run ends", func() bool {
		turn++
		worker := workers[turn%2]
		claimed := worker.finish(4)
		more := worker.finish(3, claimed...)
		worker.finish(0, more...)
		given += len(claimed) + len(more)
		return t.Failed() || request(server.Caller, run).State.Ended()
	})
	if state := request(server.Caller, run).State; state != spec.Succeeded || given != 2*items {
		t.Fatalf("%s, with %d tasks", state, given)
	}
}
