package cli

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupRuns, stepsCommand) }

func stepsCommand(a *app) *cobra.Command {
	var filter wire.StepFilter
	cmd := &cobra.Command{
		Use:     "steps",
		Short:   "List each execution of a job or a job set, alone or as a step of any run, newest first",
		Example: "  tejun steps --job post --business-date 2027-03-31\n  tejun steps --agent db1 --state failed --since 12h",
		Args:    argsBetween(0, 0),
	}
	flags := cmd.Flags()
	stateFlag(cmd, &filter.State, "ERROR, ABORTED or EXPIRED")
	a.nameFlag(cmd, &filter.Job, "job", spec.Jobs, "only this `job`")
	a.nameFlag(cmd, &filter.JobSet, "job-set", spec.JobSets, "only this job `set`")
	flags.StringVar(&filter.BusinessDate, "business-date", "", "only those for this `date`")
	a.nameFlag(cmd, &filter.Agent, "agent", spec.Agents, "only jobs that have had a task on this `agent`")
	a.nameFlag(cmd, &filter.Target, "target", spec.Targets, "only those with this `target`")
	a.nameFlag(cmd, &filter.Application, "application", spec.Applications, "only those in this `application`")
	spanFlags(cmd, &filter.Since, &filter.Until, "created")
	limit := flags.IntP("limit", "n", 20, "the most to list")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		filter.Limit = pageFor(*limit)
		return stepListing.printNewest(a, c.Steps(ctx, filter), *limit)
	})
}

var stepListing = listing[wire.Request]{
	none:   "There are no such steps.",
	header: []string{"RUN", "PATH", "NAME", "STATE", "FOR", "STARTED", "TOOK", "AGENT", ""},
	row:    executionRow,
}

func executionRow(r wire.Request) []cell {
	row := append(cells(strconv.FormatInt(r.RootID, 10), r.Path, r.Ref().Name), stateCell(r.State))
	return append(row, cells(r.BusinessDate, clock(r.StartedAt), took(r, time.Now()), r.Agent, shorten(remarks(r)))...)
}
