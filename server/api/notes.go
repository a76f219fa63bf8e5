package api

import (
	"net/http"

	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register((*Server).noteRoutes) }

func (s *Server) noteRoutes() {
	add(s, route{Method: http.MethodPost, Path: "/v1/requests/{id}/notes", Summary: "Write a note on a run"},
		onRequest(func(c *call, id int64, note wire.NewNote) (wire.Note, error) {
			return s.services.Runs.AddNote(c.ctx, c.caller, id, note.Text)
		}))

	add(s, route{
		Method: http.MethodGet, Path: "/v1/requests/{id}/notes", Summary: "List the notes of a run and of those that it restarts",
	}, onRequest(func(c *call, id int64, _ none) (wire.Page[wire.Note], error) {
		return s.services.Runs.Notes(c.ctx, c.caller, id)
	}))

	add(s, route{
		Method: http.MethodPost, Path: "/v1/requests/{id}/acknowledge",
		Summary: "Take a failed run off the list of what needs someone",
	}, onRequest(func(c *call, id int64, why wire.Why) (wire.Request, error) {
		return s.services.Runs.Acknowledge(c.ctx, c.caller, id, why.Reason)
	}))
}
