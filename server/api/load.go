package api

import (
	"net/http"
	"path"

	"github.com/goccy/go-json"

	"github.com/tejun-scheduler/tejun/internal/server/service"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// load is what a call takes of its caller's share of the server.
func (c *call) load() service.Load {
	load := service.Load{Calls: 1, Bytes: service.BodyLoad(c.Request.ContentLength) + c.route.Buffer}
	if c.route.Long {
		load.Calls, load.Streams = 0, 1
	}
	load.Urgent = c.route.Method == http.MethodPost && service.IsUrgent(path.Base(c.route.Path))
	return load
}

// largeReply is the size from which a reply counts in its caller's share for as long as it takes to send.
const largeReply = 256 << 10

// replyWithinShare is reply. It refuses only what was merely read, and can be asked for again.
func (s *Server) replyWithinShare(c *call, status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if len(body) >= largeReply && c.route.Method == http.MethodGet {
		leave, err := s.services.Site.Enter(c.caller, service.Load{Bytes: min(int64(len(body)), spec.MaxListBytes)})
		if err != nil {
			return err
		}
		defer leave()
	}
	writeBody(c.Writer, status, "application/json", body)
	return nil
}
