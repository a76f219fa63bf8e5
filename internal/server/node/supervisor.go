package node

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/backoff"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/api"
	"github.com/tejun-scheduler/tejun/server/wire"
)

var errWentBack = wire.Problemf(http.StatusServiceUnavailable,
	"the database has gone back in time, and this server is reading it anew")

// A supervisor passes calls to a node, and replaces that whenever the database goes back in time. To build a new one is
// the one sure way to drop all that the old one holds: definitions, tokens, runs, queues and ids.
type supervisor struct {
	current atomic.Pointer[node]
}

func (s *supervisor) ServeHTTP(w http.ResponseWriter, call *http.Request) {
	n := s.current.Load()
	if loss := context.Cause(n.store.WentBack()); loss != nil && call.URL.Path != "/healthz" {
		api.WriteProblem(w, errWentBack)
		return
	}
	n.handler.ServeHTTP(w, call)
}

func (s *supervisor) drain() { s.current.Load().api.Drain() }

// run keeps a node running until the context ends, and then stops it.
func (s *supervisor) run(ctx context.Context) {
	for {
		old := s.current.Load()
		select {
		case <-ctx.Done():
			old.stop()
			return
		case <-old.store.WentBack().Done():
		}
		loss, _ := errors.AsType[*store.Loss](context.Cause(old.store.WentBack()))
		old.log.Error("the database has gone back in time; this server drops all that it holds", "cause", loss.Cause)
		old.api.Drain()
		old.stop()
		next := old.successor(ctx, loss)
		if next == nil {
			return
		}
		s.current.Store(next)
	}
}

// successor tries to start a new node until one starts, or the context ends.
func (n *node) successor(ctx context.Context, loss *store.Loss) *node {
	for pace := (backoff.Pace{First: 100 * time.Millisecond, Longest: 5 * time.Second}); ; {
		next := &node{settings: n.settings}
		err := next.start(ctx, loss)
		if err == nil {
			return next
		}
		n.log.Error("cannot read the database anew", "error", err)
		if pace.Wait(ctx) != nil {
			return nil
		}
	}
}
