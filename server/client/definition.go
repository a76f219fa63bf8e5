package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func definitionPath(kind spec.Kind, name string) string {
	return "/v1/" + string(kind) + "/" + url.PathEscape(name)
}

// Get returns a definition as it was sent, with its version.
func (c *Client) Get(ctx context.Context, kind spec.Kind, name string, options ...Option) (stored json.RawMessage, err error) {
	err = c.Do(ctx, http.MethodGet, definitionPath(kind, name), nil, &stored, options...)
	return stored, err
}

// Put creates or replaces a definition, given as json.RawMessage or as a spec type, and returns it as
// stored. See IfMatch, IfNoneMatch and Resent.
//
// It fails with 409 if it would erase an attribute that is newer than this package. To erase one on
// purpose, pass Header(wire.HeaderAttributes, wire.AllAttributes).
func (c *Client) Put(
	ctx context.Context, kind spec.Kind, name string, definition any, options ...Option,
) (stored json.RawMessage, err error) {
	options = append([]Option{Header(wire.HeaderAttributes, wire.AttributesOf(kind))}, options...)
	err = c.Do(ctx, http.MethodPut, definitionPath(kind, name), definition, &stored, options...)
	return stored, err
}

// Delete removes a definition. See IfMatch.
func (c *Client) Delete(ctx context.Context, kind spec.Kind, name string, options ...Option) error {
	return c.delete(ctx, definitionPath(kind, name), options)
}

// delete takes a 404 after a try that got no answer for that try's work.
func (c *Client) delete(ctx context.Context, path string, options []Option) error {
	var resent bool
	err := c.Do(ctx, http.MethodDelete, path, nil, nil, append([]Option{Resent(&resent)}, options...)...)
	if resent && Status(err) == http.StatusNotFound {
		return nil
	}
	return err
}

// List yields the definitions of a kind that the caller may read.
func (c *Client) List(ctx context.Context, kind spec.Kind) iter.Seq2[json.RawMessage, error] {
	return Items[json.RawMessage](ctx, c, "/v1/"+string(kind), nil)
}
