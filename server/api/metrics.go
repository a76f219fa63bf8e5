package api

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
)

func init() { register((*Server).metricsRoutes) }

func (s *Server) metricsRoutes() {
	addRaw(s, route{
		Method: http.MethodGet, Path: "/metrics", Who: forAnyone, Reply: []byte{},
		Summary: "Give Prometheus metrics; with a token, they name the applications and agents that it may read",
	}, func(c *call) (err error) {
		ctx, cancel := context.WithTimeout(c.ctx, readyTimeout)
		defer cancel()
		if c.bearer() != "" {
			if c.caller, err = s.service.Authenticate(ctx, c.bearer(), c.Request.RemoteAddr); hasStatus(err, http.StatusUnauthorized) {
				return err
			}
		}
		handler := s.config.Metrics.Handler(nil)
		if standing, err := s.service.Standing(ctx, c.caller); err == nil {
			handler = s.config.Metrics.Handler(&standing)
		}
		handler.ServeHTTP(c.Writer, c.Request)
		return nil
	})
}

const requestIDHeader = "X-Request-Id"

var (
	requestIDPrefix = rand.Text()[:8] + "-"
	requestIDs      atomic.Int64
)

// track gives a call an id, its caller's own if it has one, and counts and logs it when it is done.
func (s *Server) track(c *call) (done func()) {
	if c.id = c.GetHeader(requestIDHeader); !spec.IsName(c.id) {
		c.id = requestIDPrefix + strconv.FormatInt(requestIDs.Add(1), 10)
	}
	c.Header(requestIDHeader, c.id)
	began := time.Now()
	return func() {
		s.config.Metrics.Called(c.Writer.Status())
		if s.log.Enabled(c.ctx, slog.LevelDebug) {
			s.log.Debug("call", "request_id", c.id, "method", c.route.Method, "path", c.Request.URL.Path,
				"caller", c.caller.String(), "status", c.Writer.Status(), "took", time.Since(began))
		}
	}
}
