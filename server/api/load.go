package api

import (
	"net/http"
	"sync/atomic"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// What users' calls may take of a server at once. Agents' calls are never turned away, since
// their reports are what makes room.
const (
	maxCalls     = 1024
	maxLongCalls = 10_000
	maxBodyBytes = 32 * spec.MaxBodyBytes
)

// A load is the users' calls in hand.
type load struct {
	calls, longCalls, bodyBytes atomic.Int64
}

var errOverloaded = wire.Problemf(http.StatusTooManyRequests, "the server has as many calls in hand as it takes; try again shortly")

func (l *load) enter(c *call) (leave func(), err error) {
	if c.caller.Agent != "" {
		return func() {}, nil
	}
	count, limit := &l.calls, int64(maxCalls)
	if c.route.Long {
		count, limit = &l.longCalls, maxLongCalls
	}
	size := c.Request.ContentLength
	if size < 0 || size > spec.MaxBodyBytes {
		size = spec.MaxBodyBytes
	}
	leave = func() {
		count.Add(-1)
		l.bodyBytes.Add(-size)
	}
	if calls, bytes := count.Add(1), l.bodyBytes.Add(size); calls > limit || (size > 0 && bytes > maxBodyBytes) {
		leave()
		return nil, errOverloaded
	}
	return leave, nil
}
