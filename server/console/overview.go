package console

import (
	"slices"

	"github.com/tejun-scheduler/tejun/server/console/view"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	largestPage  = 1000
	firesListed  = 8
	endingListed = 8
	endingSought = 100 // among the newest runs
)

type overview struct {
	view.Overview
	recent []wire.Request
	next   []wire.TriggerStatus
	down   []wire.AgentProcess // one for each agent with no process up
	up     int

	stopped []wire.Delegation

	today wire.Day
	risks []dayRow // today's steps that are late, and have yet to end well

	seesRuns      bool // other than their own
	seesAllAgents bool
}

// calm reports whether nothing on the page calls for someone.
func (o overview) calm() bool {
	stranded := slices.ContainsFunc(o.Active.First, func(g view.Glance) bool {
		return g.Step.Why.Has(reason.AgentSilent, reason.NoProcessUp, reason.NoProcessTakesTasks, reason.NoSuchPool)
	})
	listed := o.Failed.Count + o.Warned.Count + o.Approvals.Count + o.Late.Count + o.Blocked.Count
	return !stranded && listed+len(o.stopped)+len(o.risks) == 0
}

// downCount is a dash for one who can see no agent, to whom 0 would say that all are up.
func (o overview) downCount() string {
	if !o.seesAllAgents && o.up+len(o.down) == 0 {
		return unknownCount
	}
	return number(len(o.down))
}

const unknownCount = "–"

// latestEnded picks the runs that ended last, among new ones and those that went wrong however long they took.
func latestEnded(runs []wire.Request, troubled []view.Glance) []wire.Request {
	for _, g := range troubled {
		if g.Run.State.Ended() && !slices.ContainsFunc(runs, func(run wire.Request) bool { return run.ID == g.Run.ID }) {
			runs = append(runs, g.Run.Request)
		}
	}
	slices.SortStableFunc(runs, func(a, b wire.Request) int { return b.EndedAt.Compare(a.EndedAt) })
	return head(runs, endingListed)
}

func showOverview(v *visit) (err error) {
	var o overview
	o.Overview, err = v.views.Overview(v.ctx, v.caller)
	if err != nil {
		return err
	}
	ended := wire.RequestFilter{Paging: wire.Paging{Limit: endingSought}, State: spec.EndedStates}
	recent, err := v.services.Runs.List(v.ctx, v.caller, ended)
	if err != nil {
		return err
	}
	o.next, err = v.services.Triggers.NextToFire(v.ctx, v.caller, firesListed)
	if err != nil {
		return err
	}
	processes, err := v.allProcesses()
	if err != nil {
		return err
	}
	o.today, err = v.services.Days.Deadlines(v.ctx, v.caller)
	if err != nil && wire.Refusal(err) == nil { // a day that is too large to forecast must not hide the rest
		return err
	}
	o.risks = slices.DeleteFunc(risksAmong(runsOfFlow(o.today, "")), func(row dayRow) bool { return row.State.Passed() })
	o.recent = latestEnded(recent.Items, slices.Concat(o.Failed.First, o.Warned.First))
	jobs, _ := v.services.Definitions.MayReadAny(v.caller, spec.Jobs)
	jobSets, _ := v.services.Definitions.MayReadAny(v.caller, spec.JobSets)
	o.seesRuns = jobs || jobSets
	_, o.seesAllAgents = v.services.Definitions.MayReadAny(v.caller, spec.Agents)
	o.stopped, _ = v.services.Definitions.Stopped(v.caller)
	o.down, o.up = agentsDown(processes)
	return v.show(overviewPage(v, o))
}

func (v *visit) allProcesses() (all []wire.AgentProcess, err error) {
	for paging := (wire.Paging{Limit: largestPage}); ; {
		page, err := v.services.Agents.Processes(v.ctx, v.caller, paging)
		all, paging.Cursor = append(all, page.Items...), page.NextCursor
		if err != nil || paging.Cursor == "" {
			return all, err
		}
	}
}

// agentsDown returns the process last seen of each agent that has none up, and counts the other agents.
func agentsDown(processes []wire.AgentProcess) (down []wire.AgentProcess, up int) {
	slices.SortStableFunc(processes, func(a, b wire.AgentProcess) int { return b.SeenAt.Compare(a.SeenAt) })
	counted := map[string]bool{}
	for _, p := range processes {
		if p.State == "up" && !counted[p.Agent] {
			counted[p.Agent], up = true, up+1
		}
	}
	for _, p := range processes {
		if !counted[p.Agent] {
			counted[p.Agent], down = true, append(down, p)
		}
	}
	return down, up
}

// glanceNote says why a step is in one of the overview's lists.
func (v *visit) glanceNote(list string, step wire.Request) string {
	switch {
	case list == "approvals" && step.Message != "":
		return clip(v.messageOf(step), lineLength)
	case list == "late" && step.StartedAt.IsZero():
		return v.T("It should have started by now.") + " " + v.summary(step)
	case list == "late":
		return v.T("It should have ended by now, and has run for %s.", v.took(step))
	}
	return v.summary(step)
}

func glanceCount(list view.Glances) string {
	if list.AtLeast {
		return number(list.Count) + "+"
	}
	return number(list.Count)
}

// glanceLook is what a row of one of the overview's lists shows as its state.
func glanceLook(list string, g view.Glance) look {
	switch step := lookOf(g.Step.Request); {
	case list == "late":
		return lateLook
	case list == "approvals":
		return approvalLook
	case list == "blocked" || step == inDoubtLook || step == silentLook:
		return step
	case g.Run.Failing:
		return failingLook
	}
	return lookOf(g.Run.Request)
}

// glanceKey keeps a row the same row across refreshes: a run's, or in the lists of steps a step's.
func glanceKey(list string, g view.Glance) string {
	if list == "active" || list == "failed" {
		return digits(g.Run.ID)
	}
	return digits(g.Step.ID)
}
