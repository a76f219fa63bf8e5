package provider

import (
	"context"
	"net/http"

	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// bundledKey marks, in its private state, a resource that was imported from a bundle and has yet to tell the
// server so. Until it has, the bundle would take the definition with it, so its next plan is an update.
const bundledKey = "bundled"

// isBundled is false also for a server from before bundles.
func (c *collection) isBundled(ctx context.Context, name string) (bool, error) {
	server, err := c.provider.client()
	if err != nil {
		return false, err
	}
	for _, err := range server.BundlesOf(ctx, spec.Ref{Kind: c.kind, Name: name}) {
		if client.Status(err) == http.StatusNotFound {
			return false, nil
		}
		return err == nil, err
	}
	return false, nil
}

// takeFromBundle is create for a name that exists. The server allows it if a bundle holds just this definition.
func (c *collection) takeFromBundle(ctx context.Context, plan, config shape.Document) (int64, error) {
	server, err := c.provider.client()
	if err != nil {
		return 0, err
	}
	name := plan.Text("name")
	raw, err := server.Put(ctx, c.kind, name, c.shape.WithSecrets(plan, config).Raw(), client.IfNoneMatch(), client.Move())
	if client.Status(err) == http.StatusPreconditionFailed {
		return 0, alreadyExists(c.typeName(), name)
	}
	var stored shape.Document
	if err == nil {
		err = stored.UnmarshalJSON(raw)
	}
	return stored.Int("version"), err
}

// finishImport is update for a resource with bundledKey. In the same apply, the bundle may have let go first.
func (c *collection) finishImport(ctx context.Context, state, plan, config shape.Document) (int64, error) {
	version, err := c.put(ctx, plan, c.shape.WithSecrets(plan, config), client.IfMatch(state.Int("version")), client.Move())
	if client.Status(err) != http.StatusPreconditionFailed {
		return version, err
	}
	if c.confirmGone(ctx, state) != nil {
		return 0, changedSince(state)
	}
	return c.create(ctx, plan, config)
}
