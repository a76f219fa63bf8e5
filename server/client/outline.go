package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// Outline returns as much of the tree below a request as fits in so many lines.
func (c *Client) Outline(ctx context.Context, id int64, lines int) (outline wire.Outline, err error) {
	err = c.Do(ctx, http.MethodGet, requestPath(id)+"/outline", nil, &outline, Query(url.Values{"lines": {strconv.Itoa(lines)}}))
	return outline, err
}
