package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

// Markdown writes the report for a pull request, with what matters most first.
func (r *Report) Markdown() string {
	p := &page{}
	p.printf("## Tejun plan review\n\n%s\n", r.summary())
	section(p, "Errors", 12, r.Errors, Remark.markdown)
	section(p, "Deadlines", 4, r.Deadlines, DeadlineChange.markdown)
	section(p, "Warnings", 3, r.Warnings, Remark.markdown)
	section(p, "Runs that the apply starts", 4, r.Invocations, Invocation.markdown)
	section(p, "Fire times, to "+r.Until.Format("2 Jan 2006"), 11, r.Schedules, ScheduleChange.markdown)
	gains := slices.Concat(privilegeLines(r.Privileges), useLines(r.Uses))
	section(p, "Access", 10, gains, func(line string) string { return "- " + line + "\n" })
	section(p, "Hosts, buckets and secrets that the changes reach", 3, r.Reaches, Reach.markdown)
	section(p, "Stopped, since their user can do nothing", 3, r.Stopped, Remark.markdown)
	section(p, "Deleted, but still referred to", 5, r.Deleted, Deletion.markdown)
	section(p, "Changed flows", 21, r.changes(true), Change.flowMarkdown)
	section(p, "Other changes", 9, r.changes(false), Change.markdown)
	section(p, "Affected", 6, r.Impacts, Impact.markdown)
	section(p, "Owned by other states", 4, r.Foreign, Remark.markdown)
	section(p, "Runs in flight, which keep the old definitions", 3, r.InFlight, Run.markdown)
	section(p, "Unchecked", 5, r.Unchecked, Remark.markdown)
	if !r.WithServer && len(r.Changes) > 0 {
		p.printf("\nNo server was asked, so other states' definitions and runs in flight are not covered.\n")
	}
	return p.String()
}

func (r *Report) summary() string {
	parts := []string{"No errors"}
	if len(r.Errors) > 0 {
		parts[0] = "**" + count(len(r.Errors), "error", "errors") + "**"
	}
	if len(r.Changes) == 0 {
		parts = append(parts, "no definition changes")
	}
	for _, part := range []struct {
		finding   Finding
		one, many string
	}{
		{FoundDeadline, "deadline is missed", "deadlines are missed"},
		{FoundWarning, "warning", "warnings"},
		{FoundChange, "definition changes", "definitions change"},
		{FoundRun, "run starts", "runs start"},
		{FoundSchedule, "trigger fires differently", "triggers fire differently"},
		{FoundAccess, "gain of access", "gains of access"},
		{FoundStopped, "stopped by its user", "stopped by their users"},
		{FoundDeleted, "deleted but in use", "deleted but in use"},
		{FoundInFlight, "run in flight", "runs in flight"},
		{FoundUnchecked, "unchecked", "unchecked"},
	} {
		if n := r.Counts[part.finding]; n > 0 {
			parts = append(parts, count(n, part.one, part.many))
		}
	}
	return strings.Join(parts, " · ")
}

// changes lists the changes of flows, or the others. Those to what exists come before what is new.
func (r *Report) changes(flows bool) []Change {
	changes := slices.DeleteFunc(slices.Clone(r.Changes), func(c Change) bool { return (c.Diagram != "") != flows })
	order := []string{"delete", "rename", "replace", "update", "create", "forget", "import", "move"}
	slices.SortStableFunc(changes, func(a, b Change) int { return slices.Index(order, a.Action) - slices.Index(order, b.Action) })
	return changes
}

func (m Remark) markdown() string {
	if m.Definition == "" {
		return "- " + prose(m.Message) + "\n"
	}
	subject := code(m.Definition)
	if m.Step != "" {
		subject += ", step " + code(m.Step)
	}
	if m.Location != "" {
		subject += ", " + code(m.Location)
	}
	return fmt.Sprintf("- %s: %s\n", subject, prose(m.Message))
}

func (s ScheduleChange) markdown() string {
	text := "- " + code(s.Trigger) + " (" + prose(cmp.Or(s.TimeZone, "UTC")) + ")"
	if s.Calendar != "" {
		text += ", on " + code(s.Calendar)
	}
	zone, err := schedule.Zone(s.TimeZone)
	if err != nil {
		zone = time.UTC
	}
	clock := func(f Fire) string {
		return strings.TrimSuffix(f.At.In(zone).Format("Mon 2 Jan 2006 15:04:05"), ":00")
	}
	move := func(m Move) string {
		if m.From.At.Equal(m.To.At) {
			return fmt.Sprintf("%s is for the business date %s, not %s", clock(m.To), m.To.BusinessDate, m.From.BusinessDate)
		}
		return clock(m.From) + " → " + clock(m.To)
	}
	line := func(verb string, times []string, total int) {
		const shown = 4
		if total > 0 {
			text += fmt.Sprintf("\n  - **%d %s**: %s", total, verb, series(times[:min(len(times), shown)], total))
		}
	}
	line("lost", mapped(s.Lost, clock), s.LostCount)
	line("moved", mapped(s.Moved, move), s.MovedCount)
	line("gained", mapped(s.Gained, clock), s.GainedCount)
	if s.Note != "" {
		text += "\n  - " + prose(s.Note)
	}
	return text + "\n"
}

// privilegeLines gives a line to each role's joiners, and to each privilege that the same people gain.
func privilegeLines(gains []PrivilegeGain) (lines []string) {
	for len(gains) > 0 {
		g, on := gains[0], []string(nil)
		for len(gains) > 0 && g.sameButForOn(gains[0]) {
			on, gains = append(on, gains[0].On), gains[1:]
		}
		var who []string
		if len(g.Users) > 0 {
			who = append(who, codes(g.Users))
		}
		if len(g.Groups) > 0 {
			who = append(who, "the OIDC group "+codes(g.Groups))
		}
		people, what := strings.Join(who, " and "), code(g.Privilege)+" on "+codes(on)
		switch {
		case g.Privilege == "":
			lines = append(lines, fmt.Sprintf("The role %s takes in %s", code(g.Role), people))
		case !g.NewToRole:
			lines = append(lines, fmt.Sprintf("Through the role %s, %s will have %s", code(g.Role), people, what))
		case people == "":
			lines = append(lines, fmt.Sprintf("The role %s gains %s", code(g.Role), what))
		default:
			lines = append(lines, fmt.Sprintf("The role %s gains %s: %s", code(g.Role), what, people))
		}
	}
	return lines
}

func (g PrivilegeGain) sameButForOn(other PrivilegeGain) bool {
	return g.Role == other.Role && g.Privilege == other.Privilege && g.NewToRole == other.NewToRole &&
		slices.Equal(g.Users, other.Users) && slices.Equal(g.Groups, other.Groups)
}

func useLines(gains []UseGain) (lines []string) {
	for len(gains) > 0 {
		definition, uses := gains[0].Definition, []string(nil)
		for ; len(gains) > 0 && gains[0].Definition == definition; gains = gains[1:] {
			uses = append(uses, "the "+gains[0].Kind+" "+code(gains[0].Name))
		}
		lines = append(lines, code(definition)+" gains "+series(uses, len(uses)))
	}
	return lines
}

func (d Deletion) markdown() string {
	fate := "it is gone at once"
	if d.Retired {
		fate = "it is retired, and goes on serving them"
	}
	return fmt.Sprintf("- %s, by %s: %s\n", code(d.Definition), codes(d.ReferredBy), fate)
}

func (i Impact) markdown() string {
	if i.More {
		return fmt.Sprintf("- %s reaches %s and many more\n", code(i.Definition), codes(i.Reaches[:maxNames]))
	}
	return fmt.Sprintf("- %s reaches %s\n", code(i.Definition), codes(i.Reaches))
}

func (r Run) markdown() string {
	return fmt.Sprintf("- run %d of %s, for %s: %s\n", r.ID, code(r.Definition), prose(r.BusinessDate), prose(string(r.State)))
}
