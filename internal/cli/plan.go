package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/internal/rules/review"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// planFlags adds the flags of a command that reads a Terraform plan, and may ask a server.
func (a *app) planFlags(cmd *cobra.Command, offline *bool) {
	cmd.Flags().BoolVar(offline, "offline", false, "ask no server, even if TEJUN_URL is set")
	a.jsonFlag(cmd)
	a.remote.addFlags(cmd.Flags())
	cmd.Flags().SortFlags = false
}

// loadPlan reads a plan and, if there is a server to ask, what that knows. Otherwise the server is nil.
func (a *app) loadPlan(cmd *cobra.Command, file string, offline bool) (*review.Plan, *review.Server, error) {
	plan, err := readPlan(cmd.InOrStdin(), file)
	if err != nil || offline || len(a.remote.config.URLs) == 0 {
		return plan, nil, err
	}
	server, err := a.askServer(cmd.Context(), plan)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; --offline goes by the plan alone", err)
	}
	return plan, server, nil
}

func readPlan(stdin io.Reader, file string) (plan *review.Plan, err error) {
	var data []byte
	if file == "-" {
		file = "standard input"
		data, err = io.ReadAll(stdin)
	} else {
		data, err = os.ReadFile(file)
	}
	if err != nil {
		return nil, err
	}
	if plan, err = review.ReadPlan(data); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return plan, nil
}

// askServer reads what a plan does not show: other states' definitions, history, and the runs in flight.
func (a *app) askServer(ctx context.Context, plan *review.Plan) (*review.Server, error) {
	c, err := a.connect()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	identity, err := c.WhoAmI(ctx)
	if err != nil {
		return nil, err
	}
	server := &review.Server{Definitions: map[spec.Kind][]json.RawMessage{}, Partial: !identity.ReadsAll}
	for _, kind := range spec.Kinds {
		if server.Definitions[kind], err = client.Collect(c.List(ctx, kind)); err != nil {
			return nil, err
		}
	}
	if server.Delegations, err = client.Collect(c.Delegations(ctx)); err != nil {
		return nil, err
	}
	server.InBundle = map[spec.Ref]bool{}
	for _, ref := range server.NamesInUse(plan) {
		holders, err := client.Collect(c.BundlesOf(ctx, ref))
		if err != nil {
			return nil, err
		}
		server.InBundle[ref] = len(holders) > 0
	}
	server.Zone, _ = schedule.Zone(identity.TimeZone) // nil for one that this machine lacks
	if server.Durations, err = client.Collect(c.Durations(ctx)); err != nil {
		return nil, err
	}
	server.Runs, err = client.Collect(c.Requests(ctx, wire.RequestFilter{State: spec.UnfinishedStates}))
	return server, err
}
