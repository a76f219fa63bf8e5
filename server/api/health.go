package api

import (
	"context"
	"net/http"
	"time"
)

func init() { register((*Server).healthRoutes) }

const readyTimeout = 2 * time.Second

type health struct {
	Status  string `json:"status" enum:"ok"`
	Version string `json:"version,omitempty"`
}

func (s *Server) healthRoutes() {
	healthy := health{Status: "ok", Version: s.config.Version}

	addRaw(s, route{
		Method: http.MethodGet, Path: "/healthz", Summary: "Answer while the process lives", Who: forAnyone, Reply: healthy,
	}, func(c *call) error { return c.reply(http.StatusOK, healthy) })

	addRaw(s, route{
		Method: http.MethodGet, Path: "/readyz", Summary: "Answer while the server can serve", Who: forAnyone, Reply: healthy,
	}, func(c *call) error {
		if s.stopping.Err() != nil {
			return errStopping
		}
		ctx, cancel := context.WithTimeout(c.ctx, readyTimeout)
		defer cancel()
		if err := s.services.Site.Ready(ctx); err != nil {
			return err
		}
		return c.reply(http.StatusOK, healthy)
	})
}
