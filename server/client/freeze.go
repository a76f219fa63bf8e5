package client

import (
	"context"
	"iter"
	"net/http"
	"strconv"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// Freeze keeps the tasks that it selects from starting. It holds on every server when the call returns.
// The same request again, from the same caller, returns the same freeze.
func (c *Client) Freeze(ctx context.Context, request wire.FreezeRequest, options ...Option) (freeze wire.Freeze, err error) {
	err = c.Do(ctx, http.MethodPost, "/v1/freezes", request, &freeze, append(options, Repeatable())...)
	return freeze, err
}

// Freezes yields the freezes that hold now, and the maintenance windows that are open.
func (c *Client) Freezes(ctx context.Context) iter.Seq2[wire.Freeze, error] {
	return Items[wire.Freeze](ctx, c, "/v1/freezes", nil)
}

// Thaw ends a freeze.
func (c *Client) Thaw(ctx context.Context, id int64) error {
	return c.delete(ctx, "/v1/freezes/"+strconv.FormatInt(id, 10), nil)
}
