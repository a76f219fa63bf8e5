package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tejun-scheduler/tejun/server/console/wording"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// title is what a person calls a request: a run by its name, any other by its path.
func title(r wire.Request) string { return cmp.Or(r.Path, r.Name, r.Ref().Name) }

// subject names a request in a sentence.
func subject(r wire.Request) string {
	if r.ID == r.RootID {
		return fmt.Sprintf("Run %d (%s)", r.ID, title(r))
	}
	return fmt.Sprintf("Step %s of run %d", r.Path, r.RootID)
}

// stateCell is a state with a sign, so that it reads without colour too.
func stateCell(state spec.State) cell {
	sign, tone := "●", cyan
	switch state {
	case spec.Succeeded:
		sign, tone = "✓", green
	case spec.Warning:
		sign, tone = "!", yellow
	case spec.Error, spec.Aborted, spec.Expired:
		sign, tone = "✗", red
	case spec.Cancelled, spec.Terminated:
		sign, tone = "■", magenta
	case spec.Blocked, spec.Hold, spec.Holding:
		sign, tone = "◆", yellow
	case spec.Skipped:
		sign, tone = "»", faint
	case spec.Waiting, spec.Ready:
		sign, tone = "○", faint
	}
	return cell{sign + " " + string(state), tone}
}

// remarks is what else there is to say of a request's state.
func remarks(r wire.Request) string {
	var parts []string
	if r.Reused {
		parts = append(parts, "kept")
	}
	if r.Superseded {
		parts = append(parts, "superseded")
	}
	if r.Failing {
		parts = append(parts, "failing")
	}
	if r.InDoubt {
		parts = append(parts, "in doubt")
	}
	if r.Attempt > 1 {
		parts = append(parts, fmt.Sprintf("attempt %d", r.Attempt))
	}
	if r.ExitCode != nil && *r.ExitCode != 0 && !strings.Contains(r.Reason, strconv.Itoa(*r.ExitCode)) {
		parts = append(parts, fmt.Sprintf("exit code %d", *r.ExitCode))
	}
	for _, text := range []string{localTimes(r.Reason), r.Message} {
		if text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "; ")
}

// took is how long a request ran, or has run so far.
func took(r wire.Request, now time.Time) string {
	if r.StartedAt.IsZero() || r.Reused {
		return ""
	}
	if !r.EndedAt.IsZero() {
		now = r.EndedAt
	}
	return length(now.Sub(r.StartedAt))
}

// length writes a duration to about two figures.
func length(d time.Duration) string {
	const day = 24 * time.Hour
	d = max(d, 0)
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Truncate(time.Second/10).Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%02dh", d/day, d%day/time.Hour)
}

// clock writes an instant in this machine's zone.
func clock(t time.Time) string { return clockIn(time.Local, t) }

func clockIn(zone *time.Location, t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(zone).Format("2006-01-02 15:04:05 MST")
}

// localTimes rewrites the instants in a reason, which the server gives in UTC, like the times that are printed beside it.
func localTimes(reason string) string { return timesIn(time.Local, reason) }

func timesIn(zone *time.Location, reason string) string {
	return wording.Reader{Time: func(t time.Time) string { return clockIn(zone, t) }}.Text(reason)
}

// figure writes a number with its thousands set apart.
func figure(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", figure(n/1000), n%1000)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return figure(n) + " " + noun
}

// shorten keeps a text that shares its line with others from flooding the screen.
func shorten(text string) string { return ansi.Truncate(wire.Visible(text), 160, "…") }

// some lists as many texts as fit on a line, and counts the rest.
func some(texts []string) string { return firstOf(texts, len(texts)) }

// firstOf is some, for texts that are themselves only the first of a larger count.
func firstOf(texts []string, count int) string {
	room := 70
	for i, text := range texts {
		room -= len(text) + len(", ")
		if room < 0 && i > 0 {
			texts = texts[:i]
			break
		}
	}
	if count > len(texts) {
		return fmt.Sprintf("%s and %s more", strings.Join(texts, ", "), figure(count-len(texts)))
	}
	return strings.Join(texts, ", ")
}
