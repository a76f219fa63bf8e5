package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/tejun-scheduler/tejun/internal/server/service"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const problemType = "application/problem+json"

var errStopping = wire.Problemf(http.StatusServiceUnavailable, "this server is stopping; try again, or try another")

// fail answers a call with an error. Only a refusal's own words reach the caller.
func (s *Server) fail(c *call, err error) {
	problem := wire.Refusal(err)
	switch {
	case problem != nil:
	case errors.Is(err, context.Canceled) || c.Request.Context().Err() != nil:
		problem = cmp.Or(wire.Refusal(context.Cause(c.ctx)), errStopping)
	case service.Unavailable(err):
		problem = wire.Problemf(http.StatusServiceUnavailable, "the database is not available; try again")
		s.outageLog.Do(func() { s.log.Warn("the database is not available", "error", err) })
	default:
		problem = wire.Problemf(http.StatusInternalServerError,
			"the server failed; its log has the cause, under the request id %s", c.id)
		s.log.Error("a call failed", "request_id", c.id, "method", c.route.Method, "route", c.route.Path,
			"caller", c.caller.String(), "error", err)
	}
	if c.Writer.Written() {
		panic(http.ErrAbortHandler) // so that the client does not take a part for the whole
	}
	WriteProblem(c.Writer, problem)
}

// WriteProblem answers a call with a refusal or a failure.
func WriteProblem(w http.ResponseWriter, problem *wire.Problem) {
	switch problem.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	body, _ := json.Marshal(problem) // texts and a number always encode
	writeBody(w, problem.Status, problemType, body)
}
