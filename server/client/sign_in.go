package client

import (
	"context"
	"net/http"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// SignInLink makes a one-time link that signs the client's user in to the console.
func (c *Client) SignInLink(ctx context.Context, request wire.SignInRequest) (link wire.SignInLink, err error) {
	err = c.Do(ctx, http.MethodPost, "/v1/sign-in-links", request, &link)
	return link, err
}
