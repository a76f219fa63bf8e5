package node

import (
	"context"
	"net/http"

	"github.com/tejun-scheduler/tejun/server/api"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// untilSuperseded refuses every call once a newer version has migrated the database. The process stays up,
// so that /readyz can say why, and a supervisor does not start it again and again.
func (n *node) untilSuperseded(next http.Handler) http.Handler {
	superseded := n.store.Superseded()
	context.AfterFunc(superseded, func() {
		n.log.Error("this server takes no more calls", "reason", context.Cause(superseded))
		n.api.Drain()
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if superseded.Err() == nil || r.URL.Path == "/healthz" || r.URL.Path == "/metrics" {
			next.ServeHTTP(w, r)
			return
		}
		api.WriteProblem(w, wire.Refusal(context.Cause(superseded)))
	})
}
