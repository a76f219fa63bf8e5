package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupRuns, runCommand) }

const exitCodes = "The exit status is 0 for SUCCEEDED, 3 for WARNING and 1 for anything else."

func runCommand(a *app) *cobra.Command {
	var (
		submission wire.Submission
		key        string
		priority   int
		detach     bool
	)
	cmd := &cobra.Command{
		Use:   "run NAME [PARAMETER=VALUE...]",
		Short: "Submit a job or a job set, and watch it",
		Long: "Submit a job or a job set, and watch it. An interrupt stops the watching, not the run.\n" + exitCodes + "\n\n" +
			"Repeat a list parameter for each item; given once with no value, it is the empty list.\n" +
			"Where a job and a job set share a name, write jobs/NAME or job-sets/NAME.",
		Example: "  tejun run month-end-close --business-date 2027-03-31\n" +
			"  tejun run extract region=west table=orders table=refunds\n" +
			"  id=$(tejun run backup --target db1 --detach)",
		Args:              argsBetween(1, -1),
		ValidArgsFunction: a.completeWith(flowsThenParameters),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&submission.Targets, "target", nil, "a `target` to run on; repeat it for more")
	flags.StringVar(&submission.BusinessDate, "business-date", "", "the `date` that the run is for (default: today at the server)")
	flags.StringArrayVar(&submission.InputList, "input-item", nil, "an `item` of the input list; repeat it for more")
	flags.StringVar(&submission.Name, "name", "", "a `name` for this run")
	flags.Var(futureTime(&submission.StartAt), "start-at",
		"start no earlier than this `time`: how long from now (2h), \"2027-03-31 22:00\", or an RFC 3339 instant")
	flags.IntVar(&priority, "priority", 0, "0 to 9, higher first (default: the definition's)")
	flags.BoolVar(&submission.Hold, "hold", false, "submit it on HOLD, and do not watch it")
	flags.StringVar(&key, "idempotency-key", "", "a second submission with this `key` finds the first run, and starts none")
	forceFlag(cmd, &submission.Force)
	detachFlag(cmd, &detach)
	completeFlag(cmd, "target", a.completeWith(names(spec.Targets)))
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		if flags.Changed("priority") {
			submission.Priority = &priority
		}
		given, err := parseValues(args, 1)
		if err != nil {
			return err
		}
		runnable, flow, err := findFlow(ctx, c, args[0])
		if err != nil {
			return err
		}
		submission.Runnable = runnable
		submission.Values, submission.ListValues = splitValues(given, parametersBelow(ctx, c, flow))
		var options []client.Option
		if key != "" {
			options = append(options, client.IdempotencyKey(key))
		}
		root, err := c.Submit(ctx, submission, options...)
		if err != nil {
			return err
		}
		return a.started(ctx, c, root, detach || submission.Hold)
	})
}

func flowsThenParameters(ctx context.Context, c *client.Client, args []string) (found []cobra.Completion) {
	if len(args) == 0 {
		return names(spec.JobSets, spec.Jobs)(ctx, c, args)
	}
	_, flow, err := findFlow(ctx, c, args[0])
	if err != nil {
		return nil
	}
	for parameter := range parametersBelow(ctx, c, flow) {
		if parameter.ReadOnly {
			continue
		}
		for _, value := range parameter.Allowed {
			found = append(found, suggestion(parameter.Name+"="+value, parameter.Description))
		}
		if len(parameter.Allowed) == 0 {
			found = append(found, suggestion(parameter.Name+"=", parameter.Description))
		}
	}
	return found
}
