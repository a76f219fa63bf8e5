package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupRuns, whyCommand) }

const (
	causesShown   = 10
	causesWithLog = 3
	logLinesShown = 8
)

func whyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "why ID [PATH]",
		Short:             "Say what a run waits for, or what failed and what a restart would run",
		Example:           "  tejun why 412",
		Args:              argsBetween(1, 2),
		ValidArgsFunction: a.completeWith(runsThenPaths()),
	}
	return a.requestCommand(cmd, func(ctx context.Context, c *client.Client, request wire.Request) error {
		explanation, err := c.Why(ctx, request.ID)
		if err != nil {
			return err
		}
		if a.json {
			return a.out.printJSON(explanation)
		}
		a.printState(explanation.Request)
		a.printExplanation(ctx, c, explanation)
		return a.printNotes(ctx, c, request.ID)
	})
}

// printState says in one sentence where a request stands.
func (a *app) printState(r wire.Request) {
	state := a.out.paint(stateCell(r.State).tone, string(r.State))
	text := "is " + state
	if r.State.Ended() {
		text = fmt.Sprintf("ended %s at %s", state, clock(r.EndedAt))
	}
	if r.Failing {
		text += ", and a step has failed that will fail it"
	}
	if r.Reason != "" {
		text += ": " + wire.Visible(localTimes(r.Reason))
	}
	a.out.printf("%s %s.\n", wire.Visible(subject(r)), strings.TrimSuffix(text, "."))
}

func (a *app) printExplanation(ctx context.Context, c *client.Client, explanation wire.Explanation) {
	causes := explanation.Causes[:min(len(explanation.Causes), causesShown)]
	for i, cause := range causes {
		if i <= causesWithLog {
			a.out.printf("\n")
		}
		a.printCause(cause)
		if i < causesWithLog {
			a.printLogEnd(ctx, c, cause)
		}
	}
	if more := len(explanation.Causes) - len(causes) + explanation.More; more > 0 {
		a.out.printf("… and %s more\n", figure(more))
	}
	if restart := explanation.Restart; restart.RunsAnything() || restart != nil && len(restart.Failures) > 0 {
		a.out.printf("\n")
		a.printPreview(*explanation.Restart)
	}
	run := explanation.Request
	if run.ID != run.RootID {
		var err error
		run, err = c.Request(ctx, run.RootID)
		if err != nil {
			return // what would help depends on the run
		}
	}
	if rows := nextSteps(run, explanation); len(rows) > 0 {
		a.out.printf("\n")
		a.out.printRows(rows)
	}
}

func (a *app) printCause(r wire.Request) {
	state := stateCell(r.State)
	line := a.out.paint(state.tone, state.text) + " " + a.out.paint(bold, title(r))
	if r.Item != "" {
		line += " (" + shorten(r.Item) + ")"
	}
	if r.Agent != "" {
		line += " on " + wire.Visible(r.Agent)
	}
	if length := took(r, time.Now()); length != "" && r.State.Ended() {
		line += " after " + length
	} else if length != "" {
		line += " for " + length
	}
	if remarks := remarks(r); remarks != "" {
		line += ": " + wire.Visible(remarks)
	}
	a.out.printf("%s\n", line)
}

func (a *app) printLogEnd(ctx context.Context, c *client.Client, r wire.Request) {
	if !hasLog(r) {
		return
	}
	end, err := logEnd(ctx, c, r.ID, 0, logLinesShown)
	if err != nil {
		end = "(the log cannot be read: " + err.Error() + ")"
	}
	for line := range strings.Lines(end) {
		a.out.printf("  %s %s\n", a.out.paint(faint, "│"), shorten(legible(line)))
	}
}

func (a *app) printPreview(preview wire.Preview) {
	list := func(label, noun string, paths []string, count int) []cell {
		if text := firstOf(paths, count); text != "" {
			return cells(label, counted(count, noun)+": "+text)
		}
		return cells(label, counted(count, noun))
	}
	rows := [][]cell{
		list("A restart would run", "task", preview.Run, preview.RunCount),
		list("and keep", "result", preview.Kept, preview.KeptCount),
	}
	if preview.MaybeCount > 0 {
		rows = slices.Insert(rows, 1, list("maybe", "task", preview.Maybe, preview.MaybeCount))
	}
	if len(preview.Held) > 0 {
		rows = append(rows, []cell{{"and hold", yellow}, {some(preview.Held), plain}})
	}
	if len(preview.Failures) > 0 {
		rows = append(rows, []cell{{"but", red}, {describeFailure(preview.Failures[0]), plain}})
	}
	if len(preview.Changed) > 0 {
		rows = append(rows, []cell{{"Changed since", yellow}, {some(preview.Changed), plain}})
	}
	a.out.printRows(rows)
}
