package cli

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupRuns, dayCommand) }

func dayCommand(a *app) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "day [DATE]",
		Short: "Forecast a business date: what is at risk and why, and when each step runs",
		Long: "Show every run of a business date, made or to come, on a timeline. Times that have happened are the real ones.\n" +
			"With no date it is the day in progress.",
		Example: "  tejun day\n  tejun day 2027-03-31 --json",
		Args:    argsBetween(0, 1),
	}
	cmd.Flags().BoolVar(&all, "all", false, allStepsHelp)
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		day, err := c.Day(ctx, append(args, "today")[0])
		if err != nil {
			return err
		}
		return a.printDay(day, all)
	})
}

const (
	allStepsHelp = "list every step of a large day, and not only those that decide a deadline"
	// manySteps is how many a day may have before only those that matter are listed.
	manySteps  = 200
	mostListed = 20 // of the steps at risk, and of those that cannot happen
)

func (a *app) printDay(day wire.Day, all bool) error {
	if a.json {
		return a.out.printJSON(day)
	}
	date, _ := schedule.ParseDate(day.BusinessDate)
	zone, err := schedule.Zone(day.TimeZone)
	if err != nil {
		zone = time.UTC
	}
	line := &timeline{date: date, zone: zone, width: 30}
	if width, _, isTerminal := a.out.size(); isTerminal {
		line.width = min(max(width-95, 12), 72)
	}
	steps := 0
	for _, run := range day.Runs {
		steps += len(run.Steps)
	}
	line.cover(day.Runs)
	a.out.printf("%s, in %s\n", a.out.paint(bold, date.Midnight().Format("Monday 2 January 2006")), zone)
	if len(day.Runs) == 0 {
		a.out.printf("No run is made or scheduled for this date.\n")
		return nil
	}
	a.printRisks(day, zone)
	var rows [][]cell
	for i := range day.Runs {
		for _, step := range day.Runs[i].Steps {
			if all || steps <= manySteps || step.Path == "" || step.Critical || !step.Deadline.IsZero() {
				rows = append(rows, line.row(&day.Runs[i], step))
			}
		}
	}
	a.out.printf("\n")
	a.out.printTable([]string{"STEP", "STATE", "START", "END", "LATE END", "DEADLINE", line.axis(), ""}, rows)
	if len(rows) < steps {
		a.hint("%d steps that decide no deadline are left out; --all lists them.", steps-len(rows))
	}
	return nil
}

// printRisks leads with what needs someone.
func (a *app) printRisks(day wire.Day, zone *time.Location) {
	var risks, nevers []string
	deadlines := 0
	for _, run := range day.Runs {
		for _, step := range run.Steps {
			if !step.Deadline.IsZero() && !step.Skipped {
				deadlines++
			}
			name := run.Name(step.Path)
			if step.AtRisk {
				risks = append(risks, step.Risk)
			} else if step.Never != "" && step.Blame == name {
				nevers = append(nevers, name+": "+step.Never)
			}
		}
	}
	if len(risks) == 0 && deadlines > 0 {
		a.out.printf("%s\n", a.out.paint(green, "No deadline is at risk."))
	}
	list := func(heading string, lines []string) {
		if len(lines) > 0 {
			a.out.printf("\n%s\n", a.out.paint(red, heading))
		}
		for _, line := range lines[:min(len(lines), mostListed)] {
			a.out.printf("  %s\n", wire.Visible(timesIn(zone, line)))
		}
		if len(lines) > mostListed {
			a.out.printf("  …and %d more, which --json lists\n", len(lines)-mostListed)
		}
	}
	list("At risk", risks)
	list("Cannot happen", nevers)
}

// A timeline draws steps between the first start and the last end of a day.
type timeline struct {
	date        schedule.Date
	zone        *time.Location
	first, last time.Time
	width       int
}

// cover stretches the timeline over all the work, and over the deadlines near it. A distant one would squash the work.
func (l *timeline) cover(runs []wire.DayRun) {
	const near = 6 * time.Hour
	var deadlines []time.Time
	for _, run := range runs {
		for _, step := range run.Steps {
			l.include(step.ExpectedStart, step.ExpectedEnd, step.LateEnd)
			deadlines = append(deadlines, step.Deadline)
		}
	}
	from, until := l.first.Add(-near), l.last.Add(near)
	l.include(slices.DeleteFunc(deadlines, func(at time.Time) bool { return at.Before(from) || at.After(until) })...)
}

func (l *timeline) include(times ...time.Time) {
	for _, at := range times {
		if !at.IsZero() && (l.first.IsZero() || at.Before(l.first)) {
			l.first = at
		}
		if at.After(l.last) {
			l.last = at
		}
	}
}

// clock writes a time, and how many days it is from the business date.
func (l *timeline) clock(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	local := at.In(l.zone)
	if days := schedule.DateOf(local) - l.date; days != 0 {
		return fmt.Sprintf("%s%+d", local.Format("15:04"), int(days))
	}
	return local.Format("15:04")
}

func (l *timeline) axis() string {
	first, last := l.clock(l.first), l.clock(l.last)
	return first + strings.Repeat(" ", max(l.width-len(first)-len(last), 1)) + last
}

func (l *timeline) column(at time.Time) int {
	return int(float64(l.width-1) * float64(at.Sub(l.first)) / float64(max(l.last.Sub(l.first), 1)))
}

// bar is solid for the expected time and shaded up to the late end, with a stroke at the deadline.
func (l *timeline) bar(step wire.DayStep) string {
	bar := slices.Repeat([]rune{'·'}, l.width)
	fill := func(from, to time.Time, mark rune) {
		if from.IsZero() || to.IsZero() {
			return
		}
		for i := l.column(from); i <= l.column(to); i++ {
			bar[i] = mark
		}
	}
	fill(step.ExpectedEnd, step.LateEnd, '░')
	fill(step.ExpectedStart, step.ExpectedEnd, '█')
	switch {
	case step.Deadline.IsZero():
	case step.Deadline.After(l.last):
		bar[l.width-1] = '>'
	case step.Deadline.Before(l.first):
		bar[0] = '<'
	default:
		fill(step.Deadline, step.Deadline, '|')
	}
	return string(bar)
}

func (l *timeline) row(run *wire.DayRun, step wire.DayStep) []cell {
	name, state := cell{run.Name(""), bold}, cell{}
	if step.Path != "" {
		depth := strings.Count(step.Path, "/") + 1
		name = cell{text: strings.Repeat("  ", depth) + path.Base(step.Path)}
	} else if run.RunID != 0 {
		name.text += fmt.Sprint(" #", run.RunID)
	}
	if step.State != "" {
		state = stateCell(step.State)
	}
	colour := plain
	switch {
	case step.AtRisk || step.Never != "":
		colour = red
	case step.State.Ended() || step.Skipped || step.NotReached:
		colour = faint
	case step.Critical:
		colour = yellow
	}
	row := []cell{name, state}
	for _, at := range []time.Time{step.ExpectedStart, step.ExpectedEnd, step.LateEnd, step.Deadline} {
		row = append(row, cell{text: l.clock(at)})
	}
	return append(row, cell{l.bar(step), colour}, cell{dayRemarks(run, step), colour})
}

func dayRemarks(run *wire.DayRun, step wire.DayStep) string {
	var remarks []string
	for _, remark := range []struct {
		holds bool
		text  string
	}{
		{step.Missed, "missed"},
		{step.AtRisk && !step.Missed, "at risk"},
		{step.Never != "", "never"},
		{step.ExpectedState != "", "ends " + string(step.ExpectedState)},
		{step.Critical, "critical"},
		{step.Skipped, "skipped"},
		{step.NotReached, "not reached"},
		{step.Guessed, "guessed"},
		{step.Path == "" && run.Superseded, "superseded"},
		{step.Path == "" && run.Truncated, "its later runs are left out"},
	} {
		if remark.holds {
			remarks = append(remarks, remark.text)
		}
	}
	return strings.Join(remarks, ", ")
}
