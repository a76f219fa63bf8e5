package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A collection reads and writes the definitions of one kind. It overwrites nothing unseen.
type collection struct {
	provider *tejunProvider
	kind     spec.Kind
	shape    *shape.Shape
	readable *shape.Shape // without the write-only attributes
}

func newCollection(p *tejunProvider, kind spec.Kind) *collection {
	fields := spec.Fields(kind.Type())
	return &collection{p, kind, shape.Of(fields), shape.Readable(fields)}
}

func (c *collection) typeName() string { return "tejun_" + c.kind.Singular() }

func (c *collection) get(ctx context.Context, name string, options ...client.Option) (stored shape.Document, err error) {
	server, err := c.provider.client()
	if err != nil {
		return nil, err
	}
	raw, err := server.Get(ctx, c.kind, name, options...)
	if err != nil {
		return nil, err
	}
	return stored, stored.UnmarshalJSON(raw)
}

// confirmGone is asked after a 404, which is also the answer to one who has lost a grant.
func (c *collection) confirmGone(ctx context.Context, known shape.Document) error {
	server, err := c.provider.client()
	if err != nil {
		return err
	}
	err = server.ConfirmAbsence(ctx, c.kind, known.Text("name"), known.Text("category"))
	if client.Status(err) == http.StatusForbidden {
		return fmt.Errorf("%w.\n\nIt stays in the state. Restore the grant or, to stop managing it, run terraform state rm", err)
	}
	return err
}

// create returns the new version. plan lacks the secrets that config has.
func (c *collection) create(ctx context.Context, plan, config shape.Document) (int64, error) {
	// Without this look, a retry could take an older twin, whose secrets may differ, for its own work.
	name := plan.Text("name")
	if _, err := c.get(ctx, name); err == nil {
		return c.takeFromBundle(ctx, plan, config)
	} else if client.Status(err) != http.StatusNotFound {
		return 0, err
	}
	version, err := c.put(ctx, plan, c.shape.WithSecrets(plan, config), client.IfNoneMatch())
	if client.Status(err) == http.StatusPreconditionFailed {
		return 0, alreadyExists(c.typeName(), name)
	}
	return version, err
}

// update returns the new version.
func (c *collection) update(ctx context.Context, state, plan, config shape.Document) (int64, error) {
	seen := client.IfMatch(state.Int("version"))
	whole := c.shape.WithSecrets(plan, config)
	sparing := c.shape.WithoutUnchangedSecrets(whole, state)
	version, err := c.put(ctx, plan, sparing, seen)
	if asksForSecret(err) && !sparing.Equal(whole) {
		version, err = c.put(ctx, plan, whole, seen)
	}
	if client.Status(err) == http.StatusPreconditionFailed {
		return 0, changedSince(state)
	}
	return version, err
}

// put returns the new version. If a reply was lost, the retry breaks the precondition; that is a success if the plan is stored.
func (c *collection) put(ctx context.Context, plan, body shape.Document, preconditions ...client.Option) (int64, error) {
	server, err := c.provider.client()
	if err != nil {
		return 0, err
	}
	var resent bool
	var stored shape.Document
	raw, err := server.Put(ctx, c.kind, plan.Text("name"), body.Raw(), append(preconditions, client.Resent(&resent))...)
	if err == nil {
		err = stored.UnmarshalJSON(raw)
	} else if resent && client.Status(err) == http.StatusPreconditionFailed {
		stored, _ = c.get(ctx, plan.Text("name")) // if this fails too, the first error stands
		if stored.Without("version").Equal(plan) {
			err = nil
		}
	}
	return stored.Int("version"), err
}

func (c *collection) delete(ctx context.Context, state shape.Document) error {
	server, err := c.provider.client()
	if err != nil {
		return err
	}
	err = server.Delete(ctx, c.kind, state.Text("name"), client.IfMatch(state.Int("version")), client.Move())
	switch client.Status(err) {
	case http.StatusNotFound:
		return c.confirmGone(ctx, state)
	case http.StatusPreconditionFailed:
		if c.confirmGone(ctx, state) == nil {
			return nil
		}
		return changedSince(state)
	}
	return err
}

func asksForSecret(err error) bool {
	problem, is := errors.AsType[*wire.Problem](err)
	return is && slices.ContainsFunc(problem.Errors, func(f spec.Fault) bool { return strings.HasSuffix(f.Location, "_wo") })
}

func changedSince(state shape.Document) error {
	return fmt.Errorf("it has changed on the server since Terraform saw version %d, and was left as it is.\n\n"+
		"Plan again to see the change", state.Int("version"))
}

var notInLabel = regexp.MustCompile(`^[^A-Za-z_]|[^\w]`)

func alreadyExists(typeName, name string) error {
	return fmt.Errorf("it already exists. To manage it here, import it to this resource's address:\n\n"+
		"  import {\n    to = %s.%s\n    id = %q\n  }", typeName, notInLabel.ReplaceAllString(name, "_"), name)
}
