package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func TestStepsInABrowser(t *testing.T) {
	atDesk(t,
		story{"each step operation does what it says", stepOperations},
		story{"a silent agent, and then a doubt", silentAgent},
		story{"a hold takes back a terminate", holdAfterTerminate},
		story{"an earlier attempt and its log", attemptsAndLogs},
		story{"a large run has the causes of why", causesOfALargeRun},
	)
}

func stepOperations(d desk) {
	d.admin.Define("jobs/post", `"parameters":[{"name":"batch","default":"5000"}],"shell":{"script":"[ $PARAM_BATCH -le 1000 ]"}`)
	d.admin.Define("job-sets/night", `"mode":"graph","steps":[{"id":"post","job":"post"},{"id":"send","job":"ok","after":["post"]},
		{"id":"rates","job":"fail"},{"id":"revalue","job":"ok","after":["rates"]},{"id":"broken","job":"fail","after":["send"]},
		{"id":"late","job":"ok","not_before":"23:00"},{"id":"sign","job":"sign"}]`)
	run := start(d.admin, `{"job_set":"night","hold":true,"business_date":"2099-01-05"}`)
	toCome := func(path string) {
		d.visit(runPage(run) + "?path=" + path)
		d.sees("#step .badge", "To come")
	}
	d.visit(runPage(run))
	d.click(`.upcoming[data-key=send] a`)
	d.sees("#step h2", "send")
	d.act("#step", wire.Hold, "It goes on hold when its turn comes")
	d.sees(".upcoming[data-key=send]", "Will be held")
	toCome("revalue")
	d.act("#step", wire.Skip, "It ends Skipped when its turn comes")
	toCome("revalue")
	d.act("#step", wire.Unskip, "It runs when its turn comes")
	toCome("rates")
	d.ask("#step", wire.Skip)
	d.sees("#lose-input", "revalue")
	d.confirm()
	d.picture("steps-to-come")
	d.act(".heading", wire.Resume, "It goes on at once")

	failure := reach(d.admin, run, "post", spec.Error)
	d.visit("/")
	d.sees("#failed", "Failing")
	d.ask("#failed", wire.Retry)
	d.paste("values.batch", "500")
	d.picture("retry")
	d.confirm()
	d.sees("#superseded", "post")
	reach(d.admin, run, "send", spec.Hold)
	d.visit(runPage(failure))
	d.sees("#step", "Superseded")
	d.visit(runPage(run) + "?path=late")
	d.act("#step", wire.Release, "not_before, not_after and needs are dropped")
	d.visit(runPage(run) + "?path=send")
	d.act("#step", wire.Resume, "It goes on at once")
	d.act("#causes", wire.Skip, "the flow goes on as after a success")
	d.sees(".tree .idle", "Skipped")
	d.picture("steps-done")
	d.visit(runPage(run) + "?path=sign")
	d.act("#step", wire.Cancel, "The set around it goes on by its own rules")
	testbed.Until(d.t, "the run ends", func() bool { return d.request(run).State.Ended() })
	d.wantSteps(run, map[string]spec.State{
		"post": spec.Succeeded, "send": spec.Succeeded, "rates": spec.Skipped, "revalue": spec.Succeeded,
		"broken": spec.Skipped, "late": spec.Succeeded, "sign": spec.Cancelled,
	})
}

func silentAgent(d desk) {
	ghost := d.admin.Agent("ghost")
	d.admin.Define("applications/far", `"agents":["ghost"]`)
	d.admin.Define("jobs/far", `"application":"far","shell":{"script":"true"}`)
	exchange := func(call wire.Exchange) wire.Orders {
		call.Protocol, call.Process = wire.Protocol, "one"
		body, _ := json.Marshal(call)
		return nodetest.Read[wire.Orders](ghost.Call("POST /v1/agent/exchange", string(body)))
	}
	exchange(wire.Exchange{Check: true})
	run := start(d.admin, `{"job":"far"}`)
	var orders wire.Orders
	testbed.Until(d.t, "the agent has the task", func() bool {
		orders = exchange(wire.Exchange{Free: map[string]int{"default": 1}})
		return len(orders.Start) > 0
	})
	testbed.Until(d.t, "the agent is down", func() bool {
		_, err := d.database.ExecContext(d.t.Context(), `UPDATE agent_processes SET left_at = now() + interval '1 hour' WHERE agent = 'ghost'`)
		must(d.t, err)
		return strings.Contains(d.admin.Call(fmt.Sprintf("GET /v1/requests/%d/why", run), "").Body, "agent_silent")
	})
	d.visit("/agents")
	d.click(".tasks a")
	d.sees("#causes", "the agent ghost has been silent since")
	d.sees("#state", "No contact")

	exchange(wire.Exchange{Results: []wire.Result{{AttemptID: orders.Start[0].AttemptID, State: spec.Aborted, InDoubt: true}}})
	d.sees("#state", "In doubt")
	const again = `document.querySelectorAll('.heading :is([href$="/restart"], [href$="/resubmit"], [href$="/rerun"])').length == %d`
	d.until(again, 0)
	d.act("#causes", wire.ConfirmStopped, "Make sure first that it no longer runs")
	d.until(again, 3)
	if d.request(run).InDoubt {
		d.t.Error("it is still in doubt")
	}

	d.visit("/agents/ghost?state=failed")
	d.sees("#history", "far")
	d.visit(runPage(run))
	d.ask(".heading", "note")
	d.paste("text", "The host is off")
	d.confirm()
	d.sees("#notes", "The host is off")
	d.visit("/")
	d.ask(fmt.Sprintf(`#failed [data-key="%d"]`, run), "acknowledge")
	d.paste("reason", "Done by hand")
	d.confirm()
	d.sees("#notes", "Done by hand")
	d.picture("notes")
	d.visit("/")
	d.lacks("#failed", "far")
	d.admin.Call("GET /v1/requests?job=far&open=true", "").Want(http.StatusOK).Lacks(`"root_id"`)
}

func holdAfterTerminate(d desk) {
	d.admin.Define("jobs/long", `"shell":{"script":"exec sleep 600"}`)
	d.admin.Define("job-sets/long", `"mode":"serial","steps":[{"id":"a","job":"long"},{"id":"b","job":"ok"}]`)
	run := start(d.admin, `{"job_set":"long"}`)
	reach(d.admin, run, "a", spec.Running)
	d.visit(runPage(run))
	d.ask(".heading", wire.Hold)
	operate(d.admin, run, wire.Terminate)
	d.confirm()
	d.sees(".note.bad", "Nothing was done")
	d.sees("#effect", "This takes back the terminate")
	reach(d.admin, run, "", spec.Terminating)
	d.confirm()
	reach(d.admin, run, "", spec.Holding)
	operate(d.admin, run, wire.Cancel)
}

func attemptsAndLogs(d desk) {
	long := strings.Repeat("account ", 9)
	script := fmt.Sprintf(`cd '%s'; printf 'out of \033[31mbalance\033[0m\n%[2]sone\n%[2]stwo\n'; [ -e tried ] && exit 7; touch tried; exit 5`,
		d.t.TempDir(), long)
	d.admin.Define("jobs/twice", fmt.Sprintf(`"retries":1,"retry_delay":"1ms","shell":{"script":%q}`, script))
	run := start(d.admin, `{"job":"twice"}`)
	reach(d.admin, run, "", spec.Error)
	d.visit(runPage(run))
	d.until(`/Exit code\s*7/.test(document.getElementById("step-facts").textContent)`)
	d.click(`[href$="attempt=1"]`)
	d.until(`/Exit code\s*5/.test(document.getElementById("step-facts").textContent)`)
	for _, text := range []string{"out of balance", long + "two"} {
		d.script(`const field = document.querySelector("[name=q]"); field.select();
			document.execCommand("insertText", false, %q); field.form.requestSubmit()`, text)
		d.sees(".matches mark", text)
		d.sees(".matches", "Lines that match: 1.")
	}
}

func causesOfALargeRun(d desk) {
	d.admin.Define("stepsets/each", `"type":"iterative_parallel","iterate_over":"items","steps":[{"id":"print","noop":{}}]`)
	d.admin.Define("jobs/many", `"stepset":"each","parameters":[{"name":"items","type":"list","default_list":["0"`+strings.Repeat(`,"0"`, 1000)+`]}]`)
	var failures []string
	for i := range 7 {
		failures = append(failures, fmt.Sprintf(`{"id":"f%d","job":"fail"}`, i))
	}
	d.admin.Define("job-sets/seven", `"mode":"parallel","steps":[`+strings.Join(failures, ",")+`]`)
	d.admin.Define("job-sets/handled", `"mode":"serial","steps":[{"id":"try","job":"fail","on_error":"mend"},{"id":"mend","job":"ok"}]`)
	d.admin.Define("job-sets/large", `"mode":"serial","steps":[{"id":"handled","job_set":"handled","on_warning":"many","on_error":"many"},`+
		`{"id":"many","job":"many"},{"id":"real","job_set":"seven"}]`)
	run := start(d.admin, `{"job_set":"large"}`)
	reach(d.admin, run, "real", spec.Error)
	reach(d.admin, run, "", spec.Error)
	why := nodetest.Read[wire.Explanation](d.admin.Call(fmt.Sprintf("GET /v1/requests/%d/why", run), ""))
	d.visit(runPage(run))
	for i, cause := range why.Causes[:5] {
		d.sees(fmt.Sprintf("#causes li:nth-child(%d)", i+1), cause.Path)
	}
	d.sees("#causes", fmt.Sprintf("and %d more", len(why.Causes)-5))
	d.sees("#causes", "A restart would run")
}
