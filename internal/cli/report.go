package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupRuns, reportCommand) }

func reportCommand(a *app) *cobra.Command {
	var filter wire.ReportFilter
	var asCSV bool
	cmd := &cobra.Command{
		Use:     "report",
		Short:   "Report on past business dates: deadlines, failures, what operators did, and jobs that are growing",
		Example: "  tejun report\n  tejun report --from 2027-03-01 --to 2027-03-31 --csv > march.csv",
		Args:    argsBetween(0, 0),
	}
	cmd.Flags().StringVar(&filter.From, "from", "", "the first business `date` (default: six days before the last)")
	cmd.Flags().StringVar(&filter.To, "to", "", "the last business `date` (default: today)")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV for a spreadsheet, one row for each finding")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		if asCSV && a.json {
			return errors.New("give --csv or --json, not both")
		}
		report, err := c.Report(ctx, filter)
		switch {
		case err != nil:
			return err
		case a.json:
			return a.out.printJSON(report)
		case asCSV:
			return report.WriteCSV(a.out)
		}
		a.printReport(report)
		return nil
	})
}

func seconds(count int64) string { return length(time.Duration(count) * time.Second) }

func slackCell(slack *int64) cell {
	switch {
	case slack == nil:
		return cell{}
	case *slack < 0:
		return cell{"-" + seconds(-*slack), red}
	}
	return cell{text: seconds(*slack)}
}

func (a *app) printReport(r wire.Report) {
	if len(r.Days) == 0 {
		a.out.printf("Nothing ran from %s to %s.\n", r.From, r.To)
		return
	}
	table := func(heading string, header []string, rows [][]cell) {
		if len(rows) > 0 {
			a.out.printf("%s\n", a.out.paint(bold, heading))
			a.out.printTable(header, rows)
			a.out.printf("\n")
		}
	}
	var days, deadlines, failures, operations, growing [][]cell
	for _, d := range r.Days {
		row := cells(d.BusinessDate, d.Category)
		for _, count := range []int{d.Runs, d.Met, d.Missed, d.Failures, d.Operations} {
			row = append(row, cell{text: strconv.Itoa(count)})
		}
		days = append(days, append(row, slackCell(d.LeastSlack)))
	}
	for _, d := range r.Deadlines {
		row := cells(d.BusinessDate, d.Step, clock(d.Deadline), d.Result())
		deadlines = append(deadlines, append(row, slackCell(d.Slack), cell{text: shorten(localTimes(d.Reason))}))
	}
	for _, f := range r.Failures {
		row := cells(f.BusinessDate, f.Step, fmt.Sprint(f.RunID))
		failures = append(failures, append(row, stateCell(f.State), cell{text: shorten(localTimes(f.Reason))}))
	}
	for _, o := range r.Operations {
		operations = append(operations, cells(o.BusinessDate, o.Name, fmt.Sprint(o.RunID), o.By, o.Operation, shorten(o.Detail)))
	}
	for _, g := range r.Growing {
		growing = append(growing, cells(g.Step, g.Job, seconds(g.Before), seconds(g.Lately)))
	}
	table(r.From+" to "+r.To, []string{"DATE", "CATEGORY", "RUNS", "MET", "MISSED", "FAILURES", "OPERATIONS", "LEAST SLACK"}, days)
	table("Deadlines", []string{"DATE", "STEP", "DEADLINE", "RESULT", "SLACK", ""}, deadlines)
	table("Failures", []string{"DATE", "STEP", "RUN", "STATE", ""}, failures)
	table("Operations", []string{"DATE", "NAME", "RUN", "BY", "OPERATION", ""}, operations)
	table("Growing", []string{"STEP", "JOB", "BEFORE", "LATELY"}, growing)
}
