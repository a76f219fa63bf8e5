package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

var frozenCodes = []reason.Code{reason.Frozen, reason.FrozenByWindow, reason.FrozenByRestore}

// advice is the commands that an operator is likely to want for a run, each with its purpose.
type advice struct {
	run      wire.Request
	rows     [][]cell
	purposes []string
}

// nextSteps advises on an explanation of a run, or of one of its steps.
func nextSteps(run wire.Request, explanation wire.Explanation) [][]cell {
	a := &advice{run: run}
	for _, r := range append([]wire.Request{explanation.Request}, explanation.Causes...) {
		a.onFailure(r)
		a.onState(r)
	}
	a.onRestart(explanation)
	return a.rows
}

// offer adds a command, unless one for the same purpose is there.
func (a *advice) offer(purpose, format string, args ...any) {
	if !slices.Contains(a.purposes, purpose) {
		a.purposes = append(a.purposes, purpose)
		a.rows = append(a.rows, []cell{{"tejun " + fmt.Sprintf(format, args...), cyan}, {"# " + purpose, faint}})
	}
}

func runAndPath(r wire.Request) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", r.RootID, r.Path))
}

// onFailure offers the ways past a failure: a retry while the run goes on, and a restart once it has ended.
func (a *advice) onFailure(r wire.Request) {
	if a.run.RestartedBy != 0 {
		return
	}
	place, code := runAndPath(r), reason.Code(r.ReasonCode)
	const notTwice = "go on without running it a second time"
	switch ended := a.run.State.Ended(); {
	case ended && code == reason.PastNotAfter:
		a.offer("run it, though its time has passed; this also drops its needs", "restart %d --release %s", r.RootID, cmp.Or(r.Path, "''"))
	case ended && code == reason.RanAlready:
		if r.Path != "" {
			a.offer(notTwice, "restart %d --skip %s", r.RootID, r.Path)
		}
		a.offer("run it a second time for this date", "restart %d --force", r.RootID)
	case ended:
	case code == reason.RanAlready: // a retry would be refused in the same way
		a.offer(notTwice, "skip %s", place)
	case r.State.Ended() && r.State != spec.Succeeded && r.State != spec.Skipped && !r.InDoubt:
		if code == reason.PastNotAfter {
			a.offer("before a retry, since its time has passed; this also drops its needs", "release %s", place)
		}
		a.offer("run it again, while the rest goes on", "retry %s", place)
		a.offer("or go on without it", "skip %s", place)
	}
}

// onState offers what ends a request's wait, or tells more of it.
func (a *advice) onState(r wire.Request) {
	place, code := runAndPath(r), reason.Code(r.ReasonCode)
	switch {
	case r.InDoubt:
		a.offer("once you have made sure that it no longer runs", "confirm-stopped %s", place)
	case code == reason.ResultUnfit:
		a.offer("run it again", "resume %s", place)
		a.offer("or keep its earlier result", "skip %s", place)
	case awaitsApproval(r):
		a.offer("or reject", "approve %s", place)
	case r.State == spec.Hold || r.State == spec.Holding:
		a.offer("let it go on", "resume %s", place)
	case r.State == spec.Ready:
		a.offer("is an agent up, with a free slot?", "agents")
	case r.State == spec.Blocked && (code == reason.WaitsForLock || code == reason.InTheWay):
		a.offer("who holds what", "locks")
	case slices.Contains(frozenCodes, code):
		a.offer("what is frozen, and until when", "freezes")
	case r.State != spec.Succeeded && hasLog(r):
		a.offer("the whole log", "logs %s", place)
	}
}

func (a *advice) onRestart(explanation wire.Explanation) {
	id, restart := a.run.ID, explanation.Restart
	switch {
	case a.run.RestartedBy != 0:
		a.offer("it has been restarted", "why %d", a.run.RestartedBy)
	case explanation.Request.ID != id && slices.Contains(spec.FailedStates, a.run.State):
		a.offer("what a restart would run", "why %d", id)
	case restart == nil:
	case len(restart.Changed) > 0:
		a.offer("go on, with the changed definitions", "restart %d --definitions current", id)
		a.offer("go on, with those that it had", "restart %d --definitions pinned", id)
	case restart.RunsAnything():
		a.offer("go on from the failure", "restart %d", id)
	case explanation.StepsLeft:
		if cause := explanation.Causes[0]; cause.State == spec.Warning && cause.Path != "" {
			a.offer("go on past the warning", "restart %d --skip %s", id, cause.Path)
			a.offer("or run that step again", "restart %d --from %s", id, cause.Path)
		}
	}
}
