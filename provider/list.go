package provider

import (
	"context"
	"net/url"

	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/client"
)

// A definitionList finds the definitions of a kind for terraform query.
type definitionList struct{ *collection }

func (l *definitionList) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = l.typeName()
}

func (l *definitionList) ListResourceConfigSchema(
	_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse,
) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lists the " + l.kind.Noun() + "s that the caller may read.",
		Attributes: map[string]schema.Attribute{
			"category": schema.StringAttribute{Optional: true, MarkdownDescription: "Only those in this category or below it."},
		},
	}
}

func (l *definitionList) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var category types.String
	diags := req.Config.GetAttribute(ctx, path.Root("category"), &category)
	server, err := l.provider.client()
	diags.Append(diagnose(l.failure(), err, l.shape, nil)...)
	if diags.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	stream.Results = func(yield func(list.ListResult) bool) {
		left := req.Limit
		query := url.Values{"category": {category.ValueString()}}
		for stored, err := range client.Items[shape.Document](ctx, server, "/v1/"+string(l.kind), query) {
			if err != nil {
				yield(list.ListResult{Diagnostics: diagnose(l.failure(), err, l.shape, nil)})
				return
			}
			left--
			if !yield(l.result(ctx, req, stored)) || left == 0 {
				return
			}
		}
	}
}

func (l *definitionList) failure() string { return "Cannot list " + l.kind.Noun() + "s" }

func (l *definitionList) result(ctx context.Context, req list.ListRequest, stored shape.Document) list.ListResult {
	result := req.NewListResult(ctx)
	result.DisplayName, result.Identity.Raw = stored.Text("name"), identityOf(stored)
	if req.IncludeResource {
		var err error
		result.Resource.Raw, err = l.imported(stored)
		result.Diagnostics = l.cannot("read", stored, err)
	}
	return result
}
