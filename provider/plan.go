package provider

import (
	"bytes"
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// replacedByName says that a new name makes a new resource.
var replacedByName = []*tftypes.AttributePath{tftypes.NewAttributePath().WithAttributeName("name")}

// PlanResourceChange plans what Terraform proposes, less its secrets. A definition has no defaults
// to fill in, and the framework's search for them copies the whole value for each attribute.
func (s *server) PlanResourceChange(
	ctx context.Context, req *tfprotov6.PlanResourceChangeRequest,
) (*tfprotov6.PlanResourceChangeResponse, error) {
	c := s.collections[req.TypeName]
	if c == nil {
		return s.frameworkServer.PlanResourceChange(ctx, req)
	}
	resp := &tfprotov6.PlanResourceChangeResponse{
		PlannedState: req.ProposedNewState, PlannedPrivate: req.PriorPrivate, PlannedIdentity: req.PriorIdentity,
	}
	if err := c.provider.checkPlannedOrigin(ctx, req.PriorPrivate); err != nil {
		resp.Diagnostics = oneError("Cannot plan this "+c.kind.Noun(), err.Error())
		return resp, nil
	}
	bundled := privateValue(req.PriorPrivate, bundledKey) != nil
	if !bundled && len(req.PriorState.MsgPack) > 0 && bytes.Equal(req.PriorState.MsgPack, req.ProposedNewState.MsgPack) {
		return resp, nil
	}
	proposed, err := req.ProposedNewState.Unmarshal(c.shape.Type)
	if err != nil || proposed.IsNull() {
		return resp, err
	}
	prior, err := req.PriorState.Unmarshal(c.shape.Type)
	if err != nil {
		return nil, err
	}
	planned, renamed, err := c.plan(prior, proposed, privateValue(req.PriorPrivate, importedKey) != nil, bundled)
	if err != nil {
		return nil, err
	}
	if renamed {
		resp.RequiresReplace = replacedByName
	}
	if c.kind == spec.Connections && !planned.Equal(prior) {
		resp.Diagnostics, err = c.checkDSN(req.Config, prior)
		if err != nil {
			return nil, err
		}
	}
	state, err := tfprotov6.NewDynamicValue(c.shape.Type, planned)
	resp.PlannedState = &state
	return resp, err
}

func (c *collection) plan(prior, proposed tftypes.Value, imported, bundled bool) (planned tftypes.Value, renamed bool, err error) {
	planned, err = tftypes.Transform(proposed, func(at *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
		switch name, isAttribute := at.LastStep().(tftypes.AttributeName); {
		case spec.Field{Name: string(name)}.WriteOnly():
			return tftypes.NewValue(value.Type(), nil), nil
		case name == "version" && len(at.Steps()) == 1:
			return tftypes.NewValue(value.Type(), tftypes.UnknownValue), nil
		case isAttribute && imported && !value.IsNull():
			found, _, _ := tftypes.WalkAttributePath(prior, at)
			if before, is := found.(tftypes.Value); is && reencodes(before, value) {
				return before, nil
			}
		}
		return value, nil
	})
	if err != nil {
		return planned, false, err
	}
	after, unknown := c.shape.JSON(planned)
	c.provider.planned.Store(spec.Ref{Kind: c.kind, Name: after.Text("name")}, true)
	if prior.IsNull() {
		return planned, false, nil
	}
	before := c.document(prior)
	if !bundled && slices.Equal(unknown, []string{"version"}) && after.Without("version").Equal(before.Without("version")) {
		return prior, false, nil
	}
	return planned, after["name"] != before["name"], nil
}
