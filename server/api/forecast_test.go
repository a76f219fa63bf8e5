package api_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/server/node"
	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func startForecastSite(t *testing.T) (*nodetest.Server, nodetest.Caller) {
	s := nodetest.Start(t, node.Config{})
	agent := s.Agent("a")
	s.Put("applications/default", `"agents":["a"]`)
	s.Define("jobs/work", `"noop":{},"expected_duration":"1h"`)
	s.Define("jobs/locked", `"noop":{},"locks":[{"type":"global","name":"l"}]`)
	return s, agent
}

// The test is the agent. It ends each task at its forecast time on a clock of its own, and the real scheduler must then
// give out just the tasks that were forecast to start.
func TestTheSchedulerDoesWhatWasForecast(t *testing.T) {
	s, agent := startForecastSite(t)
	const slots = 2
	exchange := func(call wire.Exchange) (given []wire.Assignment) {
		call.Protocol, call.Process, call.Root = wire.Protocol, "p", "/"
		body, _ := json.Marshal(call)
		return nodetest.Read[wire.Orders](agent.Call("POST /v1/agent/exchange", string(body))).Start
	}
	for seed := range uint64(8) {
		random, date := rand.New(rand.NewPCG(seed, 0)), fmt.Sprintf("2020-03-1%d", seed)
		var freeze wire.Freeze
		if seed%2 == 1 {
			until := time.Now().Add(time.Duration(3000+random.IntN(9000)) * time.Second).Format(time.RFC3339)
			// Not the job with the lock: of several that ask for it at the instant of a thaw, any may be first.
			request := fmt.Sprintf(`{"on":["jobs/work"],"until":%q}`, until)
			freeze = nodetest.Read[wire.Freeze](s.Call("POST /v1/freezes", request))
		}
		for flow := range 3 {
			var steps []string
			for i := range 4 {
				step := fmt.Sprintf(`"id":"s%d","job":%q,"expected_duration":"%ds","priority":%d`,
					i, []string{"work", "locked"}[random.IntN(2)], 1000+random.IntN(9000), random.IntN(3))
				if i > 0 && random.IntN(3) > 0 {
					step += fmt.Sprintf(`,"after":["s%d"]`, random.IntN(i))
				}
				if flow > 0 && random.IntN(3) == 0 {
					step += fmt.Sprintf(`,"needs":[{"job_set":"f%d-%d","step":"s%d"}]`, seed, flow-1, i)
				}
				steps = append(steps, "{"+step+"}")
			}
			name := fmt.Sprintf("f%d-%d", seed, flow)
			s.Define("job-sets/"+name, `"mode":"graph","steps":[`+strings.Join(steps, ",")+"]")
			s.Call("POST /v1/requests", fmt.Sprintf(`{"job_set":%q,"business_date":%q}`, name, date))
		}
		read := func() map[string]wire.DayStep {
			steps := map[string]wire.DayStep{}
			for _, run := range nodetest.Read[wire.Day](s.Call("GET /v1/days/"+date, "")).Runs {
				for _, step := range run.Steps[1:] {
					steps[run.Name(step.Path)] = step
				}
			}
			return steps
		}
		var expected map[string]wire.DayStep
		var instants []time.Time
		testbed.Until(t, "the forecast knew the slots", func() bool {
			exchange(wire.Exchange{Check: true, Slots: map[string]int{spec.DefaultPool: slots}})
			expected, instants = read(), nil
			most := 0
			for _, step := range expected {
				together := 0
				for _, other := range expected {
					if !other.ExpectedStart.After(step.ExpectedStart) && other.ExpectedEnd.After(step.ExpectedStart) {
						together++
					}
				}
				most, instants = max(most, together), append(instants, step.ExpectedStart, step.ExpectedEnd)
			}
			return len(expected) == 12 && most <= slots
		})
		slices.SortFunc(instants, time.Time.Compare)
		running := map[string]wire.AttemptID{}
		for _, now := range slices.Compact(instants) {
			if freeze.ID != 0 && !now.Before(freeze.Until) {
				s.Call(fmt.Sprint("DELETE /v1/freezes/", freeze.ID), "").Want(http.StatusNoContent)
				freeze.ID = 0
			}
			var starting []string
			for name, step := range expected {
				if step.ExpectedEnd.Equal(now) {
					exchange(wire.Exchange{Results: []wire.Result{{AttemptID: running[name], State: spec.Succeeded}}})
					delete(running, name)
				} else if step.ExpectedStart.Equal(now) {
					starting = append(starting, name)
				}
			}
			var current map[string]wire.DayStep
			testbed.Until(t, fmt.Sprint(starting, " were ready, with seed ", seed), func() bool {
				current = read()
				for _, step := range current {
					if isYetToNotice(s, step, current, freeze.ID != 0) {
						return false
					}
				}
				return !slices.ContainsFunc(starting, func(name string) bool { return current[name].State != spec.Ready })
			})
			given := exchange(wire.Exchange{Free: map[string]int{spec.DefaultPool: slots - len(running)}})
			for _, name := range starting {
				i := slices.IndexFunc(given, func(a wire.Assignment) bool { return a.Request == current[name].RequestID })
				if i < 0 || len(given) != len(starting) {
					t.Fatalf("with seed %d, %v were to start, and the scheduler gave out %v", seed, starting, given)
				}
				running[name] = given[i].AttemptID
			}
		}
	}
}

// isYetToNotice reports whether a step still waits for a need that is met, or for a freeze that has ended.
// That takes the scheduler a moment, in which the test's clock must stand still.
func isYetToNotice(s *nodetest.Server, step wire.DayStep, all map[string]wire.DayStep, frozen bool) bool {
	if step.State != spec.Blocked {
		return false
	}
	request := nodetest.Read[wire.Request](s.Call(fmt.Sprint("GET /v1/requests/", step.RequestID), ""))
	if len(request.Needs) > 0 && !request.Needs[0].Met {
		return all[step.Needs[0]].State == spec.Succeeded
	}
	return !frozen && strings.Contains(request.Reason, "frozen")
}

func TestADeadlineIsToldOfAndOthersRunsAreNotShown(t *testing.T) {
	s, _ := startForecastSite(t)
	nodetest.Start(t, s.Config) // which must not tell of it again
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	s.Define("notifications/n", `"webhook":{"url_wo":"`+receiver.URL+`"}`)
	s.Define("job-sets/deposits", `"mode":"serial","steps":[{"id":"accrue","job":"work","expected_duration":"100h"}]`)
	s.Define("job-sets/ledger", `"mode":"serial","steps":[{"id":"open","job":"work","deadline":"00:00"},
		{"id":"post","job":"work","deadline":"47:59","needs":[{"job_set":"deposits"}]}]`)
	s.Call("POST /v1/requests", `{"job_set":"deposits"}`)
	date := nodetest.Read[wire.Request](s.Call("POST /v1/requests", `{"job_set":"ledger"}`)).BusinessDate
	var deliveries []wire.Delivery
	testbed.Until(t, "both events came", func() bool {
		deliveries = nodetest.Read[wire.Page[wire.Delivery]](s.Call("GET /v1/notifications/n/deliveries", "")).Items
		return len(deliveries) >= 2
	})
	if len(deliveries) != 2 || deliveries[0].Event == deliveries[1].Event {
		t.Errorf("got %+v", deliveries)
	}
	s.Call("GET /v1/days/"+date, "").Want(http.StatusOK, "the longest is deposits/accrue")
	clerk := s.User("clerk", "read on job-sets/ledger")
	clerk.Call("GET /v1/days/"+date, "").Want(http.StatusOK, "it waits for another run").Lacks("accrue")
	clerk.Call("GET /v1/report?to="+date, "").Want(http.StatusOK, `"deadlines_missed":1`).Lacks("accrue")
	s.Call("GET /v1/days/31-03-2027", "").Want(http.StatusUnprocessableEntity, "is not a date")
}
