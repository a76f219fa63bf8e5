package nodetest

import (
	"fmt"
	"net/http"
	"sync"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// Fill makes an estate for benchmarks to read. It has size jobs (job0, job1 and so on) in ten categories, with a
// trigger and a cancelled run each; and a tenth as many agents, tokens, versions of job0, firings of the trigger
// hook, and runs in line for one lock. No agent is up.
func (c Caller) Fill(size int) {
	c.T.Helper()
	for i := range size / 10 {
		c.Agent(fmt.Sprint("agent", i))
		c.Define("jobs/job0", fmt.Sprintf(`"description":"Edit %d","noop":{}`, i))
	}
	c.Define("applications/default", `"agents":["agent0"]`)
	c.Define("calendars/tokyo", `"holidays":"JP"`)
	c.Define("jobs/locked", `"noop":{},"locks":[{"type":"global","name":"ledger"}]`)
	c.Define("triggers/hook", `"job":"locked","webhook":{},"overlap":"allow"`)

	const callers = 10
	var filling sync.WaitGroup
	for team := range callers {
		filling.Go(func() {
			for i := team; i < size; i += callers {
				category := fmt.Sprintf(`"category":"books/team%d",`, team)
				c.Define(fmt.Sprint("jobs/job", i), category+`"noop":{}`)
				c.Define(fmt.Sprint("triggers/job", i), category+fmt.Sprintf(`"job":"job%d","cron":"%d 3 29 2 *","time_zone":"Asia/Tokyo"`, i, i%60))
				run := Read[wire.Request](c.Call("POST /v1/requests", fmt.Sprintf(`{"job":"job%d"}`, i)))
				c.Call(fmt.Sprintf("POST /v1/requests/%d/cancel", run.ID), "").Want(http.StatusOK)
				if team == 0 {
					c.Call("POST /v1/triggers/hook/fire", "").Want(http.StatusOK)
				}
			}
		})
	}
	filling.Wait()
}
