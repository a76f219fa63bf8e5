package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() {
	register(groupOperations, restartCommand)
	register(groupOperations, repeatCommand(wire.Resubmit, "Run everything again, with the same definitions and values"))
	register(groupOperations, repeatCommand(wire.Rerun, "Run everything again, with today's definitions"))
}

const watchesNewRun = ".\nIt watches the new run. " + exitCodes

func restartCommand(a *app) *cobra.Command {
	const short = "Go on from where a run failed, keeping what succeeded"
	var detach, dryRun bool
	cmd := &cobra.Command{
		Use:   "restart ID [PARAMETER=VALUE...]",
		Short: short,
		Long:  short + watchesNewRun,
		Example: "  tejun restart 412 --dry-run\n" +
			"  tejun restart 412 --definitions current\n" +
			"  tejun restart 412 --only report region=west\n" +
			`  tejun restart 412 --skip post/notify --reason "sent by hand"`,
		Args:              argsBetween(1, -1),
		ValidArgsFunction: a.completeWith(runsThenPaths(spec.EndedStates...)),
	}
	flags, options := cmd.Flags(), reasonFlag(cmd)
	flags.StringVar(&options.From, "from", "", "run the step at this `path` again, and all that follow it")
	flags.StringSliceVar(&options.Skip, "skip", nil, "have the step at this `path` end SKIPPED; repeat it for more")
	flags.Var((*pathList)(&options.Only), "only",
		"run just the step at this `path` again, and let every other result stand; repeat it for more")
	flags.Var((*pathList)(&options.Release), "release",
		"free the step at this `path` from its not_before, not_after and needs; repeat it for more")
	flags.Int64Var(&options.Revision, "revision", 0,
		"refuse it if the definitions have changed since the dry run that gave this `number`")
	flags.StringVar(&options.Definitions, "definitions", "", "`which` to use if they have changed: pinned, the run's own, or current")
	flags.BoolVar(&dryRun, "dry-run", false, "list what would run and what would be kept, and change nothing")
	forceFlag(cmd, &options.Force)
	detachFlag(cmd, &detach)
	for _, flag := range []string{"from", "skip", "only", "release"} {
		completeFlag(cmd, flag, cmd.ValidArgsFunction)
	}
	completeFlag(cmd, "definitions", choices("pinned", "current"))
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		id, err := parseID(args[0])
		if err != nil {
			return err
		}
		options.Values, options.ListValues, err = valuesFor(ctx, c, args, 1)
		if err != nil {
			return err
		}
		if dryRun {
			return a.previewRestart(ctx, c, id, *options)
		}
		return a.runAgain(ctx, c, id, wire.Restart, *options, detach)
	})
}

func repeatCommand(operation wire.Operation, short string) func(*app) *cobra.Command {
	return func(a *app) *cobra.Command {
		var detach bool
		cmd := &cobra.Command{
			Use:               string(operation) + " ID",
			Short:             short,
			Long:              short + watchesNewRun,
			Example:           "  tejun " + string(operation) + " 412",
			Args:              argsBetween(1, 1),
			ValidArgsFunction: a.completeWith(runsThenPaths(spec.EndedStates...)),
		}
		options := reasonFlag(cmd)
		forceFlag(cmd, &options.Force)
		detachFlag(cmd, &detach)
		return a.requestCommand(cmd, func(ctx context.Context, c *client.Client, request wire.Request) error {
			return a.runAgain(ctx, c, request.ID, operation, *options, detach)
		})
	}
}

func (a *app) runAgain(
	ctx context.Context, c *client.Client, id int64, operation wire.Operation, options wire.Options, detach bool,
) error {
	root, err := c.Operate(ctx, id, operation, options)
	if err != nil {
		return err
	}
	return a.started(ctx, c, root, detach)
}

func (a *app) previewRestart(ctx context.Context, c *client.Client, id int64, options wire.Options) error {
	preview, err := c.PreviewRestart(ctx, id, options)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.printJSON(preview)
	}
	var rows [][]cell
	add := func(verb cell, paths []string, count int) {
		for _, path := range paths {
			rows = append(rows, []cell{verb, {cmp.Or(path, "(the run's own task)"), plain}})
		}
		if count > len(paths) {
			rows = append(rows, []cell{verb, {"… and " + figure(count-len(paths)) + " more", faint}})
		}
	}
	add(cell{"keep", green}, preview.Kept, preview.KeptCount)
	add(cell{"run", cyan}, preview.Run, preview.RunCount)
	add(cell{"maybe", cyan}, preview.Maybe, preview.MaybeCount)
	add(cell{"hold", yellow}, preview.Held, 0)
	for _, failure := range preview.Failures {
		add(cell{"fail", red}, []string{describeFailure(failure)}, 0)
	}
	add(cell{"changed", yellow}, preview.Changed, 0)
	a.out.printRows(rows)
	runs := counted(preview.RunCount, "task")
	if preview.MaybeCount > 0 {
		runs += ", and maybe " + figure(preview.MaybeCount) + " more,"
	}
	a.hint("If all succeed, a restart runs %s and keeps %s. Nothing was started.", runs, counted(preview.KeptCount, "result"))
	a.hint("To restart with just these definitions, add --revision %d.", preview.Revision)
	return nil
}

func describeFailure(f wire.PreviewFailure) string {
	return fmt.Sprintf("%s would end %s: %s", cmp.Or(f.Path, "the run"), f.State, localTimes(f.Reason))
}
