// Package provider is Tejun's Terraform provider. One resource, one data source and one list
// resource serve every kind of definition; their schemas are derived from the spec types.
package provider

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/tejun-scheduler/tejun/server/client"
)

// Address is the source that a configuration names in required_providers.
const Address = "terraform.local/tejun/tejun"

var errUnknownServer = errors.New("the provider's configuration is not known until apply")

var notRefreshed = "The plan is against the saved state, as " + errUnknownServer.Error() + "."

type tejunProvider struct {
	version     string
	collections []*collection
	connection  atomic.Pointer[connection]
	planned     sync.Map // has each spec.Ref that this plan has been seen to create or keep, for a bundle to refer to
}

// A connection is a client, or why there is none. The reason is told only when a call is needed, so
// that a configuration can be validated and planned with no server.
type connection struct {
	client *client.Client
	err    error

	site, plannedSite siteLookup // the second makes one try only
}

func (p *tejunProvider) client() (*client.Client, error) {
	if c := p.connection.Load(); c != nil {
		return c.client, c.err
	}
	return nil, errUnknownServer
}

func (p *tejunProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "tejun", p.version
}

func (p *tejunProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Declares the jobs, flows, schedules and access rules of a Tejun scheduler.",
		Attributes: map[string]schema.Attribute{
			"url": schema.StringAttribute{Optional: true,
				MarkdownDescription: "The server's URL, or several joined by commas. Default: `TEJUN_URL`."},
			"token": schema.StringAttribute{Optional: true, Sensitive: true,
				MarkdownDescription: "A Tejun token, or a CI system's OIDC token. Default: `TEJUN_TOKEN`."},
			"token_file": schema.StringAttribute{Optional: true,
				MarkdownDescription: "A file that holds the token, in place of `token`. It is read for each call, " +
					"so it may be renewed during an apply. Default: `TEJUN_TOKEN_FILE`, unless `token` is set."},
			"ca_file": schema.StringAttribute{Optional: true,
				MarkdownDescription: "A file of PEM certificates to trust in place of the system's. Default: `TEJUN_CA_FILE`."},
		},
	}
}

func (p *tejunProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	if !req.Config.Raw.IsFullyKnown() {
		p.connection.Store(nil)
		return
	}
	var config struct {
		URL       types.String `tfsdk:"url"`
		Token     types.String `tfsdk:"token"`
		TokenFile types.String `tfsdk:"token_file"`
		CAFile    types.String `tfsdk:"ca_file"`
	}
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	url := orEnv(config.URL, "TEJUN_URL")
	if url == "" {
		p.connection.Store(&connection{err: errors.New("no server is given: set TEJUN_URL, or url in the provider block")})
		return
	}
	token, tokenFile := config.Token.ValueString(), config.TokenFile.ValueString()
	if config.Token.IsNull() && config.TokenFile.IsNull() {
		token, tokenFile = os.Getenv("TEJUN_TOKEN"), os.Getenv("TEJUN_TOKEN_FILE")
	} else if token != "" && tokenFile != "" {
		resp.Diagnostics.AddError("Invalid provider configuration", "give token or token_file, not both")
		return
	}
	allowHTTP, _ := strconv.ParseBool(os.Getenv("TEJUN_ALLOW_HTTP"))
	c, err := client.New(client.Config{
		URLs: []string{url}, Token: token, TokenFile: tokenFile, CAFile: orEnv(config.CAFile, "TEJUN_CA_FILE"),
		AllowHTTP: allowHTTP, UserAgent: fmt.Sprintf("terraform-provider-tejun/%s Terraform/%s", p.version, req.TerraformVersion),
	})
	if err != nil {
		resp.Diagnostics.AddError("Invalid provider configuration", err.Error())
	}
	p.connection.Store(&connection{client: c, err: err})
}

// orEnv falls back only on null: a variable that was left empty must not reach another server.
func orEnv(value types.String, variable string) string {
	if value.IsNull() {
		return os.Getenv(variable)
	}
	return value.ValueString()
}

func (p *tejunProvider) Resources(context.Context) []func() resource.Resource {
	return forEachKind(p, func(c *collection) resource.Resource { return &definitionResource{c} })
}

func (p *tejunProvider) ListResources(context.Context) []func() list.ListResource {
	return forEachKind(p, func(c *collection) list.ListResource { return &definitionList{c} })
}

func (p *tejunProvider) DataSources(context.Context) []func() datasource.DataSource {
	sources := forEachKind(p, func(c *collection) datasource.DataSource { return &definitionSource{c} })
	return append(sources, func() datasource.DataSource { return &requestSource{p} })
}

func (p *tejunProvider) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return &tokenResource{p} }}
}

func (p *tejunProvider) Actions(context.Context) []func() action.Action {
	return []func() action.Action{func() action.Action { return &runAction{p} }}
}

func (p *tejunProvider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{
		func() function.Function { return nextFires{} },
		func() function.Function { return holidayDates{} },
	}
}

func forEachKind[T any](p *tejunProvider, build func(*collection) T) []func() T {
	factories := make([]func() T, len(p.collections))
	for i, c := range p.collections {
		factories[i] = func() T { return build(c) }
	}
	return factories
}
