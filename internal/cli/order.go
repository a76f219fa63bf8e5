package cli

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupTriggers, orderCommand) }

func orderCommand(a *app) *cobra.Command {
	var order wire.Order
	cmd := a.triggerCommand("order",
		"Make a business date's runs now, so that their steps can be held or skipped ahead of their times",
		"  tejun order nightly-close --business-date 2027-03-31\n  tejun skip 4021 revalue")
	cmd.Use, cmd.Args = "order TRIGGER [DATE]", argsBetween(1, 2)
	cmd.Flags().StringVar(&order.BusinessDate, "business-date", "", "the `date`, if it is not given after the trigger")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		if (len(args) == 2) == (order.BusinessDate != "") {
			return errors.New("give one business date, such as --business-date 2027-03-31")
		}
		if len(args) == 2 {
			order.BusinessDate = args[1]
		}
		runs, err := c.Order(ctx, args[0], order)
		if err != nil {
			return err
		}
		return orderListing.print(a, runs)
	})
}

var orderListing = listing[wire.Request]{
	none:   "The date is ordered, but you may not read its runs.",
	header: []string{"ID", "NAME", "STATE", "FOR", "TIME"},
	row: func(r wire.Request) []cell {
		row := append(cells(strconv.FormatInt(r.ID, 10), title(r)), stateCell(r.State))
		return append(row, cells(r.BusinessDate, clock(r.ScheduledTime))...)
	},
}
