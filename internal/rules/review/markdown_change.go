package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	maxDifferences = 10
	maxDiffLines   = 12 // on each side
	maxEntryBytes  = 5000
)

var pastTense = map[string]string{
	"create": "created", "update": "updated", "replace": "replaced", "rename": "renamed", "delete": "deleted",
	"forget": "dropped from the state, and left on the server", "import": "imported", "move": "unchanged",
	"add": "added", "remove": "removed", "change": "changed",
}

func (c Change) title() string {
	text := code(c.Definition) + " is " + pastTense[c.Action]
	if c.RenamedFrom != "" {
		text += " from " + code(c.RenamedFrom)
	}
	if c.Imported && c.Action != "import" {
		text += " as it is imported"
	}
	if c.MovedFrom != "" {
		text += fmt.Sprintf(", and moves from %s to %s", code(c.MovedFrom), code(c.Address))
	}
	return text
}

func (c Change) markdown() string {
	return "- " + c.title() + "\n" + differenceList(c.Differences, "  ")
}

func (c Change) flowMarkdown() string {
	text := "#### " + c.title() + "\n\n" + differenceList(c.Differences, "")
	if c.Action != "create" { // the diagram of a new flow says it all
		text += bullets(c.Steps, "", maxItems, func(step StepChange) string {
			return fmt.Sprintf("step %s (%s) is %s\n%s",
				code(step.ID), prose(step.Runs), pastTense[step.Action], differenceList(step.Differences, "  "))
		}) + "\n"
	}
	return text + "```mermaid\n" + c.Diagram + "```\n\n"
}

// bullets writes a list of no more than so many items, and no longer than one entry should be.
func bullets[T any](items []T, indent string, most int, write func(T) string) string {
	var out strings.Builder
	for i, item := range items {
		text := write(item)
		if i == most || (i > 0 && out.Len()+len(text) > maxEntryBytes) {
			return fmt.Sprintf("%s%s- …and %d more\n", &out, indent, len(items)-i)
		}
		out.WriteString(indent + "- " + text)
	}
	return out.String()
}

func differenceList(differences []Difference, indent string) string {
	return bullets(differences, indent, maxDifferences, func(d Difference) string { return d.markdown(indent + "  ") })
}

func (d Difference) markdown(indent string) string {
	name := code(d.Attribute)
	oldText, _ := d.Before.(string)
	newText, _ := d.After.(string)
	oldItems, _ := d.Before.([]any)
	newItems, _ := d.After.([]any)
	gained, lost := without(newItems, oldItems), without(oldItems, newItems)
	switch {
	case strings.Contains(oldText+newText, "\n") || (oldText != "" && max(len(oldText), len(newText)) > maxValueRunes):
		return name + ":\n" + lineDiff(oldText, newText, indent)
	case d.Before == nil:
		return fmt.Sprintf("%s is set to %s\n", name, value(d.After))
	case d.After == nil:
		return fmt.Sprintf("%s is removed; it was %s\n", name, value(d.Before))
	case len(oldItems) > 0 && len(newItems) > 0 && len(gained)+len(lost) > 0:
		var parts []string
		if len(gained) > 0 {
			parts = append(parts, "gains "+codes(gained))
		}
		if len(lost) > 0 {
			parts = append(parts, "loses "+codes(lost))
		}
		return name + " " + strings.Join(parts, "; ") + "\n"
	}
	return fmt.Sprintf("%s: %s → %s\n", name, value(d.Before), value(d.After))
}

func plain(v any) string {
	if text, isText := v.(string); isText && text != "" && text == strings.TrimSpace(text) {
		return text
	}
	return compact(v)
}

func value(v any) string { return code(plain(v)) }

// without lists the items of a list that another lacks.
func without(items, others []any) []string {
	has := map[string]bool{}
	for _, other := range others {
		has[plain(other)] = true
	}
	return slices.DeleteFunc(mapped(items, plain), func(item string) bool { return has[item] })
}

// lineDiff shows the lines from the first that differs to the last.
func lineDiff(before, after, indent string) string {
	old, now := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	for len(old) > 0 && len(now) > 0 && old[0] == now[0] {
		old, now = old[1:], now[1:]
	}
	for len(old) > 0 && len(now) > 0 && old[len(old)-1] == now[len(now)-1] {
		old, now = old[:len(old)-1], now[:len(now)-1]
	}
	var body strings.Builder
	write := func(sign string, lines []string) {
		for _, line := range lines[:min(len(lines), maxDiffLines)] {
			line = strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")
			body.WriteString(indent + sign + wire.Visible(shorten(line)) + "\n")
		}
		if len(lines) > maxDiffLines {
			fmt.Fprintf(&body, "%s%s…and %d more lines\n", indent, sign, len(lines)-maxDiffLines)
		}
	}
	write("- ", old)
	write("+ ", now)
	fence := indent + fenceFor(body.String(), len("```"))
	return fence + "diff\n" + body.String() + fence + "\n"
}
