package nodetest

import (
	"fmt"
	"net/http"
	"sync"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Fill makes an estate for benchmarks to read. It has size jobs (job0, job1 and so on) in ten categories, with a
// trigger and a cancelled run each; and a tenth as many agents, tokens, versions of job0, firings of the trigger
// hook, and runs in line for one lock. No agent is up.
func (s *Server) Fill(size int) {
	s.T.Helper()
	for i := range size / 10 {
		s.Agent(fmt.Sprint("agent", i))
		s.Define("jobs/job0", fmt.Sprintf(`"description":"Edit %d","noop":{}`, i))
	}
	s.Define("applications/default", `"agents":["agent0"]`)
	s.Define("calendars/tokyo", `"holidays":"JP"`)
	s.Define("jobs/locked", `"noop":{},"locks":[{"type":"global","name":"ledger"}]`)
	s.Define("triggers/hook", `"job":"locked","webhook":{},"overlap":"allow"`)

	const callers = 10
	var filling sync.WaitGroup
	for team := range callers {
		filling.Go(func() {
			for i := team; i < size; i += callers {
				category := fmt.Sprintf(`"category":"books/team%d",`, team)
				s.Define(fmt.Sprint("jobs/job", i), category+`"noop":{}`)
				s.Define(fmt.Sprint("triggers/job", i),
					category+fmt.Sprintf(`"job":"job%d","cron":"%d 3 29 2 *","time_zone":"Asia/Tokyo"`, i, i%60))
				run := Read[wire.Request](s.Call("POST /v1/requests", fmt.Sprintf(`{"job":"job%d"}`, i)))
				s.Call(fmt.Sprintf("POST /v1/requests/%d/cancel", run.ID), "").Want(http.StatusOK)
				if team == 0 {
					s.Call("POST /v1/triggers/hook/fire", "").Want(http.StatusOK)
				}
			}
		})
	}
	filling.Wait()
	s.Vacuum()
}

// Vacuum does now what autovacuum will have done on a server that is in use.
func (s *Server) Vacuum() {
	s.T.Helper()
	if _, err := testbed.Open(s.T, s.Config.DatabaseURL).ExecContext(s.T.Context(), "VACUUM ANALYZE"); err != nil {
		s.T.Fatal(err)
	}
}
