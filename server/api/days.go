package api

import (
	"net/http"

	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register((*Server).dayRoutes) }

func (s *Server) dayRoutes() {
	add(s, route{Method: http.MethodGet, Path: "/v1/days/{date}", Summary: "Forecast every run of a business date, or of today"},
		func(c *call, _ none) (wire.Day, error) {
			return s.services.Days.Day(c.ctx, c.caller, c.Param("date"))
		})
	add(s, route{
		Method: http.MethodGet, Path: "/v1/report", Summary: "Report on the deadlines, failures and operations of past dates",
	}, func(c *call, filter wire.ReportFilter) (wire.Report, error) {
		return s.services.Days.Report(c.ctx, c.caller, filter)
	})
	add(s, route{
		Method: http.MethodGet, Path: "/v1/durations",
		Summary: "List how long the steps of each job and job set have lately taken",
	}, func(c *call, paging wire.Paging) (wire.Page[wire.Durations], error) {
		return s.services.Days.Durations(c.ctx, c.caller, paging)
	})
}
