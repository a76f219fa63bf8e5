package cli

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupRuns, showCommand) }

func showCommand(a *app) *cobra.Command {
	var follow, all bool
	cmd := &cobra.Command{
		Use:   "show ID [PATH]",
		Short: "Show a run, or a step of it, as a tree",
		Long: "Show a run, or a step of it, as a tree. A large one is folded to what failed, waits or runs.\n" +
			"With --json: every request, parents first. With --follow, the exit status is that of `tejun run`.",
		Example:           "  tejun show 412\n  tejun show 412 post/ledger\n  tejun show 412 -f",
		Args:              argsBetween(1, 2),
		ValidArgsFunction: a.completeWith(runsThenPaths()),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "watch it until it ends")
	cmd.Flags().BoolVar(&all, "all", false, "fold nothing")
	return a.requestCommand(cmd, func(ctx context.Context, c *client.Client, top wire.Request) (err error) {
		var outline wire.Outline
		switch {
		case follow:
			return a.watch(ctx, c, top)
		case a.json:
			outline.Requests, err = client.Collect(subtree(ctx, c, top))
		case all:
			outline, err = wholeOutline(ctx, c, top)
		default:
			outline, err = c.Outline(ctx, top.ID, outlineLines)
		}
		if err != nil {
			return err
		}
		if a.json {
			return a.out.printJSON(outline.Requests)
		}
		a.out.printLines(a.out.treeLines(outline, time.Now()))
		a.out.printRows(details(top))
		if len(outline.Folds) > 0 {
			a.hint("Open a step with `tejun show %d PATH`, or all of them with --all.", top.RootID)
		}
		return a.printNotes(ctx, c, top.ID)
	})
}

// wholeOutline has every request where an outline would fold some.
func wholeOutline(ctx context.Context, c *client.Client, top wire.Request) (wire.Outline, error) {
	outline, err := c.Outline(ctx, top.ID, mostOutlineLines)
	if err != nil {
		return outline, err
	}
	outline.Folds = nil
	outline.Requests, err = client.Collect(subtree(ctx, c, top))
	return outline, err
}

const mostOutlineLines = 1000

// details are the facts of a request that its line in a tree has no room for.
func details(r wire.Request) (rows [][]cell) {
	add := func(label, text string) {
		if text != "" {
			rows = append(rows, []cell{{label, faint}, {text, plain}})
		}
	}
	if whole := remarks(r); shorten(whole) != wire.Visible(whole) {
		add("in full", whole)
	}
	add("caused by", some(r.CausedBy))
	add("started", clock(r.StartedAt))
	add("ended", clock(r.EndedAt))
	add("agent", r.Agent)
	add("targets", some(r.Targets))
	for _, name := range slices.Sorted(maps.Keys(r.Values)) {
		add("value", name+" = "+r.Values[name])
	}
	for _, name := range slices.Sorted(maps.Keys(r.ListValues)) {
		add("list", name+" = "+some(r.ListValues[name]))
	}
	add("input", some(r.InputList))
	add("output", some(r.OutputList))
	for _, earlier := range r.Attempts {
		add("attempt "+strconv.Itoa(earlier.Attempt), strings.TrimSpace(string(earlier.State)+" at "+clock(earlier.EndedAt)+" "+
			remarks(wire.Request{ExitCode: earlier.ExitCode, Reason: earlier.Reason, Message: earlier.Message})))
	}
	if r.RestartedBy != 0 {
		add("restarted as", strconv.FormatInt(r.RestartedBy, 10))
	}
	if len(rows) > 0 {
		rows = slices.Insert(rows, 0, cells(""))
	}
	return rows
}
