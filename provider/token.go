package provider

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"

	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A tokenResource issues a token that reaches neither the plan nor the state.
type tokenResource struct{ provider *tejunProvider }

type tokenAttributes struct {
	User        string        `json:"user" doc:"The user whose token it is. Default: the caller."`
	Agent       string        `json:"agent" doc:"The agent whose token it is, in place of a user."`
	TTL         spec.Duration `json:"ttl" doc:"How long it lasts, such as 1h or 90d. Default: the server's."`
	Description string        `json:"description" doc:"What it is for."`
	Keep        bool          `json:"keep" doc:"Let it live on until it expires, as one that is handed to an agent must. Default: it is revoked when Terraform is done."`

	ID        string    `json:"id" doc:"The id to revoke it by."`
	Token     string    `json:"token" sensitive:"true" doc:"The token."`
	ExpiresAt time.Time `json:"expires_at" doc:"When it expires (RFC 3339)."`
}

var tokenShape = shape.Of(shape.Fields[tokenAttributes]())

// revokeKey holds, between Open and Close, the id of a token that is not kept.
const revokeKey = "revoke"

func (*tokenResource) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = "tejun_token"
}

func (*tokenResource) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Issues a token for a user or an agent, anew on each plan and each apply. It is in no plan and no state.",
		Attributes:          shape.Convert[schema.Attribute](tokenShape.Results("user", "agent", "ttl", "description", "keep")),
	}
}

func (*tokenResource) ValidateConfig(
	_ context.Context, req ephemeral.ValidateConfigRequest, resp *ephemeral.ValidateConfigResponse,
) {
	config, _ := tokenShape.JSON(req.Config.Raw)
	var token tokenAttributes
	faults := spec.Decode(config.Raw(), &token)
	if token.User != "" && token.Agent != "" {
		faults = append(faults, spec.Fault{Location: "agent", Message: "cannot be given with user"})
	}
	resp.Diagnostics = diagnose("Invalid token", invalid(faults), tokenShape, config)
}

func (t *tokenResource) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	config, _ := tokenShape.JSON(req.Config.Raw)
	var issued shape.Document
	server, err := t.provider.client()
	if err == nil {
		err = server.Do(ctx, http.MethodPost, "/v1/tokens", config.Without("keep").Raw(), &issued)
	}
	if err == nil {
		result := shape.Document{"id": issued["id"], "token": issued["token"], "expires_at": issued["expires_at"]}
		maps.Copy(result, config)
		resp.Result.Raw, err = tokenShape.Value(result)
	}
	resp.Diagnostics = diagnose("Cannot issue the token", err, tokenShape, config)
	if err == nil && config["keep"] != true {
		resp.Diagnostics = resp.Private.SetKey(ctx, revokeKey, shape.Document{"id": issued["id"]}.Raw())
	}
}

func (t *tokenResource) Close(ctx context.Context, req ephemeral.CloseRequest, resp *ephemeral.CloseResponse) {
	private, _ := req.Private.GetKey(ctx, revokeKey) // it fails only for a reserved key
	if private == nil {
		return
	}
	if err := t.revoke(ctx, private); err != nil && client.Status(err) != http.StatusNotFound {
		resp.Diagnostics.AddWarning("Cannot revoke the token", err.Error()+". It lasts until it expires.")
	}
}

func (t *tokenResource) revoke(ctx context.Context, private []byte) error {
	var token wire.Token
	if err := json.Unmarshal(private, &token); err != nil {
		return err
	}
	server, err := t.provider.client()
	if err != nil {
		return err
	}
	return server.Do(ctx, http.MethodDelete, "/v1/tokens/"+url.PathEscape(token.ID), nil, nil)
}
