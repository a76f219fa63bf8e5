package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() {
	register(groupTriggers, backfillCommand)
	register(groupTriggers, fireCommand)
	register(groupTriggers, func(a *app) *cobra.Command {
		return pauseCommand(a, "pause", "Stop a trigger from firing; an apply does not undo it", (*client.Client).Pause)
	})
	register(groupTriggers, func(a *app) *cobra.Command {
		return pauseCommand(a, "unpause", "Let a paused trigger fire again; what it skipped is not made up", (*client.Client).Unpause)
	})
}

func (a *app) triggerCommand(verb, short, example string) *cobra.Command {
	return &cobra.Command{
		Use: verb + " TRIGGER", Short: short, Example: example,
		Args: argsBetween(1, 1), ValidArgsFunction: a.completeWith(names(spec.Triggers)),
	}
}

// A pauseCall is Client.Pause or Client.Unpause.
type pauseCall func(c *client.Client, ctx context.Context, name, reason string) (wire.TriggerStatus, error)

func pauseCommand(a *app, verb, short string, call pauseCall) *cobra.Command {
	var reason string
	cmd := a.triggerCommand(verb, short, "  tejun "+verb+` month-end-close --reason "ledger migration"`)
	cmd.Flags().StringVar(&reason, "reason", "", "why; the `text` is recorded")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		status, err := call(c, ctx, args[0], reason)
		if err != nil {
			return err
		} else if a.json {
			return a.out.printJSON(status)
		}
		a.out.printf("%s is %s\n", status.Name, describeState(status))
		if status.State == "active" && !status.NextTime.IsZero() {
			a.hint("It fires next at %s.", clock(status.NextTime))
		}
		return nil
	})
}

func backfillCommand(a *app) *cobra.Command {
	var request wire.Backfill
	cmd := a.triggerCommand("backfill", "Submit, in order, the times of a past range whose work is not done",
		"  tejun backfill daily-load --from 2027-03-01 --to 2027-03-05 --dry-run\n"+
			"  tejun backfill hourly-feed --from 2027-03-01T09:00:00+09:00")
	cmd.Flags().StringVar(&request.From, "from", "", "the first business `date`, or an RFC 3339 instant")
	cmd.Flags().StringVar(&request.To, "to", "", "the last business `date` or instant (default: now)")
	cmd.Flags().BoolVar(&request.Force, "force", false, "submit every time of the range, even if its work has been done")
	cmd.Flags().Var((*pathList)(&request.Release), "release",
		"free the step at this `path`, or with * every step, of its times and needs; repeat it for more")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only show the times")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		if request.From == "" {
			return errors.New("give the start of the range, such as --from 2027-03-01")
		}
		result, err := c.Backfill(ctx, args[0], request)
		if err != nil {
			return err
		} else if a.json {
			return a.out.printJSON(result)
		}
		a.printTimes(result.Times)
		verb := "Queued"
		if request.DryRun {
			verb = "Would queue"
		} else if len(result.BusinessDates) > 0 {
			defer a.hint("Follow them with: tejun firings %s", args[0])
		}
		a.out.printf("%s %s; %s had a run already.\n", verb, counted(len(result.BusinessDates), "time"), figure(result.AlreadyRun))
		a.printLeftOut(result)
		return nil
	})
}

// printLeftOut says what was found for the first few times that a backfill has not queued, those in doubt first.
func (a *app) printLeftOut(result wire.Backfilled) {
	const shown = 20
	if result.Unknown > 0 {
		a.out.printf("%s left out, since Tejun cannot know whether the work was done.\n", counted(result.Unknown, "more time"))
	}
	var rows [][]cell
	for _, unknown := range []bool{true, false} {
		for _, left := range result.LeftOut {
			if left.Unknown == unknown && len(rows) < shown {
				rows = append(rows, cells(clock(left.Time), left.BusinessDate, left.Reason))
			}
		}
	}
	if len(rows) == 0 {
		return
	}
	a.out.printTable([]string{"LEFT OUT", "FOR", "WHY"}, rows)
	if more := len(result.LeftOut) - len(rows); more > 0 {
		a.hint("--json lists the other %s.", figure(more))
	}
	a.hint("Restart a run that has failed. --force submits every time of the range regardless.")
}

func fireCommand(a *app) *cobra.Command {
	var call wire.Fire
	cmd := a.triggerCommand("fire", "Fire a webhook trigger", "  tejun fire on-upload --input-item /srv/inbox/rates.csv")
	cmd.Flags().StringArrayVar(&call.InputList, "input-item", nil, "an `item` of the run's input list; repeat it for more")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		firing, err := c.Fire(ctx, args[0], call)
		if err != nil {
			return err
		} else if a.json {
			return a.out.printJSON(firing)
		}
		return firingListing.print(a, []wire.Firing{firing})
	})
}
