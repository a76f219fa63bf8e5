package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupTriggers, nextCommand) }

func nextCommand(a *app) *cobra.Command {
	var horizon wire.Horizon
	cmd := &cobra.Command{
		Use:               "next [TRIGGER]",
		Short:             "Show a trigger's coming times or, with no name, every trigger's next",
		Example:           "  tejun next\n  tejun next month-end-close --count 12",
		Args:              argsBetween(0, 1),
		ValidArgsFunction: a.completeWith(names(spec.Triggers)),
	}
	cmd.Flags().IntVarP(&horizon.Count, "count", "n", 10, "how many times to show")
	cmd.Flags().Var(futureTime(&horizon.After), "after",
		"show those after this `time`: in 30 days as 30d, a date, or an RFC 3339 instant")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		switch {
		case len(args) == 0 && (cmd.Flags().Changed("count") || horizon.After != ""):
			return errors.New("--count and --after need the name of a trigger")
		case len(args) == 0:
			return triggerListing.printAll(a, c.TriggerStatuses(ctx))
		case horizon.Count < 1:
			return errors.New("--count must be 1 or more")
		}
		times, err := c.TriggerTimes(ctx, args[0], horizon)
		if err != nil {
			return err
		} else if a.json {
			return a.out.printJSON(times)
		}
		status, err := c.TriggerStatus(ctx, args[0])
		if err != nil {
			return err
		}
		a.printTimes(times)
		switch {
		case len(times.Times) == 0:
			a.hint("%s has no such times: it fires on events, or its schedule has ended.", status.Name)
		case status.State == "paused" || status.State == "disabled":
			a.hint("%s is %s, and does not fire until that changes.", status.Name, describeState(status))
		}
		return nil
	})
}

// printTimes shows times on the schedule's own clocks, and on this machine's where they differ.
func (a *app) printTimes(times wire.Times) {
	if len(times.Times) == 0 {
		return
	}
	zone, _ := schedule.Zone(times.TimeZone)
	zone = cmp.Or(zone, time.UTC)
	header, rows := []string{"TIME IN " + zone.String(), "FOR", ""}, make([][]cell, len(times.Times))
	for i, at := range times.Times {
		rows[i] = cells(at.In(zone).Format("Mon 2006-01-02 15:04:05 MST"), times.BusinessDates[i], "")
		if at.In(zone).Format(time.RFC3339) != at.Local().Format(time.RFC3339) {
			header[2], rows[i][2] = "HERE", cell{clock(at), faint}
		}
	}
	a.out.printTable(header, rows)
}

var triggerListing = listing[wire.TriggerStatus]{
	none:   "There are no triggers.",
	header: []string{"TRIGGER", "SUBMITS", "STATE", "NEXT", "LAST"},
	row:    triggerRow,
}

func triggerRow(status wire.TriggerStatus) []cell {
	row := cells(status.Name, status.Ref().Name, shorten(describeState(status)), clock(status.NextTime), "")
	if last := status.LastFiring; last != nil {
		row[4] = cell{fmt.Sprintf("%s %s", clock(last.ScheduledTime), last.Outcome), outcomeTones[last.Outcome]}
	}
	return row
}

func describeState(status wire.TriggerStatus) string {
	if status.State != "paused" {
		return status.State
	} else if status.PauseReason == "" {
		return "paused by " + status.PausedBy
	}
	return fmt.Sprintf("paused by %s (%s)", status.PausedBy, wire.Visible(status.PauseReason))
}
