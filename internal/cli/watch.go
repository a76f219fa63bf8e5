package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	// The lines of a tree that is printed once.
	outlineLines = 100
	// The least pause between two looks at a run: on a terminal, and in a log.
	livePause, loggedPause = 250 * time.Millisecond, 10 * time.Second
)

// pauseAfter is many times what the last look at a run took, so that a large one costs the server little.
func pauseAfter(look time.Duration) time.Duration {
	return min(max(livePause, 15*look), 30*time.Second)
}

// watch shows a request until it ends, and returns the exit status of its state.
func (a *app) watch(ctx context.Context, c *client.Client, request wire.Request) error {
	ended, err := a.showProgress(ctx, c, request)
	if ctx.Err() != nil {
		return fmt.Errorf("interrupted, but %d goes on: `tejun show %[1]d -f` watches it, `tejun cancel %[1]d` stops it", request.ID)
	}
	if err != nil {
		return fmt.Errorf("lost sight of %d, which may still be running: %w", request.ID, err)
	}
	if a.json {
		err = a.out.printJSON(ended)
	} else {
		err = a.printResult(ctx, c, ended)
	}
	switch {
	case err != nil || ended.State == spec.Succeeded:
		return err
	case ended.State == spec.Warning:
		return exitCode(3)
	}
	return exitCode(1)
}

func (a *app) printResult(ctx context.Context, c *client.Client, ended wire.Request) error {
	outline, err := c.Outline(ctx, ended.ID, outlineLines)
	if err != nil {
		return err
	}
	a.out.printLines(a.out.treeLines(outline, time.Now()))
	if ended.State == spec.Succeeded {
		return nil
	}
	explanation, err := c.Why(ctx, ended.ID)
	if err == nil {
		a.printExplanation(ctx, c, explanation)
	}
	return err
}

// showProgress redraws the tree on a terminal, and elsewhere notes each change of the totals.
func (a *app) showProgress(ctx context.Context, c *client.Client, request wire.Request) (wire.Request, error) {
	if a.json {
		return c.Wait(ctx, request.ID)
	}
	live := liveView{screen: a.out}
	var noted string
	for !request.State.Ended() {
		width, height, terminal := a.out.size()
		start := time.Now()
		outline, err := c.Outline(ctx, request.ID, min(max(height-treeMargin-1, 2), outlineLines))
		if err != nil {
			return request, err
		}
		pause := pauseAfter(time.Since(start))
		if terminal {
			// The steps to come take the lines that are left, since a view that scrolls cannot be drawn over.
			room := max(0, height-treeMargin-1-len(outline.Requests)-len(outline.Folds))
			outline.MoreUpcoming += max(0, len(outline.Upcoming)-room)
			outline.Upcoming = outline.Upcoming[:min(room, len(outline.Upcoming))]
			live.draw(a.out.treeLines(outline, time.Now()), width)
		} else {
			pause = max(pause, loggedPause)
			top := outline.Requests[0]
			// The totals are read before the requests, so beside an end state they may be out of date.
			note := fmt.Sprintf("%s is %s: %s", subject(top), top.State, tally(outline.Leaves))
			if note != noted && !top.State.Ended() {
				a.hint("%s", note)
				noted = note
			}
		}
		ended, err := c.WaitFor(ctx, request.ID, pause)
		if err != nil {
			return request, err
		}
		request = ended
	}
	live.draw(nil, 0)
	return request, nil
}

// A liveView is some lines at the foot of a terminal that are written over.
type liveView struct {
	screen *screen
	height int
}

// draw makes one write, and clears after the text, not before it, so nothing flickers.
func (v *liveView) draw(lines []string, width int) {
	var frame strings.Builder
	if v.height > 0 {
		frame.WriteString("\r" + ansi.CursorUp(v.height))
	}
	for _, line := range lines {
		frame.WriteString(ansi.Truncate(line, width-1, "…") + ansi.EraseLineRight + "\n")
	}
	if v.height > len(lines) {
		frame.WriteString(ansi.DeleteLine(v.height - len(lines)))
	}
	v.screen.printf("%s", frame.String())
	v.height = len(lines)
}

// started watches a new run or, if the caller would rather not, prints its id.
func (a *app) started(ctx context.Context, c *client.Client, root wire.Request, detach bool) error {
	switch {
	case !detach:
		return a.watch(ctx, c, root)
	case a.json:
		return a.out.printJSON(root)
	}
	a.out.printf("%d\n", root.ID)
	a.hint("%s is %s. Watch it with: tejun show %d -f", subject(root), root.State, root.ID)
	return nil
}
