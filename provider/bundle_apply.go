package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tejun-scheduler/tejun/server/client"
)

var errBundleChanged = errors.New("a definition in it has changed on the server since Terraform last saw it, " +
	"and all were left as they are.\n\nPlan again to see the change")

func (s *bundleServer) ApplyResourceChange(
	ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest,
) (*tfprotov6.ApplyResourceChangeResponse, error) {
	if req.TypeName != bundleType {
		return s.frameworkServer.ApplyResourceChange(ctx, req)
	}
	prior, err := decodeBundle(req.PriorState)
	if err != nil {
		return nil, err
	}
	planned, err := decodeBundle(req.PlannedState)
	if err != nil {
		return nil, err
	}
	resp := &tfprotov6.ApplyResourceChangeResponse{
		NewState: req.PriorState, Private: req.PlannedPrivate, NewIdentity: req.PlannedIdentity,
	}
	etag := string(privateValue(req.PlannedPrivate, etagKey))
	origin, err := s.provider.confirmOrigin(ctx, privateValue(req.PlannedPrivate, originKey))
	switch {
	case err != nil:
	case planned.Document == nil:
		err = s.delete(ctx, prior.name(), etag)
	case prior.Document == nil:
		etag, err = s.put(ctx, planned, client.IfNoneMatch(), alreadyExists(bundleType, planned.name()))
	default:
		etag, err = s.put(ctx, planned, client.IfETag(etag), errBundleChanged)
	}
	if err != nil {
		resp.Diagnostics = diagnoseBundle("Cannot apply bundle "+cmp.Or(planned.name(), prior.name()), err)
		return resp, nil
	}
	resp.NewState, resp.Private, resp.NewIdentity = req.PlannedState, bundlePrivate(origin, etag), nil
	if planned.Document != nil {
		resp.NewIdentity = bundleIdentity(planned.name())
	}
	return resp, nil
}

// put returns the new etag, or ifBroken if the precondition fails. It may fail only because a first try, whose reply
// was lost, has saved the bundle, and that is a success.
func (s *bundleServer) put(ctx context.Context, planned bundle, precondition client.Option, ifBroken error) (string, error) {
	server, err := s.provider.client()
	if err != nil {
		return "", err
	}
	var resent bool
	saved, err := server.PutBundle(ctx, planned.name(), planned.Raw(), precondition, client.Resent(&resent))
	if client.Status(err) != http.StatusPreconditionFailed {
		return saved.ETag, err
	}
	if resent {
		if stored, err := s.get(ctx, planned.name()); err == nil && stored.holdsSameAs(planned) {
			return stored.Text("etag"), nil
		}
	}
	return "", ifBroken
}

func (s *bundleServer) delete(ctx context.Context, name, etag string) error {
	server, err := s.provider.client()
	if err != nil {
		return err
	}
	switch err := server.DeleteBundle(ctx, name, client.IfETag(etag)); client.Status(err) {
	case http.StatusNotFound: // one who has lost a grant gets 403
		return nil
	case http.StatusPreconditionFailed:
		return errBundleChanged
	default:
		return err
	}
}

func (s *bundleServer) get(ctx context.Context, name string) (bundle, error) {
	server, err := s.provider.client()
	if err != nil {
		return bundle{}, err
	}
	raw, err := server.GetBundle(ctx, name)
	if err != nil {
		return bundle{}, err
	}
	return storedBundle(raw)
}

func (s *bundleServer) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	if req.TypeName != bundleType {
		return s.frameworkServer.ReadResource(ctx, req)
	}
	known, err := decodeBundle(req.CurrentState)
	if err != nil {
		return nil, err
	}
	resp := &tfprotov6.ReadResourceResponse{
		NewState: req.CurrentState, Private: req.Private, NewIdentity: bundleIdentity(known.name()),
	}
	var stored bundle
	origin, err := s.provider.confirmOrigin(ctx, privateValue(req.Private, originKey))
	if err == nil {
		stored, err = s.get(ctx, known.name())
	}
	switch gone := client.Status(err) == http.StatusNotFound; {
	case errors.Is(err, errUnknownServer):
		resp.Diagnostics = []*tfprotov6.Diagnostic{
			{Severity: tfprotov6.DiagnosticSeverityWarning, Summary: "Not refreshed", Detail: notRefreshed},
		}
	case gone && known.isEmpty(): // the server keeps nothing of an empty bundle
		resp.Private = bundlePrivate(origin, string(privateValue(req.Private, etagKey)))
	case gone:
		resp.NewState = &tfprotov6.DynamicValue{JSON: []byte("null")}
	case err != nil:
		resp.Diagnostics = diagnoseBundle("Cannot read bundle "+known.name(), err)
	default:
		resp.Private = bundlePrivate(origin, stored.Text("etag"))
		if !stored.holdsSameAs(known) {
			resp.NewState, err = refreshedBundle(req.CurrentState, known, stored)
			return resp, err
		}
	}
	return resp, nil
}

func (s *bundleServer) ImportResourceState(
	ctx context.Context, req *tfprotov6.ImportResourceStateRequest,
) (*tfprotov6.ImportResourceStateResponse, error) {
	if req.TypeName != bundleType {
		return s.frameworkServer.ImportResourceState(ctx, req)
	}
	name := req.ID
	if name == "" && req.Identity != nil {
		identity, err := req.Identity.IdentityData.Unmarshal(identityType)
		if err != nil {
			return nil, err
		}
		var attributes map[string]tftypes.Value
		if err := errors.Join(identity.As(&attributes), attributes["name"].As(&name)); err != nil {
			return nil, fmt.Errorf("reading the identity: %w", err)
		}
	}
	stored, err := s.get(ctx, name)
	if err != nil {
		return &tfprotov6.ImportResourceStateResponse{Diagnostics: diagnoseBundle("Cannot import bundle "+name, err)}, nil
	}
	state, err := refreshedBundle(nil, bundle{}, stored)
	imported := &tfprotov6.ImportedResource{TypeName: bundleType, State: state, Identity: bundleIdentity(name)}
	return &tfprotov6.ImportResourceStateResponse{ImportedResources: []*tfprotov6.ImportedResource{imported}}, err
}
