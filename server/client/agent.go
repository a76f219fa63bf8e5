package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// The calls of an agent. Each makes one try, since an agent tries for as long as it lives.

// chunkTimeout outlasts the time for which a server holds a call for a chunk.
const chunkTimeout = 30 * time.Second

// Exchange reports results and claims tasks.
func (c *Client) Exchange(ctx context.Context, exchange *wire.Exchange, timeout time.Duration) (orders wire.Orders, err error) {
	err = c.Do(ctx, http.MethodPost, "/v1/agent/exchange", exchange, &orders, Once(), Timeout(timeout))
	if Status(err) == http.StatusUpgradeRequired { // another server may speak its protocol
		c.current.Store((c.current.Load() + 1) % int64(len(c.urls)))
	}
	return orders, err
}

// Nudges opens the stream of lines that tell a process to exchange.
func (c *Client) Nudges(ctx context.Context, process string) (io.ReadCloser, error) {
	return c.open(ctx, "/v1/agent/nudges", url.Values{"process": {process}})
}

// RenewToken puts off the end of the agent's token.
func (c *Client) RenewToken(ctx context.Context) (token wire.Token, err error) {
	err = c.Do(ctx, http.MethodPost, "/v1/agent/token", nil, &token, Once(), Timeout(chunkTimeout))
	return token, err
}

// UploadLog stores part of an attempt's log. Bytes that the server has already are passed over.
func (c *Client) UploadLog(ctx context.Context, claim wire.Claim, start int64, data []byte) error {
	query := queryOf(claim)
	query.Set("start", strconv.FormatInt(start, 10))
	return c.Do(ctx, http.MethodPut, "/v1/agent/log", data, nil, Query(query), Once(), Timeout(chunkTimeout))
}

// InputList reads the list that an assignment has named by its digest.
func (c *Client) InputList(ctx context.Context, claim wire.Claim) (items []string, err error) {
	err = c.Do(ctx, http.MethodGet, "/v1/agent/input", nil, &items, Query(queryOf(claim)), Once(), Timeout(chunkTimeout))
	return items, err
}

// Assignment reads that of an attempt whole, with its values from Vault.
func (c *Client) Assignment(ctx context.Context, claim wire.Claim) (whole *wire.Assignment, err error) {
	err = c.Do(ctx, http.MethodGet, "/v1/agent/assignment", nil, &whole, Query(queryOf(claim)), Once(), Timeout(chunkTimeout))
	return whole, err
}

// Content opens the content of a put_file that takes it from the server.
func (c *Client) Content(ctx context.Context, claim wire.Claim) (io.ReadCloser, error) {
	return c.open(ctx, "/v1/agent/content", queryOf(claim))
}

// SendChunk stores part of a transfer. A 429 means that the receiver is behind.
func (c *Client) SendChunk(ctx context.Context, sender wire.Claim, chunk wire.Chunk) error {
	query := queryOf(sender)
	query.Set("number", strconv.FormatInt(chunk.Number, 10))
	query.Set("last", strconv.FormatBool(chunk.Last))
	return c.Do(ctx, http.MethodPut, "/v1/agent/chunk", chunk.Data, nil, Query(query), Once(), Timeout(chunkTimeout))
}

// ReceiveChunk reads part of a transfer into buffer, and deletes the parts before it. A 429 means
// that it has not been sent yet.
func (c *Client) ReceiveChunk(ctx context.Context, receiver wire.Claim, number int64, buffer []byte) (chunk wire.Chunk, err error) {
	ctx, cancel := context.WithTimeout(ctx, chunkTimeout)
	defer cancel()
	query := queryOf(receiver)
	query.Set("number", strconv.FormatInt(number, 10))
	response, err := c.Stream(ctx, http.MethodGet, "/v1/agent/chunk", nil, Query(query), Once())
	if err != nil {
		return chunk, err
	}
	defer response.Body.Close()
	n, err := io.ReadFull(response.Body, buffer[:max(0, min(response.ContentLength, int64(len(buffer))))])
	if err != nil || int64(n) != response.ContentLength {
		return chunk, &ConnectionError{URL: c.URL(), Err: fmt.Errorf("a chunk ended after %d of %d bytes", n, response.ContentLength)}
	}
	return wire.Chunk{Number: number, Data: buffer[:n], Last: response.Header.Get(wire.HeaderLastChunk) == "true"}, nil
}

func (c *Client) open(ctx context.Context, path string, query url.Values) (io.ReadCloser, error) {
	response, err := c.Stream(ctx, http.MethodGet, path, nil, Query(query), Once())
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}
