package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"

	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A runAction submits a job or a job set, and waits for its result.
type runAction struct{ provider *tejunProvider }

type runAttributes struct {
	wire.Submission
	Detach      bool          `json:"detach" doc:"Return once it is submitted. Default: wait for its end, and fail unless that is SUCCEEDED or WARNING."`
	WaitTimeout spec.Duration `json:"wait_timeout" doc:"Fail if it has not ended after this long; the run itself goes on. Default: no limit."`
}

var runShape = shape.Of(shape.Fields[runAttributes]())

func (*runAction) Metadata(_ context.Context, _ action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = "tejun_run"
}

func (*runAction) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	attributes, _ := runShape.Schema()
	resp.Schema = schema.Schema{
		MarkdownDescription: "Submits a job or a job set, and waits for its result. Give one of `job` and `job_set`.",
		Attributes:          shape.Convert[schema.Attribute](attributes),
	}
}

func (*runAction) ValidateConfig(_ context.Context, req action.ValidateConfigRequest, resp *action.ValidateConfigResponse) {
	config, unknown := runShape.JSON(req.Config.Raw)
	_, err := parseRun(config, unknown)
	resp.Diagnostics = diagnose("Invalid run", err, runShape, config)
}

func parseRun(config shape.Document, unknown []string) (run runAttributes, err error) {
	isUnknown := func(f spec.Fault) bool { return slices.Contains(unknown, f.Location) }
	faults := slices.DeleteFunc(spec.Decode(config.Raw(), &run), isUnknown)
	mayBeGiven := slices.Contains(unknown, "job") || slices.Contains(unknown, "job_set")
	if !mayBeGiven && (run.Job == "") == (run.JobSet == "") {
		faults = append(faults, spec.Fault{Message: "give one of job and job_set"})
	}
	return run, invalid(faults)
}

func (r *runAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	config, _ := runShape.JSON(req.Config.Raw)
	run, err := parseRun(config, nil)
	var root wire.Request
	if err == nil {
		root, err = r.run(ctx, run, func(format string, args ...any) {
			resp.SendProgress(action.InvokeProgressEvent{Message: fmt.Sprintf(format, args...)})
		})
	}
	resp.Diagnostics = diagnose("The run of "+run.Ref().String()+" failed", err, runShape, config)
	if root.State == spec.Warning {
		resp.Diagnostics.AddWarning("The run of "+run.Ref().String()+" warned",
			fmt.Sprintf("Run %d ended WARNING. See: tejun show %[1]d", root.ID))
	}
}

func (r *runAction) run(ctx context.Context, run runAttributes, say func(format string, args ...any)) (wire.Request, error) {
	server, err := r.provider.client()
	if err != nil {
		return wire.Request{}, err
	}
	root, err := server.Submit(ctx, run.Submission)
	if err != nil {
		return root, err
	}
	say("Submitted as run %d", root.ID)
	if run.Detach {
		return root, nil
	}
	if limit := run.WaitTimeout.Or(0); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	ended, err := server.Wait(ctx, root.ID)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return root, fmt.Errorf("run %d has not ended after %s, and goes on. See: tejun why %[1]d", root.ID, run.WaitTimeout)
	case err != nil:
		return root, fmt.Errorf("run %d goes on, but its result is not known: %w", root.ID, err)
	case !ended.State.Passed():
		return ended, explain(ctx, server, ended)
	}
	say("Run %d ended %s", ended.ID, ended.State)
	return ended, nil
}

// explain names the steps that failed, if the server can tell them.
func explain(ctx context.Context, server *client.Client, root wire.Request) error {
	lines := []string{fmt.Sprintf("run %d ended %s. See: tejun why %[1]d", root.ID, root.State)}
	explanation, _ := server.Why(ctx, root.ID)
	for _, cause := range explanation.Causes {
		parts := []string{cause.Path, string(cause.State), cause.Reason, cause.Message}
		lines = append(lines, "  "+strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "))
	}
	return errors.New(strings.Join(lines, "\n"))
}
