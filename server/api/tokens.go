package api

import (
	"net/http"

	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register((*Server).tokenRoutes) }

func (s *Server) tokenRoutes() {
	add(s, route{Method: http.MethodGet, Path: "/v1/whoami", Summary: "Say who the token belongs to", Who: forUsersAndAgents},
		func(c *call, _ none) (wire.Identity, error) { return s.services.Auth.Identity(c.caller), nil })

	add(s, route{Method: http.MethodPost, Path: "/v1/tokens", Summary: "Make a token"},
		func(c *call, request wire.TokenRequest) (wire.Token, error) {
			c.Header("Cache-Control", "no-store")
			return s.services.Auth.IssueToken(c.ctx, c.caller, request)
		})

	add(s, route{Method: http.MethodGet, Path: "/v1/tokens", Summary: "List the tokens that still work"},
		func(c *call, filter wire.TokenFilter) (wire.Page[wire.Token], error) {
			return s.services.Auth.Tokens(c.ctx, c.caller, filter)
		})

	add(s, route{Method: http.MethodDelete, Path: "/v1/tokens/{id}", Summary: "Revoke a token, and the users' tokens made with it"},
		func(c *call, _ none) (none, error) {
			return none{}, s.services.Auth.RevokeToken(c.ctx, c.caller, c.Param("id"))
		})

	add(s, route{
		Method: http.MethodPost, Path: "/v1/agent/token",
		Summary: "Give the calling agent's token its whole lifetime again", Who: forAgents,
	}, func(c *call, _ none) (wire.Token, error) { return s.services.Auth.RenewToken(c.ctx, c.caller) })

	add(s, route{Method: http.MethodGet, Path: "/v1/audit", Summary: "List changes, operations and denials, newest first"},
		func(c *call, filter wire.AuditFilter) (wire.Page[wire.AuditRecord], error) {
			return s.services.Site.AuditLog(c.ctx, c.caller, filter)
		})
}
