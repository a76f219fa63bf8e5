package node

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/backoff"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A renewing server replaces its node whenever the database goes back in time. To build a new one is
// the one sure way to drop all that the old one holds: definitions, tokens, runs, queues and ids.
type renewing struct {
	current atomic.Pointer[node]
}

func (r *renewing) ServeHTTP(w http.ResponseWriter, call *http.Request) {
	n := r.current.Load()
	if loss := context.Cause(n.store.WentBack()); loss != nil && call.URL.Path != "/healthz" {
		refuse(w, wire.Problemf(http.StatusServiceUnavailable, "the database has gone back in time, and this server is reading it anew"))
		return
	}
	n.handler.ServeHTTP(w, call)
}

func (r *renewing) drain() { r.current.Load().api.Drain() }

// run keeps a node running until the context ends, and then stops it.
func (r *renewing) run(ctx context.Context) {
	for {
		old := r.current.Load()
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
		r.current.Store(next)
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
