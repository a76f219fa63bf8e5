//go:build bench

// Idle is what the benchmark compares the provider with: the same schemas, and no work. By default
// it is an ordinary provider on the framework. With IDLE=protocol it skips the framework's work
// too, which leaves about what Terraform itself spends on these schemas.
package main

import (
	"context"
	"log"
	"os"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	framework "github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/tejun-scheduler/tejun/provider"
	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/spec"
)

func main() {
	server := providerserver.NewProtocol6(idleProvider{})
	if os.Getenv("IDLE") == "protocol" {
		server = func() tfprotov6.ProviderServer { return echo{provider.New("idle")} }
	}
	if err := tf6server.Serve(provider.Address, server); err != nil {
		log.Fatal(err)
	}
}

type echo struct{ tfprotov6.ProviderServer }

func (echo) ValidateResourceConfig(
	context.Context, *tfprotov6.ValidateResourceConfigRequest,
) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return &tfprotov6.ValidateResourceConfigResponse{}, nil
}

func (echo) ReadResource(_ context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	return &tfprotov6.ReadResourceResponse{NewState: req.CurrentState, NewIdentity: req.CurrentIdentity}, nil
}

type idleProvider struct{}

func (idleProvider) Metadata(_ context.Context, _ framework.MetadataRequest, resp *framework.MetadataResponse) {
	resp.TypeName = "tejun"
}
func (idleProvider) Schema(context.Context, framework.SchemaRequest, *framework.SchemaResponse) {}
func (idleProvider) Configure(context.Context, framework.ConfigureRequest, *framework.ConfigureResponse) {
}
func (idleProvider) DataSources(context.Context) []func() datasource.DataSource { return nil }

func (idleProvider) Resources(context.Context) (resources []func() resource.Resource) {
	for _, kind := range spec.Kinds {
		resources = append(resources, func() resource.Resource { return idleResource(kind) })
	}
	return resources
}

type idleResource spec.Kind

func (r idleResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "tejun_" + spec.Kind(r).Singular()
}

func (r idleResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Attributes, resp.Schema.Blocks = shape.Of(spec.Fields(spec.Kind(r).Type())).Schema()
	relax(nil, resp.Schema.Blocks)
}

func (idleResource) Create(context.Context, resource.CreateRequest, *resource.CreateResponse) {}
func (idleResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse)       {}
func (idleResource) Update(context.Context, resource.UpdateRequest, *resource.UpdateResponse) {}
func (idleResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

// relax makes attributes optional: the framework demands required ones even of an absent block.
func relax(attributes map[string]schema.Attribute, blocks map[string]schema.Block) {
	for name, a := range attributes {
		relaxed := reflect.New(reflect.TypeOf(a)).Elem()
		relaxed.Set(reflect.ValueOf(a))
		relaxed.FieldByName("Required").SetBool(false)
		relaxed.FieldByName("Optional").SetBool(true)
		attributes[name] = relaxed.Interface().(schema.Attribute)
	}
	for _, block := range blocks {
		switch block := block.(type) {
		case schema.SingleNestedBlock:
			relax(block.Attributes, block.Blocks)
		case schema.ListNestedBlock:
			relax(block.NestedObject.Attributes, block.NestedObject.Blocks)
		}
	}
}
