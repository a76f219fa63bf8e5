package cli

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() {
	register(groupTriggers, func(a *app) *cobra.Command {
		cmd := a.triggerCommand("firings", "List a trigger's firings, and why any made no run", "  tejun firings month-end-close")
		return recordsCommand(a, cmd, (*client.Client).Firings, a.printFirings)
	})
	register(groupTriggers, func(a *app) *cobra.Command {
		return recordsCommand(a, &cobra.Command{
			Use: "deliveries NOTIFICATION", Short: "List how a notification's messages have fared", Example: "  tejun deliveries on-call",
			Args: argsBetween(1, 1), ValidArgsFunction: a.completeWith(names(spec.Notifications)),
		}, (*client.Client).Deliveries, a.printDeliveries)
	})
}

// recordsCommand lists the newest records of the definition that its argument names.
func recordsCommand[T any](a *app, cmd *cobra.Command, list func(*client.Client, context.Context, string) iter.Seq2[T, error], show func([]T)) *cobra.Command {
	limit := cmd.Flags().IntP("limit", "n", 20, "the most to list, newest first")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		if *limit < 1 {
			return errors.New("--limit must be 1 or more")
		}
		records, err := first(list(c, ctx, args[0]), *limit)
		switch {
		case err != nil:
			return err
		case a.json:
			return a.out.printJSON(records)
		case len(records) == 0:
			a.hint("%s has no %s yet.", args[0], cmd.Name())
		default:
			show(records)
		}
		return nil
	})
}

var outcomeTones = map[wire.Outcome]tone{wire.FiringHeld: magenta, wire.FiringSkipped: yellow, wire.FiringRefused: red}

func (a *app) printFirings(firings []wire.Firing) {
	rows := make([][]cell, len(firings))
	for i, f := range firings {
		rows[i] = cells(clock(f.ScheduledTime), f.BusinessDate, string(f.Source), string(f.Outcome), "", cmp.Or(f.Reason, f.Cause))
		if rows[i][3].tone = outcomeTones[f.Outcome]; f.RunID != 0 {
			rows[i][4].text = strconv.FormatInt(f.RunID, 10)
		}
	}
	a.out.printTable([]string{"TIME", "FOR", "BY", "OUTCOME", "RUN", ""}, rows)
}

func (a *app) printDeliveries(deliveries []wire.Delivery) {
	rows := make([][]cell, len(deliveries))
	for i, d := range deliveries {
		rows[i] = cells(clock(d.CreatedAt), d.Event, d.State, strconv.Itoa(d.Attempts), clock(d.NextAttempt), d.Error)
		if d.Error != "" {
			rows[i][2].tone = red
		}
	}
	a.out.printTable([]string{"TIME", "EVENT", "STATE", "ATTEMPTS", "NEXT ATTEMPT", ""}, rows)
}
