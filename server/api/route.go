package api

import (
	"fmt"
	"net/http"
	"reflect"
	"runtime/debug"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// An audience is who may call a route at all. What they may do there is the service's to decide.
type audience int

const (
	forUsers audience = iota
	forAgents
	forUsersAndAgents
	forAnyone // with no token
)

// A route describes one call, for the router and for /openapi.json.
type route struct {
	Method  string
	Path    string // with parameters in braces: /v1/jobs/{name}
	Summary string
	Who     audience
	Headers map[string]string // the request headers that it reads, and what each means
	MaxBody int64             // default: spec.MaxBodyBytes
	Buffer  int64             // the bytes that it holds while its client reads

	// Long marks a long poll or a stream. It has no time limit; instead its context ends when the
	// server stops, or the caller's token stops working.
	Long    bool
	Recheck time.Duration // how often that token is looked at. Default: recheckInterval

	// Query, Body and Reply are values of the types that it takes and gives; []byte means raw bytes.
	// A route with no Query takes no query parameter.
	Query, Body, Reply any
}

// none is the input of a route that takes nothing, or the output of one that gives nothing.
type none struct{}

// add adds a JSON route. Its input is the query of a GET or a DELETE, and otherwise the body.
func add[In, Out any](s *Server, r route, handle func(c *call, in In) (Out, error)) {
	var in In
	var out Out
	read := (*call).readJSON
	switch {
	case r.Method == http.MethodGet || r.Method == http.MethodDelete:
		read, r.Query = (*call).readQuery, in
	case r.Body == nil && reflect.TypeFor[In]() != reflect.TypeFor[none]():
		r.Body = in
	}
	if r.Reply == nil && reflect.TypeFor[Out]() != reflect.TypeFor[none]() {
		r.Reply = out
	}
	addRaw(s, r, func(c *call) error {
		var in In
		if err := read(c, &in); err != nil {
			return err
		}
		out, err := handle(c, in)
		if err != nil {
			return err
		}
		if r.Reply == nil {
			c.Status(r.status())
			return nil
		}
		return s.replyWithinShare(c, r.status(), out)
	})
}

// status is that of a success.
func (r route) status() int {
	if r.Reply == nil {
		return http.StatusNoContent
	}
	return http.StatusOK
}

// addRaw adds a route whose handler reads and writes for itself. The caller has been authenticated,
// and an error becomes the reply or, once the reply has begun, breaks the connection.
func addRaw(s *Server, r route, handle func(c *call) error) {
	s.routes = append(s.routes, r)
	pattern := strings.NewReplacer("{", ":", "}", "").Replace(r.Path)
	s.engine.Handle(r.Method, pattern, func(request *gin.Context) {
		c := &call{Context: request, ctx: request.Request.Context(), route: &r}
		defer s.track(c)()
		if err := s.serve(c, handle); err != nil {
			s.fail(c, err)
		}
	})
}

func (s *Server) serve(c *call, handle func(c *call) error) (err error) {
	defer func() {
		if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so
			panic(cause)
		} else if cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if c.route.Who != forAnyone {
		if err := s.admit(c); err != nil {
			return err
		}
		leave, err := s.services.Site.Enter(c.caller, c.load())
		if err != nil {
			return err
		}
		defer leave()
		if c.route.Query == nil && c.Request.URL.RawQuery != "" {
			if err := c.readQuery(&none{}); err != nil {
				return err
			}
		}
	}
	if c.route.Long {
		defer s.prolong(c)()
	}
	return handle(c)
}

func (s *Server) admit(c *call) (err error) {
	c.caller, err = s.services.Auth.Authenticate(c.ctx, c.bearer(), c.Request.RemoteAddr)
	if err != nil {
		return err
	}
	var problem *wire.Problem
	switch isAgent := c.caller.Agent != ""; {
	case isAgent && c.route.Who == forUsers:
		problem = wire.Problemf(http.StatusForbidden,
			"the token is that of the agent %s, and serves only for its tasks", c.caller.Agent)
	case !isAgent && c.route.Who == forAgents:
		problem = wire.Problemf(http.StatusForbidden,
			"this call takes an agent's token, and the token is that of the user %s", c.caller.User)
	default:
		return nil
	}
	return s.services.Auth.Deny(c.ctx, c.caller, c.route.Method+" "+c.route.Path, problem)
}
