package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupRuns, runsCommand) }

func runsCommand(a *app) *cobra.Command {
	var filter wire.RequestFilter
	cmd := &cobra.Command{
		Use:     "runs",
		Short:   "List runs, newest first",
		Example: "  tejun runs --state failed --since 12h\n  tejun runs --job-set month-end-close --business-date 2027-03-31",
		Args:    argsBetween(0, 0),
	}
	flags := cmd.Flags()
	stateFlag(cmd, &filter.State, "what a notification of failed tells of")
	flags.BoolVar(&filter.Open, "open", false, "only runs that nobody has restarted or acknowledged")
	a.nameFlag(cmd, &filter.Job, "job", spec.Jobs, "only runs of this `job`")
	a.nameFlag(cmd, &filter.JobSet, "job-set", spec.JobSets, "only runs of this job `set`")
	a.nameFlag(cmd, &filter.Trigger, "trigger", spec.Triggers, "only runs that this `trigger` submitted")
	a.nameFlag(cmd, &filter.Application, "application", spec.Applications, "only runs in this `application`")
	flags.StringVar(&filter.Category, "category", "", "only this `category` and those below it")
	flags.StringVar(&filter.BusinessDate, "business-date", "", "only runs for this `date`")
	spanFlags(cmd, &filter.Since, &filter.Until, "submitted")
	limit := flags.IntP("limit", "n", 20, "the most runs to list")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		filter.Limit = pageFor(*limit)
		return runListing.printNewest(a, c.Requests(ctx, filter), *limit)
	})
}

var runListing = listing[wire.Request]{
	none:   "There are no such runs.",
	header: []string{"ID", "NAME", "STATE", "FOR", "SUBMITTED", "TOOK", "BY", ""},
	row:    runRow,
}

func runRow(r wire.Request) []cell {
	note := remarks(r)
	if r.RestartedBy != 0 {
		note = fmt.Sprintf("restarted as %d", r.RestartedBy)
	} else if r.Acknowledged != nil {
		note = strings.TrimSuffix("acknowledged by "+r.Acknowledged.By+": "+r.Acknowledged.Text, ": ")
	}
	row := append(cells(fmt.Sprint(r.ID), title(r)), stateCell(r.State))
	by := cmp.Or(r.Trigger, r.SubmittedBy)
	return append(row, cells(r.BusinessDate, clock(r.CreatedAt), took(r, time.Now()), by, shorten(note))...)
}
