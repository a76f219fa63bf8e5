package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func (s *bundleServer) ValidateResourceConfig(
	ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest,
) (*tfprotov6.ValidateResourceConfigResponse, error) {
	if req.TypeName != bundleType {
		return s.frameworkServer.ValidateResourceConfig(ctx, req)
	}
	config, err := decodeBundle(req.Config)
	if err != nil {
		return nil, err
	}
	parsed, faults := spec.ParseBundle(config.Raw(), config.unknown)
	for _, member := range parsed.Members {
		if config.definition(member.Ref)["version"] != nil {
			faults = append(faults, member.Fault(versionGiven))
			break
		}
	}
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: diagnoseBundle("Invalid bundle", invalid(faults))}, nil
}

// PlanResourceChange plans what Terraform proposes, since a bundle has nothing computed.
func (s *bundleServer) PlanResourceChange(
	ctx context.Context, req *tfprotov6.PlanResourceChangeRequest,
) (*tfprotov6.PlanResourceChangeResponse, error) {
	if req.TypeName != bundleType {
		return s.frameworkServer.PlanResourceChange(ctx, req)
	}
	resp := &tfprotov6.PlanResourceChangeResponse{
		PlannedState: req.ProposedNewState, PlannedPrivate: req.PriorPrivate, PlannedIdentity: req.PriorIdentity,
	}
	if err := s.provider.checkPlannedOrigin(ctx, req.PriorPrivate); err != nil {
		resp.Diagnostics = diagnoseBundle("Cannot plan this bundle", err)
		return resp, nil
	}
	if bytes.Equal(req.PriorState.MsgPack, req.ProposedNewState.MsgPack) {
		return resp, nil
	}
	prior, err := decodeBundle(req.PriorState)
	if err != nil {
		return nil, err
	}
	proposed, err := decodeBundle(req.ProposedNewState)
	switch {
	case err != nil || proposed.Document == nil:
		return resp, err
	case len(proposed.unknown) == 0 && proposed.Equal(prior.Document):
		resp.PlannedState = req.PriorState // only nulls and types differ, as after an import
		return resp, nil
	case prior.Document != nil && proposed.name() != prior.name():
		resp.RequiresReplace = replacedByName
	}
	resp.Diagnostics = s.checkReferences(ctx, prior, proposed)
	return resp, nil
}

// diagnoseBundle reports an error, if there is one. Each fault goes on its own definition and attribute.
func diagnoseBundle(summary string, err error) (diags []*tfprotov6.Diagnostic) {
	if err == nil {
		return nil
	}
	problem, is := errors.AsType[*wire.Problem](err)
	if !is || len(problem.Errors) == 0 {
		return oneError(summary, err.Error())
	}
	for _, fault := range problem.Errors {
		diags = append(diags, bundleDiagnostic(tfprotov6.DiagnosticSeverityError, summary, fault))
	}
	return diags
}

// bundleDiagnostic restates a fault's place as HCL would: jobs["extract"].command.program.
func bundleDiagnostic(severity tfprotov6.DiagnosticSeverity, summary string, fault spec.Fault) *tfprotov6.Diagnostic {
	var path *tftypes.AttributePath
	if ref, at := fault.Place(); ref != (spec.Ref{}) {
		path = path.WithAttributeName(ref.Kind.Plural()).WithElementKeyString(ref.Name)
		fault.Location = strings.TrimSuffix(fmt.Sprintf("%s[%q].%s", ref.Kind.Plural(), ref.Name, at), ".")
	} else if bundleObject.HasAttribute(at) {
		path = path.WithAttributeName(at)
	}
	return &tfprotov6.Diagnostic{Severity: severity, Summary: summary, Detail: fault.Error(), Attribute: path}
}
