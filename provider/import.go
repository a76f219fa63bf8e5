package provider

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tejun-scheduler/tejun/provider/internal/shape"
)

// importedKey marks, in its private state, a resource whose configuration Terraform may have written.
const importedKey = "imported"

// refreshed is the state that the server's definition gives. An import leaves blank strings out, so they are no drift.
func (r *definitionResource) refreshed(state tftypes.Value, stored shape.Document) (tftypes.Value, error) {
	if imported, err := r.imported(stored); err != nil || r.document(imported).Equal(r.document(state)) {
		return state, err
	}
	return r.shape.Value(stored)
}

func (c *collection) imported(stored shape.Document) (tftypes.Value, error) {
	return c.shape.Value(c.shape.WithoutBlanks(stored))
}

func (r *definitionResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	name := req.ID
	if name == "" {
		resp.Diagnostics = req.Identity.GetAttribute(ctx, path.Root("name"), &name)
		if resp.Diagnostics.HasError() {
			return
		}
	}
	stored, err := r.get(ctx, name)
	if err == nil {
		resp.Identity.Raw = identityOf(stored)
		resp.State.Raw, err = r.imported(stored)
	}
	var bundled bool
	if err == nil {
		bundled, err = r.isBundled(ctx, name)
	}
	if bundled {
		resp.Private.SetKey(ctx, bundledKey, []byte("true")) // it fails only for a reserved key
	}
	resp.Diagnostics = r.cannot("import", shape.Document{"name": name}, err)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, importedKey, []byte("true"))...)
}

// reencodes reports whether planned is jsonencode(jsondecode(prior)). A generated configuration
// writes a string that holds JSON, such as an HTTP body, that way, and loses its spacing and order.
func reencodes(prior, planned tftypes.Value) bool {
	var before, after string
	var decoded ctyjson.SimpleJSONValue
	if prior.As(&before) != nil || planned.As(&after) != nil || strings.IndexAny(after, "{[") != 0 ||
		json.Unmarshal([]byte(before), &decoded) != nil {
		return false
	}
	encoded, err := decoded.MarshalJSON()
	return err == nil && string(encoded) == after
}
