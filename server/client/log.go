package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// Log copies a request's log to w. If the stream breaks, it goes on from there on any server.
// It returns how many bytes the task wrote before the first that was copied.
func (c *Client) Log(ctx context.Context, id int64, query wire.LogQuery, w io.Writer) (skipped int64, err error) {
	const mostBreaks = 20 // in a row, with nothing read
	for first, breaks := true, 0; ; first = false {
		response, err := c.Stream(ctx, http.MethodGet, requestPath(id)+"/log", nil, Query(queryOf(query)))
		if err != nil {
			return skipped, err
		}
		offset, _ := strconv.ParseInt(response.Header.Get(wire.HeaderLogOffset), 10, 64)
		if first {
			skipped = offset
		}
		n, err := io.Copy(w, replyBody{response.Body, c.URL()})
		response.Body.Close()
		breaks++
		if n > 0 {
			breaks = 0
		}
		if _, broke := errors.AsType[*ConnectionError](err); !broke || breaks > mostBreaks || !sleep(ctx, firstPause) {
			return skipped, err
		}
		query.Attempt, _ = strconv.Atoi(response.Header.Get(wire.HeaderLogAttempt))
		query.From, query.Tail = offset+n, 0
	}
}

// A replyBody tells its own failures from those of what it is copied to.
type replyBody struct {
	io.Reader
	server string
}

func (b replyBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = &ConnectionError{URL: b.server, Err: err}
	}
	return n, err
}
