package cli

import (
	"cmp"
	"context"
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
		return recordsCommand(a, cmd, (*client.Client).Firings, firingListing)
	})
	register(groupTriggers, func(a *app) *cobra.Command {
		return recordsCommand(a, &cobra.Command{
			Use:               "deliveries NOTIFICATION",
			Short:             "List how a notification's messages have fared",
			Example:           "  tejun deliveries on-call",
			Args:              argsBetween(1, 1),
			ValidArgsFunction: a.completeWith(names(spec.Notifications)),
		}, (*client.Client).Deliveries, deliveryListing)
	})
}

// recordsCommand lists the newest records of the definition that its argument names.
func recordsCommand[T any](
	a *app, cmd *cobra.Command, list func(*client.Client, context.Context, string) iter.Seq2[T, error], l listing[T],
) *cobra.Command {
	limit := cmd.Flags().IntP("limit", "n", 20, "the most to list, newest first")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		return l.printNewest(a, list(c, ctx, args[0]), *limit)
	})
}

var outcomeTones = map[wire.Outcome]tone{wire.FiringHeld: magenta, wire.FiringSkipped: yellow, wire.FiringRefused: red}

var firingListing = listing[wire.Firing]{
	none:   "It has not fired yet.",
	header: []string{"TIME", "FOR", "BY", "OUTCOME", "RUN", ""},
	row:    firingRow,
}

func firingRow(f wire.Firing) []cell {
	var run cell
	if f.RunID != 0 {
		run.text = strconv.FormatInt(f.RunID, 10)
	}
	row := cells(clock(f.ScheduledTime), f.BusinessDate, string(f.Source))
	return append(row, cell{string(f.Outcome), outcomeTones[f.Outcome]}, run, cell{text: cmp.Or(localTimes(f.Reason), f.Cause)})
}

var deliveryListing = listing[wire.Delivery]{
	none:   "It has had nothing to send yet.",
	header: []string{"TIME", "EVENT", "STATE", "ATTEMPTS", "NEXT ATTEMPT", ""},
	row:    deliveryRow,
}

func deliveryRow(d wire.Delivery) []cell {
	row := cells(clock(d.CreatedAt), d.Event, d.State, strconv.Itoa(d.Attempts), clock(d.NextAttempt), d.Error)
	if d.Error != "" {
		row[2].tone = red
	}
	return row
}
