package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() {
	register(groupOperations, freezeCommand)
	register(groupOperations, thawCommand)
	register(groupRuns, freezesCommand)
}

func freezeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "freeze [SELECTOR...]",
		Short: "Let running tasks finish, and start no others until thawed",
		Long: "Let running tasks finish, and start no others until thawed. Triggers still fire, and their runs queue.\n" +
			"A selector is *, which is the default, or one like jobs/load, category/finance, agents/db1 or targets/*.",
		Example: "  tejun freeze --reason \"the rates are wrong\"\n  tejun freeze targets/db1 --until 2h",
	}
	var request wire.FreezeRequest
	cmd.Flags().StringSliceVar(&request.On, "on", nil, "a `selector`, as an argument is; may be repeated")
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why; each request that is frozen shows this `text`")
	cmd.Flags().Var(futureTime(&request.Until), "until", "when it ends by itself: a `time`, or a duration from now")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, selectors []string) error {
		request.On = append(request.On, selectors...)
		freeze, err := c.Freeze(ctx, request)
		if err != nil {
			return err
		}
		if a.json {
			return a.out.printJSON(freeze)
		}
		a.out.printf("Freeze %d holds on %s.\n", freeze.ID, some(freeze.On))
		a.hint("End it with: tejun thaw %d", freeze.ID)
		return nil
	})
}

func thawCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "thaw [ID]",
		Short:   "End a freeze; the ID may be left out if only one holds",
		Example: "  tejun thaw\n  tejun thaw 7",
		Args:    argsBetween(0, 1),
	}
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		freezes, err := client.Collect(c.Freezes(ctx))
		if err != nil {
			return err
		}
		thawed, err := freezeToThaw(freezes, args)
		if err != nil {
			return err
		}
		if err := c.Thaw(ctx, thawed.ID); err != nil {
			return err
		}
		if a.json {
			return a.out.printJSON(thawed)
		}
		a.out.printf("Freeze %d has ended.\n", thawed.ID)
		if thawed.Restore {
			a.hint("The runs that may have been done stay on hold. List them with: tejun runs --state HOLD")
		}
		if len(freezes) > 1 {
			a.hint("Others still hold. List them with: tejun freezes")
		}
		return nil
	})
}

func freezeToThaw(freezes []wire.Freeze, args []string) (wire.Freeze, error) {
	freezes = slices.DeleteFunc(slices.Clone(freezes), func(f wire.Freeze) bool { return f.MaintenanceWindow != "" })
	ids := make([]string, len(freezes))
	for i, f := range freezes {
		ids[i] = strconv.FormatInt(f.ID, 10)
	}
	switch {
	case len(args) > 0 && slices.Contains(ids, args[0]):
		return freezes[slices.Index(ids, args[0])], nil
	case len(args) > 0:
		return wire.Freeze{}, fmt.Errorf("no freeze that holds has the ID %q; list them with: tejun freezes", args[0])
	case len(freezes) == 0:
		return wire.Freeze{}, errors.New("no freeze holds; a maintenance window ends by itself, or when it is changed")
	case len(freezes) > 1:
		return wire.Freeze{}, fmt.Errorf("%d freezes hold, so give the ID of one: %s", len(freezes), some(ids))
	}
	return freezes[0], nil
}

func freezesCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "freezes",
		Short:   "List the freezes that hold, and the open maintenance windows",
		Example: "  tejun freezes",
		Args:    argsBetween(0, 0),
	}
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		return freezeListing.printAll(a, c.Freezes(ctx))
	})
}

var freezeListing = listing[wire.Freeze]{
	none:   "Nothing that you may read is frozen.",
	header: []string{"FREEZE", "ON", "BY", "SINCE", "UNTIL", "REASON"},
	row: func(f wire.Freeze) []cell {
		name := strconv.FormatInt(f.ID, 10)
		if f.MaintenanceWindow != "" {
			name = "window " + f.MaintenanceWindow
		}
		return cells(name, strings.Join(f.On, ", "), f.CreatedBy, clock(f.CreatedAt), clock(f.Until), f.Reason)
	},
}
