package api

import (
	"net/http"
	"strconv"
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register((*Server).requestRoutes) }

const (
	idempotencyKey = "Idempotency-Key"
	longestWait    = 10 * time.Minute
)

var keyHeader = map[string]string{idempotencyKey: "A call that repeats a key gets the run of the first, or with another body a 409."}

var operationSummaries = map[wire.Operation]string{
	wire.Hold:           "Let running tasks finish, and start no other below a request",
	wire.Resume:         "Take back a hold or a terminate",
	wire.Terminate:      "Let running tasks finish, then end a run",
	wire.Cancel:         "Kill what runs below a request, and end it",
	wire.Approve:        "Approve an approval task",
	wire.Reject:         "Reject an approval task",
	wire.Skip:           "Have a step end SKIPPED, or go on past its failure",
	wire.Unskip:         "Take back the skip of a step whose turn has not come",
	wire.Retry:          "Run a failed step again, while the rest of its run goes on",
	wire.Release:        "Free a step from its not_before, not_after and needs",
	wire.ConfirmStopped: "Say that what is in doubt at or below a request has stopped",
	wire.Restart:        "Start a run that goes on from where one failed",
	wire.Resubmit:       "Start a run of everything, with the same definitions and values",
	wire.Rerun:          "Start a run of today's definitions, with the submitted values",
}

type waitQuery struct {
	Wait spec.Duration `json:"wait,omitempty" doc:"Answer as soon as it has ended, or else after this long; at most 10m."`
}

func (s *Server) requestRoutes() {
	add(s, route{Method: http.MethodPost, Path: "/v1/requests", Summary: "Submit a job or a job set", Headers: keyHeader},
		func(c *call, submission wire.Submission) (wire.Request, error) {
			return s.services.Runs.Submit(c.ctx, c.caller, submission, c.GetHeader(idempotencyKey))
		})

	add(s, route{Method: http.MethodGet, Path: "/v1/requests", Summary: "List runs, newest first, or the requests of one"},
		func(c *call, filter wire.RequestFilter) (wire.Page[wire.Request], error) {
			return s.services.Runs.List(c.ctx, c.caller, filter)
		})

	add(s, route{Method: http.MethodGet, Path: "/v1/requests/{id}", Summary: "Get a request, or wait for it to end", Long: true},
		onRequest(func(c *call, id int64, query waitQuery) (wire.Request, error) {
			wait, err := query.Wait.Parse()
			if err != nil {
				return wire.Request{}, wire.Invalidf("wait", "%v", err)
			}
			return s.services.Runs.Get(c.ctx, c.caller, id, min(wait, longestWait))
		}))

	add(s, route{Method: http.MethodGet, Path: "/v1/requests/{id}/why", Summary: "Say what a request waits for, or what failed"},
		onRequest(func(c *call, id int64, _ none) (wire.Explanation, error) {
			return s.services.Runs.Explain(c.ctx, c.caller, id)
		}))

	add(s, route{
		Method: http.MethodGet, Path: "/v1/requests/{id}/outline", Summary: "Get as much of a request's tree as fits a screen",
	}, onRequest(func(c *call, id int64, query wire.OutlineQuery) (wire.Outline, error) {
		return s.services.Runs.Outline(c.ctx, c.caller, id, query)
	}))

	add(s, route{Method: http.MethodPost, Path: "/v1/requests/{id}/restart-preview", Summary: "Say what a restart would run and keep"},
		onRequest(func(c *call, id int64, options wire.Options) (wire.Preview, error) {
			return s.services.Runs.PreviewRestart(c.ctx, c.caller, id, options)
		}))

	for _, operation := range wire.Operations {
		r := route{
			Method: http.MethodPost, Path: "/v1/requests/{id}/" + string(operation),
			Summary: operationSummaries[operation], Headers: keyHeader,
		}
		if !operation.StartsRun() {
			r.Headers = map[string]string{
				idempotencyKey: "A call that repeats a key changes nothing, and gets the request as it is now.",
			}
		}
		add(s, r, onRequest(func(c *call, id int64, options wire.Options) (wire.Request, error) {
			return s.services.Runs.Operate(c.ctx, c.caller, id, operation, options, c.GetHeader(idempotencyKey))
		}))
	}

	add(s, route{
		Method: http.MethodPost, Path: "/v1/agents/{name}/confirm-stopped",
		Summary: "Say that all that is in doubt on an agent has stopped",
	}, func(c *call, why wire.Why) (wire.Page[wire.Request], error) {
		return s.services.Runs.ConfirmAgentStopped(c.ctx, c.caller, c.Param("name"), why.Reason)
	})

	add(s, route{Method: http.MethodGet, Path: "/v1/locks", Summary: "List the requests that hold locks or wait for them"},
		func(c *call, paging wire.Paging) (wire.Page[wire.LockClaim], error) {
			return s.services.Runs.Locks(c.ctx, c.caller, paging)
		})
}

// onRequest gives a handler the request id in its path.
func onRequest[In, Out any](handle func(c *call, id int64, in In) (Out, error)) func(*call, In) (Out, error) {
	return func(c *call, in In) (out Out, err error) {
		id, err := c.requestID()
		if err != nil {
			return out, err
		}
		return handle(c, id, in)
	}
}

func (c *call) requestID() (int64, error) {
	id, err := strconv.ParseInt(c.Param("id"), 10, 64)
	if err != nil {
		return 0, wire.Invalidf("id", "%.40q is not a request id, which is a number", c.Param("id"))
	}
	return id, nil
}
