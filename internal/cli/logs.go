package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupRuns, logsCommand) }

// A logPrinter prints logs as the flags ask.
type logPrinter struct {
	*app
	client         *client.Client
	follow, failed bool
	attempt, tail  int
}

func logsCommand(a *app) *cobra.Command {
	p := logPrinter{app: a}
	cmd := &cobra.Command{
		Use:   "logs ID [PATH]",
		Short: "Print a task's log, or those of all the tasks below a run or a step",
		Long: "Print a task's log, byte for byte. For a run or a step that is not a task, print the log of each task\n" +
			"below it under a heading. With --json: an object {request, path, text} for each line.",
		Example:           "  tejun logs 412 post/ledger -f\n  tejun logs 412 --failed --tail 50",
		Args:              argsBetween(1, 2),
		ValidArgsFunction: a.completeWith(runsThenPaths()),
	}
	flags := cmd.Flags()
	flags.BoolVarP(&p.follow, "follow", "f", false, "go on printing until it ends")
	flags.BoolVar(&p.failed, "failed", false, "only the tasks that ended ERROR or ABORTED")
	flags.IntVarP(&p.tail, "tail", "n", 0, "only the last `lines` of each log")
	flags.IntVar(&p.attempt, "attempt", 0, "the `number` of an earlier attempt, from 1")
	return a.requestCommand(cmd, func(ctx context.Context, c *client.Client, top wire.Request) error {
		p.client = c
		switch {
		case p.tail < 0 || p.attempt < 0:
			return errors.New("--tail and --attempt must be 1 or more")
		case p.tail > 0 && p.follow:
			return errors.New("give --tail or --follow, not both")
		case top.Task == "" && p.attempt > 0:
			return fmt.Errorf("%d is not a task, so it has no attempts: add a task's path", top.ID)
		case top.Task == "":
			return p.printBelow(ctx, top)
		case !hasLog(top) && !p.follow:
			a.hint("%s is %s, and has no log.", subject(top), top.State)
			return nil
		}
		return p.printLog(ctx, top, a.out)
	})
}

// printBelow prints one task after another, in the order in which they started.
func (p *logPrinter) printBelow(ctx context.Context, top wire.Request) error {
	printed := map[int64]bool{}
	var states []spec.State
	if p.failed {
		states = spec.StatesWhere(spec.State.Failed)
	}
	for {
		start := time.Now()
		tasks, err := client.Collect(subtree(ctx, p.client, top, states...))
		if err != nil {
			return err
		}
		pause := pauseAfter(time.Since(start))
		tasks = slices.DeleteFunc(tasks, func(r wire.Request) bool { return printed[r.ID] || !hasLog(r) })
		slices.SortStableFunc(tasks, func(a, b wire.Request) int { return a.StartedAt.Compare(b.StartedAt) })
		for _, task := range tasks {
			printed[task.ID] = true
			out := &headedWriter{to: p.out, heading: p.out.paint(bold, fmt.Sprintf("==> %s (#%d) <==", title(task), task.ID))}
			if err := cmp.Or(p.printLog(ctx, task, out), out.endLine()); err != nil {
				return err
			}
		}
		if !p.follow || top.State.Ended() {
			if len(printed) == 0 {
				p.hint("%s is %s, and has no such logs.", subject(top), top.State)
			}
			return nil
		}
		if top, err = p.client.WaitFor(ctx, top.ID, pause); err != nil {
			return err
		}
	}
}

func (p *logPrinter) printLog(ctx context.Context, task wire.Request, out io.Writer) error {
	if p.json {
		lines := &jsonLines{to: p.out, task: task}
		return cmp.Or(p.copyLog(ctx, task.ID, lines), lines.flush())
	}
	return p.copyLog(ctx, task.ID, out)
}

func (p *logPrinter) copyLog(ctx context.Context, id int64, out io.Writer) error {
	if p.tail > 0 {
		end, err := logEnd(ctx, p.client, id, p.attempt, p.tail)
		if err == nil {
			_, err = io.WriteString(out, end)
		}
		return err
	}
	skipped, err := p.client.Log(ctx, id, wire.LogQuery{Attempt: p.attempt, Follow: p.follow}, out)
	if skipped > 0 {
		p.hint("The log of %d passed the server's --log-cap: its first %s are gone.", id, counted(int(skipped), "byte"))
	}
	return err
}
