package provider

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tejun-scheduler/tejun/server/spec"
)

const bundleType = "tejun_bundle"

// A bundleServer adds tejun_bundle to a server. It speaks the protocol itself, since the framework's
// walks of a value with thousands of definitions would take far longer than Terraform's own work.
type bundleServer struct {
	frameworkServer
	provider *tejunProvider
}

// bundleSchema has dynamic attributes, so a definition costs Terraform only the attributes that it gives.
func bundleSchema() *tfprotov6.Schema {
	block := &tfprotov6.SchemaBlock{
		DescriptionKind: tfprotov6.StringKindMarkdown,
		Description: "Many definitions in one resource, saved in one transaction. Each is an object in the API's JSON shape, " +
			"under its name. Secrets stay in resources of their own. See [Bundles](../bundles.md).",
		Attributes: []*tfprotov6.SchemaAttribute{{
			Name: "name", Type: tftypes.String, Required: true, Description: "Unique among bundles: 1-128 letters, digits and _.@+-",
		}},
	}
	for _, kind := range spec.BundleKinds {
		block.Attributes = append(block.Attributes, &tfprotov6.SchemaAttribute{
			Name: kind.Plural(), Type: tftypes.DynamicPseudoType, Optional: true,
			Description: "A map of " + kind.Noun() + "s by name.",
		})
	}
	return &tfprotov6.Schema{Block: block}
}

func (s *bundleServer) GetMetadata(ctx context.Context, req *tfprotov6.GetMetadataRequest) (*tfprotov6.GetMetadataResponse, error) {
	resp, err := s.frameworkServer.GetMetadata(ctx, req)
	if err == nil {
		resp.Resources = append(resp.Resources, tfprotov6.ResourceMetadata{TypeName: bundleType})
	}
	return resp, err
}

func (s *bundleServer) GetProviderSchema(
	ctx context.Context, req *tfprotov6.GetProviderSchemaRequest,
) (*tfprotov6.GetProviderSchemaResponse, error) {
	resp, err := s.frameworkServer.GetProviderSchema(ctx, req)
	if err == nil {
		resp.ResourceSchemas[bundleType] = bundleSchema()
	}
	return resp, err
}

func (s *bundleServer) GetResourceIdentitySchemas(
	ctx context.Context, req *tfprotov6.GetResourceIdentitySchemasRequest,
) (*tfprotov6.GetResourceIdentitySchemasResponse, error) {
	resp, err := s.frameworkServer.GetResourceIdentitySchemas(ctx, req)
	if err == nil {
		resp.IdentitySchemas[bundleType] = &tfprotov6.ResourceIdentitySchema{
			IdentityAttributes: []*tfprotov6.ResourceIdentitySchemaAttribute{
				{Name: "name", Type: tftypes.String, RequiredForImport: true, Description: "The name of the bundle."},
			},
		}
	}
	return resp, err
}

// UpgradeResourceState hands the saved JSON back for Terraform to decode, less any kind that this provider
// does not know. The check of the state's origin then says that the provider is too old.
func (s *bundleServer) UpgradeResourceState(
	ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest,
) (*tfprotov6.UpgradeResourceStateResponse, error) {
	if req.TypeName != bundleType {
		return s.frameworkServer.UpgradeResourceState(ctx, req)
	}
	var saved map[string]json.RawMessage
	if err := json.Unmarshal(req.RawState.JSON, &saved); err != nil {
		return nil, err
	}
	maps.DeleteFunc(saved, func(name string, _ json.RawMessage) bool { return !bundleObject.HasAttribute(name) })
	state, err := json.Marshal(saved)
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: &tfprotov6.DynamicValue{JSON: state}}, err
}

func (s *bundleServer) UpgradeResourceIdentity(
	ctx context.Context, req *tfprotov6.UpgradeResourceIdentityRequest,
) (*tfprotov6.UpgradeResourceIdentityResponse, error) {
	if req.TypeName != bundleType {
		return s.frameworkServer.UpgradeResourceIdentity(ctx, req)
	}
	identity := &tfprotov6.ResourceIdentityData{IdentityData: &tfprotov6.DynamicValue{JSON: req.RawIdentity.JSON}}
	return &tfprotov6.UpgradeResourceIdentityResponse{UpgradedIdentity: identity}, nil
}

func (s *bundleServer) GenerateResourceConfig(
	ctx context.Context, req *tfprotov6.GenerateResourceConfigRequest,
) (*tfprotov6.GenerateResourceConfigResponse, error) {
	if req.TypeName != bundleType {
		return s.frameworkServer.GenerateResourceConfig(ctx, req)
	}
	return &tfprotov6.GenerateResourceConfigResponse{Config: req.State}, nil
}

func bundleIdentity(name string) *tfprotov6.ResourceIdentityData {
	text, _ := json.Marshal(map[string]string{"name": name}) // a string always encodes
	return &tfprotov6.ResourceIdentityData{IdentityData: &tfprotov6.DynamicValue{JSON: text}}
}

// etagKey holds, in a bundle's private state, the etag of the definitions that Terraform last saw.
const etagKey = "etag"

// bundlePrivate writes private state as the framework does, for privateValue to read.
func bundlePrivate(origin []byte, etag string) []byte {
	private, _ := json.Marshal(map[string][]byte{originKey: origin, etagKey: []byte(etag)}) // bytes always encode
	return private
}
