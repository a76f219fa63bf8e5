package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/tejun-scheduler/tejun/provider/internal/shape"
)

// A definitionSource reads one definition by name.
type definitionSource struct{ *collection }

func (d *definitionSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = d.typeName()
}

func (d *definitionSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads one " + d.kind.Noun() + " by name. " + d.kind.Doc(),
		Attributes:          shape.Convert[schema.Attribute](d.readable.Results("name")),
	}
}

func (d *definitionSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	config, _ := d.readable.JSON(req.Config.Raw)
	stored, err := d.get(ctx, config.Text("name"))
	if err == nil {
		resp.State.Raw, err = d.readable.Value(stored)
	}
	resp.Diagnostics = d.cannot("read", config, err)
}
