package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// ConfirmAbsence succeeds if a definition, last seen in a category, does not exist. It fails with 409
// if it does, and with 403 if it may be hidden from the caller, which the 404 of Get does not tell.
func (c *Client) ConfirmAbsence(ctx context.Context, kind spec.Kind, name, category string) error {
	return c.Do(ctx, http.MethodGet, definitionPath(kind, name)+"/absence", nil, nil, Query(url.Values{"category": {category}}))
}
