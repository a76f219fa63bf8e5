package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/backoff"
)

// killPatience is how long a process may take to die of KILL.
const killPatience = 5 * time.Second

// Kill ends a tree: TERM, then after grace KILL. It reports whether there was anything to end, and
// fails unless it has seen that nothing is left.
func (c *Connection) Kill(tree Tree, grace time.Duration) (signalled bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), grace+cleanUpLimit)
	defer cancel()
	defer c.closeOnCancel(ctx)()

	h := &hunt{conn: c, tree: tree}
	if err := h.look(); err != nil {
		return false, err
	}
	signalled = len(h.members) > 0
	if signalled && grace > 0 {
		// A stopped process would not see TERM. What starts during the grace is left alone: it may be the clean-up.
		err = errors.Join(h.signal("TERM", "CONT"), h.repeat(grace, func() error { return nil }))
	}
	if err == nil {
		err = h.repeat(killPatience, func() error { return h.signal("KILL") })
	}
	if err == nil && len(h.members) > 0 {
		err = fmt.Errorf("the processes %v could not be killed", h.members)
	}
	if err == nil {
		_, _ = c.ask("rm -rf " + quote(tree.Scratch)) // it holds no secret
	}
	return signalled, err
}

// A hunt follows a tree from one look at the host's processes to the next.
type hunt struct {
	conn    *Connection
	tree    Tree
	group   int // that of the wrapper, for as long as it has members
	members []int
}

// repeat acts and looks again, until no member is left or the time has passed.
func (h *hunt) repeat(length time.Duration, act func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), length)
	defer cancel()
	pace := backoff.Pace{First: 10 * time.Millisecond, Longest: 500 * time.Millisecond}
	for len(h.members) > 0 && ctx.Err() == nil {
		if err := act(); err != nil {
			return err
		}
		_ = pace.Wait(ctx) // there is one more look at the end
		if err := h.look(); err != nil {
			return err
		}
	}
	return nil
}

// signal starts with the whole group, so that a program dies no later than what feeds it. No process gets one signal twice.
func (h *hunt) signal(names ...string) error {
	var script strings.Builder
	for _, name := range names {
		if h.group != 0 && name == "KILL" {
			fmt.Fprintf(&script, "kill -s KILL -- -%d\n", h.group)
		}
		for _, pid := range h.members {
			fmt.Fprintf(&script, "kill -s %s %d\n", name, pid)
		}
	}
	_, err := h.conn.ask(script.String())
	return err
}

// look reads the table of processes and, on Linux, which of them have the mark in their environment.
func (h *hunt) look() error {
	answer, err := h.conn.ask(fmt.Sprintf("COLUMNS=200 ps -A -o pid= -o ppid= -o pgid= -o args=\ngrep -l %s /proc/[0-9]*/environ",
		quote(markVariable+"="+h.tree.Mark)))
	if err != nil {
		return err
	}
	table, marked := parseProcesses(answer)
	if len(table) == 0 {
		return errors.New("the host has no ps, or one that does not follow POSIX")
	}
	h.follow(table, marked)
	return nil
}

type process struct {
	pid, parent, group int
	command            string
}

func parseProcesses(answer string) (table []process, marked []int) {
	for line := range strings.Lines(answer) {
		line = strings.TrimSpace(line)
		if number, isPath := strings.CutPrefix(line, "/proc/"); isPath {
			pid, _ := strconv.Atoi(strings.TrimSuffix(number, "/environ"))
			marked = append(marked, pid)
			continue
		}
		p := process{command: line}
		_, err := fmt.Sscan(line, &p.pid, &p.parent, &p.group)
		if err == nil && !strings.HasSuffix(line, "<defunct>") {
			table = append(table, p)
		}
	}
	return table, marked
}

// follow picks the wrapper's group, those that bear the mark or were members before, and all that descend from these.
func (h *hunt) follow(table []process, marked []int) {
	for _, p := range table {
		if strings.HasSuffix(p.command, "/bin/sh -s "+h.tree.name()) {
			h.group = p.group
		}
	}
	var members []int
	children, groupLives := map[int][]int{}, false
	for _, p := range table {
		inGroup := h.group != 0 && p.group == h.group
		groupLives = groupLives || inGroup
		if inGroup || slices.Contains(marked, p.pid) || slices.Contains(h.members, p.pid) {
			members = append(members, p.pid)
		} else {
			children[p.parent] = append(children[p.parent], p.pid)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, children[members[i]]...)
	}
	if !groupLives {
		h.group = 0 // its id may now be another's
	}
	h.members = members
}
