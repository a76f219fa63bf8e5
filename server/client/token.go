package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// WhoAmI says who the server takes the client to be.
func (c *Client) WhoAmI(ctx context.Context) (identity wire.Identity, err error) {
	err = c.Do(ctx, http.MethodGet, "/v1/whoami", nil, &identity)
	return identity, err
}

// IssueToken makes a token. Only this reply holds its text.
func (c *Client) IssueToken(ctx context.Context, request wire.TokenRequest) (token wire.Token, err error) {
	err = c.Do(ctx, http.MethodPost, "/v1/tokens", request, &token)
	return token, err
}

// Tokens yields the tokens that still work, oldest first.
func (c *Client) Tokens(ctx context.Context, filter wire.TokenFilter) iter.Seq2[wire.Token, error] {
	return Items[wire.Token](ctx, c, "/v1/tokens", queryOf(filter))
}

// RevokeToken ends a token, and the users' tokens that were made with it.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.delete(ctx, "/v1/tokens/"+url.PathEscape(id), nil)
}

// Audit yields audit records, newest first. The filter's Limit is the size of a page.
func (c *Client) Audit(ctx context.Context, filter wire.AuditFilter) iter.Seq2[wire.AuditRecord, error] {
	return Items[wire.AuditRecord](ctx, c, "/v1/audit", queryOf(filter))
}
