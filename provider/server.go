package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/tejun-scheduler/tejun/server/spec"
)

type frameworkServer interface {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
	tfprotov6.ActionServer
}

// A server is the framework's, but for the calls that it answers itself here, in plan.go, in
// generate.go and in shortcuts.go.
type server struct {
	frameworkServer
	collections map[string]*collection // by the resource's type
}

// New returns the provider, ready to be served.
func New(version string) tfprotov6.ProviderServer {
	p := &tejunProvider{version: version}
	s := &server{collections: map[string]*collection{}}
	for _, kind := range spec.Kinds {
		c := newCollection(p, kind)
		p.collections, s.collections[c.typeName()] = append(p.collections, c), c
	}
	s.frameworkServer = providerserver.NewProtocol6(p)().(frameworkServer)
	return &bundleServer{frameworkServer: s, provider: p}
}

// ValidateResourceConfig leaves every rule to the one validator. The framework's own pass would
// demand the required attributes of blocks that are absent.
func (s *server) ValidateResourceConfig(
	ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest,
) (*tfprotov6.ValidateResourceConfigResponse, error) {
	c := s.collections[req.TypeName]
	if c == nil {
		return s.frameworkServer.ValidateResourceConfig(ctx, req)
	}
	resp := &tfprotov6.ValidateResourceConfigResponse{}
	if req.ClientCapabilities == nil || !req.ClientCapabilities.WriteOnlyAttributesAllowed {
		resp.Diagnostics = oneError("Terraform is too old",
			"This provider needs Terraform 1.11 or OpenTofu 1.11, or later, which keep secrets out of plans.")
		return resp, nil
	}
	config, err := req.Config.Unmarshal(c.shape.Type)
	if err != nil {
		return nil, err
	}
	doc, unknown := c.shape.JSON(config)
	_, faults := spec.Parse(c.kind, doc.Raw(), unknown)
	if _, given := doc["version"]; given {
		faults = append(faults, versionGiven)
	}
	resp.Diagnostics = c.invalidAt(doc, faults)
	return resp, nil
}
