package api

import (
	"net/http"

	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register((*Server).outlineRoutes) }

func (s *Server) outlineRoutes() {
	add(s, route{Method: http.MethodGet, Path: "/v1/requests/{id}/outline", Summary: "Get as much of a request's tree as fits a screen"},
		onRequest(func(c *call, id int64, query wire.OutlineQuery) (wire.Outline, error) {
			return s.service.Outline(c.ctx, c.caller, id, query)
		}))
}
