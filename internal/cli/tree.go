package cli

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// The lines that a tree takes beyond those of its outline: the heading, and the totals.
const treeMargin = 2

// A tree lays an outline out as rows.
type tree struct {
	children map[int64][]wire.Request
	folds    map[int64]wire.Counts
	upcoming map[string][]wire.Upcoming // by the path of their parent
	now      time.Time
	rows     [][]cell
}

// treeLines draws an outline: a heading, a line for each request and fold, and the totals.
func (s *screen) treeLines(outline wire.Outline, now time.Time) []string {
	t := tree{children: map[int64][]wire.Request{}, folds: map[int64]wire.Counts{}, now: now}
	top := outline.Requests[0]
	for _, r := range outline.Requests[1:] {
		t.children[r.ParentID] = append(t.children[r.ParentID], r)
	}
	for _, fold := range outline.Folds {
		t.folds[fold.ParentID] = fold.Counts
	}
	t.upcoming = map[string][]wire.Upcoming{}
	for _, step := range outline.Upcoming {
		parent := step.Path[:max(0, strings.LastIndexByte(step.Path, '/'))]
		t.upcoming[parent] = append(t.upcoming[parent], step)
	}
	t.add(top, title(top), "", "")
	lines := append([]string{s.paint(bold, heading(top))}, s.align(t.rows)...)
	if len(lines) > 2 {
		lines = append(lines, s.paint(faint, totals(outline)))
	}
	return lines
}

func (t *tree) add(r wire.Request, label, branch, indent string) {
	if r.Item != "" {
		label += " " + ansi.Truncate(wire.Visible(r.Item), 30, "…")
	}
	children, fold := t.children[r.ID], t.folds[r.ID]
	note, foldLine := remarks(r), 0
	if fold != nil && len(children) == 0 && r.State == spec.Succeeded && r.Path != "" {
		note = strings.TrimSuffix(counted(total(fold), "step")+"; "+note, "; ")
	} else if fold != nil {
		foldLine = 1
	}
	id := cell{fmt.Sprint("#", r.ID), faint}
	t.rows = append(t.rows, []cell{{branch + label, plain}, stateCell(r.State), {took(r, t.now), plain}, id, {shorten(note), plain}})

	var upcoming []wire.Upcoming
	if !r.State.Ended() {
		upcoming = t.upcoming[r.Path]
	}
	slices.SortStableFunc(children, func(a, b wire.Request) int { return cmp.Compare(a.Order, b.Order) })
	for i, child := range children {
		branch, deeper := branches(i == len(children)+foldLine+len(upcoming)-1)
		t.add(child, strings.TrimPrefix(child.Path, r.Path+"/"), indent+branch, indent+deeper)
	}
	if foldLine > 0 {
		branch, _ := branches(len(upcoming) == 0)
		t.rows = append(t.rows, []cell{{fmt.Sprintf("%s… %s more", indent+branch, figure(total(fold))), plain}, {tally(fold), faint}})
	}
	t.addUpcoming(upcoming, indent)
}

func (t *tree) addUpcoming(steps []wire.Upcoming, indent string) {
	for i, step := range steps {
		branch, deeper := branches(i == len(steps)-1)
		label := path.Base(step.Path)
		state, notes := cell{"· to come", faint}, []string{step.Hold, step.Skip}
		if step.Handler {
			state.text = "· on failure"
		}
		if step.Released {
			notes = append(notes, "released")
		}
		note := strings.Join(slices.DeleteFunc(notes, func(text string) bool { return text == "" }), "; ")
		t.rows = append(t.rows, []cell{{indent + branch + label, faint}, state, {}, {}, {shorten(note), yellow}})
		t.addUpcoming(t.upcoming[step.Path], indent+deeper)
	}
}

// branches are what stands before a line of the tree, and before the lines below it.
func branches(last bool) (branch, deeper string) {
	if last {
		return "└─ ", "   "
	}
	return "├─ ", "│  "
}

func totals(outline wire.Outline) string {
	text := counted(total(outline.Leaves), "step") + ": " + tally(outline.Leaves)
	if outline.MoreUpcoming > 0 {
		text += "; " + figure(outline.MoreUpcoming) + " more to come are not shown"
	}
	return text
}

func heading(r wire.Request) string {
	text := fmt.Sprintf("%s for %s", subject(r), r.BusinessDate)
	if r.RestartOf != 0 {
		text += fmt.Sprintf(", a restart of %d", r.RestartOf)
	}
	by := r.SubmittedBy
	if r.Trigger != "" && r.RestartOf == 0 { // a restart keeps the trigger, but a person made it
		by = "the trigger " + r.Trigger
	}
	return fmt.Sprintf("%s, by %s at %s", text, by, clock(r.CreatedAt))
}

func total(counts wire.Counts) (sum int) {
	for _, count := range counts {
		sum += count
	}
	return sum
}

func tally(counts wire.Counts) string {
	var parts []string
	for _, state := range spec.States {
		if counts[state] > 0 {
			parts = append(parts, figure(counts[state])+" "+string(state))
		}
	}
	return strings.Join(parts, ", ")
}
