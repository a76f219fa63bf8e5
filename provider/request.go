package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A requestSource reads one request, or the newest run of a job or a job set.
type requestSource struct{ provider *tejunProvider }

var (
	requestShape = shape.Of(shape.Fields[wire.Request]())
	requestKeys  = []string{"id", "job", "job_set"}
)

func (*requestSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "tejun_request"
}

func (*requestSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	attributes := shape.Convert[schema.Attribute](requestShape.Results())
	attributes["id"] = schema.Int64Attribute{Optional: true, Computed: true, MarkdownDescription: "Read this request."}
	attributes["job"] = schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "Read the newest run of this job."}
	attributes["job_set"] = schema.StringAttribute{Optional: true, Computed: true,
		MarkdownDescription: "Read the newest run of this job set."}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads a request as it stands: a run, or one step of it. Give one of `id`, `job` and `job_set`.",
		Attributes:          attributes,
	}
}

func (*requestSource) ValidateConfig(
	_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse,
) {
	config, unknown := requestShape.JSON(req.Config.Raw)
	given := slices.DeleteFunc(slices.Clone(requestKeys), func(key string) bool { return config[key] == nil || config[key] == "" })
	if len(given) > 1 || len(given)+len(unknown) == 0 {
		resp.Diagnostics.AddError("Invalid request", "Give one of id, job and job_set.")
	}
}

func (r *requestSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	config, _ := requestShape.JSON(req.Config.Raw)
	request, err := r.find(ctx, config)
	if err == nil {
		resp.State.Raw, err = valueOf(requestShape, request)
	}
	resp.Diagnostics = diagnose("Cannot read the request", err, requestShape, config)
}

func (r *requestSource) find(ctx context.Context, config shape.Document) (wire.Request, error) {
	server, err := r.provider.client()
	if err != nil {
		return wire.Request{}, err
	}
	if config["id"] != nil {
		return server.Request(ctx, config.Int("id"))
	}
	of := spec.Runnable{Job: config.Text("job"), JobSet: config.Text("job_set")}
	for newest, err := range server.Requests(ctx, wire.RequestFilter{Paging: wire.Paging{Limit: 1}, Job: of.Job, JobSet: of.JobSet}) {
		if err != nil {
			return newest, err
		}
		return server.Request(ctx, newest.ID)
	}
	return wire.Request{}, fmt.Errorf("%s has no run that you may read", of.Ref())
}

// valueOf converts a message of the HTTP interface.
func valueOf(s *shape.Shape, message any) (tftypes.Value, error) {
	var doc shape.Document
	raw, err := json.Marshal(message)
	if err == nil {
		err = doc.UnmarshalJSON(raw)
	}
	if err != nil {
		return tftypes.Value{}, err
	}
	return s.Value(doc)
}
