package api

import (
	"io"
	"net/http"
	"time"

	"github.com/goccy/go-json"
	"golang.org/x/sync/semaphore"

	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register((*Server).exchangeRoutes) }

const (
	maxExchangeBytes = 64 << 20
	// From this size, exchanges take turns, so that no more than maxExchangeBytes of them are in memory.
	largeExchangeBytes = 1 << 20
)

type nudgesQuery struct {
	Process string `json:"process" required:"true" doc:"The id of the agent process."`
}

func (s *Server) exchangeRoutes() {
	large := semaphore.NewWeighted(maxExchangeBytes)
	addRaw(s, route{
		Method: http.MethodPost, Path: "/v1/agent/exchange", Summary: "Report results, and claim tasks", Who: forAgents,
		MaxBody: maxExchangeBytes, Body: wire.Exchange{}, Reply: wire.Orders{},
	}, func(c *call) error {
		if size := c.Request.ContentLength; size >= largeExchangeBytes && size <= maxExchangeBytes {
			if err := large.Acquire(c.ctx, size); err != nil {
				return err
			}
			defer large.Release(size)
		}
		body, err := c.readBody()
		if err != nil {
			return err
		}
		// Not strictly: during an upgrade, an agent may know attributes that this server does not.
		var exchange wire.Exchange
		if err := json.Unmarshal(body, &exchange); err != nil {
			return wire.Invalidf("", "the body is not an exchange: %v", err)
		}
		orders, err := s.services.Agents.Exchange(c.ctx, c.caller, &exchange)
		if err != nil {
			return err
		}
		return c.reply(http.StatusOK, orders)
	})

	addRaw(s, route{
		Method: http.MethodGet, Path: "/v1/agent/nudges", Summary: "Be told, a line at a time, when to exchange", Who: forAgents,
		Recheck: 10 * time.Second, // every agent keeps one open, and it carries no data
		Long:    true, Query: nudgesQuery{}, Reply: []byte{},
	}, func(c *call) error {
		var query nudgesQuery
		if err := c.readQuery(&query); err != nil {
			return err
		}
		c.Header("Content-Type", "text/plain")
		c.Header("X-Accel-Buffering", "no") // or nginx holds the lines back
		return s.services.Agents.Nudges(c.ctx, c.caller, query.Process, func(line string) error {
			_, err := io.WriteString(c.Writer, line+"\n")
			c.Writer.Flush()
			return err
		})
	})

	add(s, route{
		Method: http.MethodGet, Path: "/v1/agent-processes", Summary: "List the processes of each agent, and whether they are up",
	}, func(c *call, paging wire.Paging) (wire.Page[wire.AgentProcess], error) {
		return s.services.Agents.Processes(c.ctx, c.caller, paging)
	})
}
