package api

import (
	"net/http"

	"github.com/tejun-scheduler/tejun/server/spec"
)

func init() {
	for _, kind := range spec.Kinds {
		register(func(s *Server) { s.absenceRoute(kind) })
	}
}

type absenceQuery struct {
	Category string `json:"category,omitempty" doc:"The category in which you last saw it."`
}

func (s *Server) absenceRoute(kind spec.Kind) {
	add(s, route{
		Method: http.MethodGet, Path: "/v1/" + string(kind) + "/{name}/absence",
		Summary: "Confirm that one " + kind.Noun() + " is gone, and not only hidden from you",
	}, func(c *call, query absenceQuery) (none, error) {
		ref := spec.Ref{Kind: kind, Name: c.Param("name")}
		return none{}, s.services.Definitions.ConfirmAbsence(c.ctx, c.caller, ref, query.Category)
	})
}
