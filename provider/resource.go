package provider

import (
	"context"
	"errors"
	"net/http"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/client"
)

// A definitionResource manages one definition. It is validated in server.go, and planned in plan.go.
type definitionResource struct{ *collection }

var identityType = tftypes.Object{AttributeTypes: map[string]tftypes.Type{"name": tftypes.String}}

func identityOf(doc shape.Document) tftypes.Value {
	return tftypes.NewValue(identityType, map[string]tftypes.Value{"name": tftypes.NewValue(tftypes.String, doc.Text("name"))})
}

func (r *definitionResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.typeName()
}

func (r *definitionResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes, blocks := r.shape.Schema()
	resp.Schema = schema.Schema{MarkdownDescription: r.kind.Doc(), Attributes: attributes, Blocks: blocks}
}

func (r *definitionResource) IdentitySchema(
	_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse,
) {
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true, Description: "The name of the " + r.kind.Noun() + "."},
	}
}

// document converts a value that is known in full.
func (c *collection) document(value tftypes.Value) shape.Document {
	doc, _ := c.shape.JSON(value)
	return doc
}

// Create and Update send the plan, not the configuration, which ignore_changes does not reach.
func (r *definitionResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	plan := r.document(req.Plan.Raw).Without("version")
	resp.Diagnostics = r.cannot("create", plan, r.keepOrigin(ctx, resp.Private))
	if resp.Diagnostics.HasError() {
		return
	}
	version, err := r.create(ctx, plan, r.document(req.Config.Raw))
	resp.Diagnostics = r.cannot("create", plan, err)
	if err == nil {
		resp.Identity.Raw = identityOf(plan)
		resp.Diagnostics = applied(ctx, &resp.State, req.Plan, version)
	}
}

func (r *definitionResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	plan := r.document(req.Plan.Raw).Without("version")
	resp.Identity.Raw = identityOf(plan)
	resp.Diagnostics = r.cannot("update", plan, r.keepOrigin(ctx, resp.Private))
	if resp.Diagnostics.HasError() {
		return
	}
	update := r.update
	if bundled, _ := req.Private.GetKey(ctx, bundledKey); bundled != nil {
		update = r.finishImport
	}
	version, err := update(ctx, r.document(req.State.Raw), plan, r.document(req.Config.Raw))
	resp.Diagnostics = r.cannot("update", plan, err)
	if err == nil {
		resp.Private.SetKey(ctx, bundledKey, nil)
		resp.Diagnostics = applied(ctx, &resp.State, req.Plan, version)
	}
}

func applied(ctx context.Context, state *tfsdk.State, plan tfsdk.Plan, version int64) diag.Diagnostics {
	state.Raw = plan.Raw
	return state.SetAttribute(ctx, path.Root("version"), version)
}

func (r *definitionResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := r.document(req.State.Raw)
	err := r.keepOrigin(ctx, resp.Private)
	if err == nil {
		err = r.delete(ctx, state)
	}
	resp.Diagnostics = r.cannot("delete", state, err)
}

func (r *definitionResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := r.document(req.State.Raw)
	resp.Identity.Raw = identityOf(state)
	err := r.keepOrigin(ctx, resp.Private)
	if errors.Is(err, errUnknownServer) {
		resp.Diagnostics.AddWarning("Not refreshed", notRefreshed)
		return
	}
	if err == nil {
		err = r.refresh(ctx, state, &resp.State)
	}
	resp.Diagnostics = r.cannot("read", state, err)
}

func (r *definitionResource) refresh(ctx context.Context, known shape.Document, state *tfsdk.State) error {
	stored, err := r.get(ctx, known.Text("name"))
	switch {
	case err == nil:
		state.Raw, err = r.refreshed(state.Raw, stored)
	case client.Status(err) == http.StatusNotFound:
		err = r.confirmGone(ctx, known)
		if err == nil {
			state.RemoveResource(ctx)
		}
	}
	return err
}

// privateState is the framework's, whose type is internal to it.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// keepOrigin confirms the origin in a resource's private state, and brings it up to date.
func (r *definitionResource) keepOrigin(ctx context.Context, private privateState) error {
	saved, _ := private.GetKey(ctx, originKey) // it fails only for a reserved key
	next, err := r.provider.confirmOrigin(ctx, saved)
	if err == nil {
		private.SetKey(ctx, originKey, next) // and this also for a value that is not JSON
	}
	return err
}
