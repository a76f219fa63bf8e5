package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A simpleOperation is an operation on a run, or on a step of it, that makes no new run.
type simpleOperation struct {
	operation            wire.Operation
	args, short, example string
}

func init() {
	for _, s := range []simpleOperation{
		{
			wire.Hold, "ID [PATH]", "Let running tasks finish, and start nothing more until resumed; a step need not have started",
			"tejun hold 412 --reason \"the feed is late\"\n  tejun hold 412 post/ledger",
		},
		{wire.Resume, "ID [PATH]", "Go on after a hold, or take back a terminate", "tejun resume 412"},
		{wire.Terminate, "ID", "Let running tasks finish, then end the run", "tejun terminate 412"},
		{wire.Cancel, "ID [PATH]", "Kill what runs, and end the run or the step", "tejun cancel 412\n  tejun cancel 412 post/ledger"},
		{
			wire.Skip, "ID [PATH]", "Have a step end SKIPPED when its turn comes, or go on past its failure",
			`tejun skip 412 post/notify --reason "sent by hand"`,
		},
		{wire.Unskip, "ID PATH", "Take back the skip of a step whose turn has not come", "tejun unskip 412 post/notify"},
		{wire.Release, "ID [PATH]", "Free a step from its not_before, not_after and needs", "tejun release 412 post/ledger"},
	} {
		register(groupOperations, s.command)
	}
	register(groupOperations, retryCommand)
	register(groupOperations, confirmStoppedCommand)
}

func (s simpleOperation) command(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               string(s.operation) + " " + s.args,
		Short:             s.short,
		Example:           "  " + s.example,
		Args:              argsBetween(1, len(strings.Fields(s.args))),
		ValidArgsFunction: a.completeWith(runsThenPaths(wire.StateActive)),
	}
	options := reasonFlag(cmd)
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		return a.operateAt(ctx, c, args, s.operation, *options)
	})
}

func retryCommand(a *app) *cobra.Command {
	const short = "Run a failed step again, while the rest of its run goes on"
	cmd := &cobra.Command{
		Use:               "retry ID [PATH] [PARAMETER=VALUE...]",
		Short:             short,
		Long:              short + ".\nWith other values, the approvals before the step are asked again.",
		Example:           "  tejun retry 412 post/ledger\n  tejun retry 412 post/ledger batch_size=500",
		Args:              argsBetween(1, -1),
		ValidArgsFunction: a.completeWith(runsThenPaths(wire.StateFailed)),
	}
	options := reasonFlag(cmd)
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		place := args[:1]
		if len(args) > 1 && !strings.Contains(args[1], "=") {
			place = args[:2]
		}
		options.Values, options.ListValues, err = valuesFor(ctx, c, args, len(place))
		if err != nil {
			return err
		}
		return a.operateAt(ctx, c, place, wire.Retry, *options)
	})
}

// valuesFor is parseValues for the run of the request that the first argument names.
func valuesFor(ctx context.Context, c *client.Client, args []string, from int) (map[string]string, map[string][]string, error) {
	given, err := parseValues(args, from)
	if err != nil || len(given) == 0 {
		return nil, nil, err
	}
	request, err := findRequest(ctx, c, args[:1])
	if err == nil && request.ID != request.RootID {
		request, err = c.Request(ctx, request.RootID)
	}
	if err != nil {
		return nil, nil, err
	}
	declared := slices.Values([]spec.Parameter(nil))
	if _, flow, err := findFlow(ctx, c, request.Ref().String()); err == nil { // it may have been deleted since
		declared = parametersBelow(ctx, c, flow)
	}
	values, lists := splitValues(given, declared)
	return values, lists, nil
}

func confirmStoppedCommand(a *app) *cobra.Command {
	const short = "Say that a step which is in doubt no longer runs, so that its locks are freed and it can run again"
	var agent string
	cmd := &cobra.Command{
		Use:               "confirm-stopped [ID [PATH]]",
		Short:             short,
		Long:              short + ".\nMake sure first: look on its host, or see that the host is off.",
		Example:           "  tejun confirm-stopped 412 post/ledger\n  tejun confirm-stopped --agent db1 --reason \"the host is off\"",
		Args:              argsBetween(0, 2),
		ValidArgsFunction: a.completeWith(runsThenPaths(wire.StateFailed)),
	}
	options := reasonFlag(cmd)
	a.nameFlag(cmd, &agent, "agent", spec.Agents, "every step that is in doubt on this `agent`")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		if len(args) > 0 { // TEJUN_AGENT may be set for another command
			return a.operateAt(ctx, c, args, wire.ConfirmStopped, *options)
		} else if agent == "" {
			return errors.New("name a run, a step of one, or with --agent an agent")
		}
		steps, err := c.ConfirmAgentStopped(ctx, agent, options.Reason)
		if err != nil {
			return err
		} else if a.json {
			return a.out.printJSON(steps)
		}
		for _, step := range steps {
			a.out.printf("%s is no longer in doubt.\n", wire.Visible(subject(step)))
		}
		a.hint("Nothing is in doubt on %s now.", agent)
		return nil
	})
}

// operateAt applies an operation to what the arguments `ID [PATH]` name.
func (a *app) operateAt(ctx context.Context, c *client.Client, args []string, operation wire.Operation, options wire.Options) error {
	id, err := parseID(args[0])
	if err != nil {
		return err
	}
	if len(args) > 1 {
		options.Path = args[1]
	}
	return a.operate(ctx, c, id, operation, options)
}

func (a *app) operate(ctx context.Context, c *client.Client, id int64, operation wire.Operation, options wire.Options) error {
	request, err := c.Operate(ctx, id, operation, options)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.printJSON(request)
	}
	a.printState(request)
	switch operation { // these two may leave the state and its reason as they were
	case wire.ConfirmStopped:
		a.out.printf("It is no longer in doubt. Check how much of its work was done before you run it again.\n")
	case wire.Release:
		a.out.printf("It is free of its not_before, not_after and needs.\n")
	default:
	}
	if effect := request.Effect; effect != nil && len(effect.LoseInput) > 0 {
		a.out.printf("It has no output, so these get no input from it: %s.\n", wire.Visible(some(effect.LoseInput)))
	}
	if effect := request.Effect; effect != nil && effect.Releases > 0 {
		a.out.printf("This releases %s waiting for it.\n", counted(effect.Releases, "other run"))
	}
	if request.State == spec.Holding || request.State == spec.Cancelling || request.State == spec.Terminating {
		a.hint("Tasks are still running. Watch them with: tejun show %d -f", request.ID)
	}
	return nil
}
