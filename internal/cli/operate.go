package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A steering is an operation on a request that has not ended.
type steering struct {
	operation            wire.Operation
	args, short, example string
	states               []spec.State // of the runs that completion offers
}

func init() {
	for _, s := range []steering{
		{
			wire.Hold, "ID [PATH]", "Let running tasks finish, and start no others until resumed",
			`tejun hold 412 --reason "the feed is late"`, spec.UnfinishedStates,
		},
		{
			wire.Resume, "ID [PATH]", "Go on after a hold, or take back a terminate",
			"tejun resume 412", []spec.State{spec.Hold, spec.Holding, spec.Terminating},
		},
		{wire.Terminate, "ID", "Let running tasks finish, then end the run", "tejun terminate 412", spec.UnfinishedStates},
		{wire.Cancel, "ID [PATH]", "Kill what runs, and end the run or the step", "tejun cancel 412\n  tejun cancel 412 post/ledger", spec.UnfinishedStates},
	} {
		register(groupOperations, s.command)
	}
}

func (s steering) command(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               string(s.operation) + " " + s.args,
		Short:             s.short,
		Example:           "  " + s.example,
		Args:              argsBetween(1, len(strings.Fields(s.args))),
		ValidArgsFunction: a.completeWith(runsThenPaths(s.states...)),
	}
	options := reasonFlag(cmd)
	return a.requestCommand(cmd, func(ctx context.Context, c *client.Client, request wire.Request) error {
		return a.operate(ctx, c, request.ID, s.operation, *options)
	})
}

func reasonFlag(cmd *cobra.Command) *wire.Options {
	var options wire.Options
	cmd.Flags().StringVar(&options.Reason, "reason", "", "why; this `text` is kept in the audit log")
	return &options
}

func (a *app) operate(ctx context.Context, c *client.Client, id int64, operation wire.Operation, options wire.Options) error {
	request, err := c.Operate(ctx, id, operation, options)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.printJSON(request)
	}
	a.printStanding(request)
	if request.State == spec.Holding || request.State == spec.Cancelling || request.State == spec.Terminating {
		a.hint("Tasks are still running. Watch them with: tejun show %d -f", request.ID)
	}
	return nil
}
