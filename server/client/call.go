package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"github.com/tejun-scheduler/tejun/server/wire"
)

type call struct {
	method, path, query string
	header              http.Header
	body                []byte
	upload              io.Reader
	once, repeatable    bool
	timeout             time.Duration
	resent              *bool
}

// Do makes a call and decodes its JSON reply into out, unless that is nil.
//
// The body is in: nothing for nil; as it is for json.RawMessage; plain bytes for []byte and for
// io.Reader, which gets one try; and JSON for anything else.
func (c *Client) Do(ctx context.Context, method, path string, in, out any, options ...Option) error {
	call, err := c.newCall(method, path, in, options)
	if err != nil {
		return err
	}
	var reply bytes.Buffer
	err = c.retry(ctx, call, func(server string) error {
		ctx := ctx
		if call.timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, call.timeout, errNoReply)
			defer cancel()
		}
		response, err := c.send(ctx, server, call)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		reply.Reset()
		if _, err := reply.ReadFrom(response.Body); err != nil {
			return &ConnectionError{URL: server, Err: err}
		}
		return nil
	})
	if err != nil || out == nil || reply.Len() == 0 {
		return err
	}
	if err := json.Unmarshal(reply.Bytes(), out); err != nil {
		return fmt.Errorf("%s does not answer as a Tejun server does: %w", c.URL(), err)
	}
	return nil
}

// Stream is Do for a reply that is read as it comes, with no time limit. The caller closes its body.
func (c *Client) Stream(ctx context.Context, method, path string, in any, options ...Option) (*http.Response, error) {
	call, err := c.newCall(method, path, in, options)
	if err != nil {
		return nil, err
	}
	var response *http.Response
	err = c.retry(ctx, call, func(server string) (err error) {
		response, err = c.send(ctx, server, call) //nolint:bodyclose // the caller closes it
		return err
	})
	return response, err
}

func (c *Client) newCall(method, path string, in any, options []Option) (_ *call, err error) {
	call := &call{
		method: method, path: path, timeout: time.Minute, repeatable: method != http.MethodPost,
		header: http.Header{"User-Agent": {c.userAgent}, "Accept": {"*/*"}},
	}
	contentType := "application/json"
	switch in := in.(type) {
	case nil:
	case json.RawMessage:
		call.body = in
	case []byte:
		call.body, contentType = in, "application/octet-stream"
	case io.Reader:
		call.upload, call.once, contentType = in, true, "application/octet-stream"
	default:
		call.body, err = json.Marshal(in)
	}
	if in != nil {
		call.header["Content-Type"] = []string{contentType}
	}
	if authorization := *c.authorization.Load(); authorization != "" {
		call.header["Authorization"] = []string{authorization}
	}
	for _, option := range options {
		option(call)
	}
	return call, err
}

// send makes one try. It follows no redirect, so the token goes only where it was meant to.
func (c *Client) send(ctx context.Context, server string, call *call) (*http.Response, error) {
	body := call.upload
	if call.body != nil {
		body = bytes.NewReader(call.body)
	}
	request, err := http.NewRequestWithContext(ctx, call.method, server+call.path, body)
	if err != nil {
		return nil, err
	}
	if call.query != "" {
		request.URL.RawQuery = call.query
	}
	request.Header = call.header
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, &ConnectionError{URL: server, Err: err}
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, &refusal{readProblem(server, response), retryAfter(response.Header)}
	}
	return response, nil
}

func readProblem(server string, response *http.Response) *wire.Problem {
	const longest = 4 << 20
	var problem wire.Problem
	text, _ := io.ReadAll(io.LimitReader(response.Body, longest)) // the status stands without it
	if json.Unmarshal(text, &problem) == nil && problem.Detail != "" {
		problem.Status = response.StatusCode
		return &problem
	}
	// A proxy, or something that is not Tejun, has answered.
	detail := fmt.Sprintf("%s answered %s", server, response.Status)
	if location := response.Header.Get("Location"); location != "" {
		detail += ", and points to " + location
	} else if strings.Contains(string(text), "HTTP request to an HTTPS server") {
		detail += ": use https"
	}
	if response.StatusCode == http.StatusNotFound {
		// Only a Tejun server's 404 may be taken to mean that an object is gone.
		return wire.Problemf(http.StatusMisdirectedRequest, "%s: it is not a Tejun server", detail)
	}
	return wire.Problemf(response.StatusCode, "%s", detail)
}

// Status is the HTTP status of a refusal, and 0 for any other error.
func Status(err error) int {
	if problem := wire.Refusal(err); problem != nil {
		return problem.Status
	}
	return 0
}
