package api

import (
	"net/http"

	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register((*Server).signInRoutes) }

func (s *Server) signInRoutes() {
	add(s, route{
		Method: http.MethodPost, Path: "/v1/sign-in-links",
		Summary: "Make a one-time link that signs the caller in to the console",
	}, func(c *call, request wire.SignInRequest) (wire.SignInLink, error) {
		c.Header("Cache-Control", "no-store")
		return s.services.Auth.MakeSignInLink(c.ctx, c.caller, request)
	})
}
