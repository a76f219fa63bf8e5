// Package review tells what a Terraform plan would do to Tejun's definitions. It does no I/O.
package review

import (
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Report is all that a review finds. A definition is named by its selector: jobs/extract.
type Report struct {
	From        time.Time        `json:"from"` // fire times are compared from here
	Until       time.Time        `json:"until"`
	WithServer  bool             `json:"with_server"`
	Counts      map[Finding]int  `json:"counts"`
	Errors      []Remark         `json:"errors,omitempty"`
	Warnings    []Remark         `json:"warnings,omitempty"`
	Stuck       []Remark         `json:"stuck,omitempty"` // these are among the errors too
	Deadlines   []DeadlineChange `json:"deadlines,omitempty"`
	Changes     []Change         `json:"changes,omitempty"`
	Invocations []Invocation     `json:"invocations,omitempty"`
	Schedules   []ScheduleChange `json:"schedules,omitempty"`
	Privileges  []PrivilegeGain  `json:"privileges,omitempty"`
	Uses        []UseGain        `json:"uses,omitempty"`
	Reaches     []Reach          `json:"reaches,omitempty"`
	Stopped     []Remark         `json:"stopped,omitempty"`
	Deleted     []Deletion       `json:"deleted,omitempty"`
	Impacts     []Impact         `json:"impacts,omitempty"`
	Foreign     []Remark         `json:"foreign,omitempty"`
	InFlight    []Run            `json:"in_flight,omitempty"`
	Unchecked   []Remark         `json:"unchecked,omitempty"`
}

// A Finding is a kind of thing that a review reports.
type Finding string

// The kinds of finding.
const (
	FoundError     Finding = "error"
	FoundWarning   Finding = "warning"
	FoundStuck     Finding = "stuck"
	FoundDeadline  Finding = "deadline"
	FoundChange    Finding = "change"
	FoundFlow      Finding = "flow"
	FoundSchedule  Finding = "schedule"
	FoundAccess    Finding = "access"
	FoundReach     Finding = "reach"
	FoundStopped   Finding = "stopped"
	FoundDeleted   Finding = "deleted"
	FoundRun       Finding = "run"
	FoundImpact    Finding = "impact"
	FoundForeign   Finding = "foreign"
	FoundInFlight  Finding = "in-flight"
	FoundUnchecked Finding = "unchecked"
)

// Findings lists every kind.
var Findings = []Finding{
	FoundError, FoundWarning, FoundStuck, FoundDeadline,
	FoundChange, FoundFlow, FoundSchedule, FoundAccess, FoundStopped, FoundDeleted, FoundRun,
	FoundReach, FoundImpact, FoundForeign, FoundInFlight, FoundUnchecked,
}

// A Remark is something said of a definition, or with none of the whole plan.
type Remark struct {
	Definition string `json:"definition,omitempty"`
	Address    string `json:"address,omitempty"` // its Terraform resource, if the plan manages it
	Step       string `json:"step,omitempty"`    // the id of the step that the location is in
	Location   string `json:"location,omitempty"`
	Message    string `json:"message"`
}

// Options say what a plan is reviewed against.
type Options struct {
	From    time.Time
	Horizon time.Duration
	Server  *Server // nil for none
}

// A reviewer holds what the parts of a review share.
type reviewer struct {
	Report
	plan          *Plan
	server        *Server // nil for none
	before, after estate
	edits         []*edit
	edited        map[spec.Ref]*edit // those that change what is stored, by old name and by new
	referrers     map[spec.Ref][]referrer
	lookUps       map[spec.Ref][]spec.Ref // from a credential to its set, and from a set to the jobs that look it up
	reaches       map[spec.Ref][]spec.Ref // some of the changed definitions that each one reaches
	said          map[Remark]bool
}

func newReviewer(plan *Plan, options Options) *reviewer {
	r := &reviewer{
		plan: plan, server: options.Server,
		before: estate{}, after: estate{}, edited: map[spec.Ref]*edit{}, said: map[Remark]bool{},
	}
	r.From, r.Until, r.WithServer = options.From.UTC(), options.From.Add(options.Horizon).UTC(), options.Server != nil
	r.loadPlan()
	if r.WithServer {
		r.loadServer()
	}
	return r
}

// Review reports on a plan.
func Review(plan *Plan, options Options) *Report {
	r := newReviewer(plan, options)
	r.findChanges()
	r.findImpacts()
	r.findDeletions()
	r.findMissing()
	r.findTreeErrors()
	r.findDayErrors()
	r.findEarlyFires()
	r.findSchedules()
	r.findForecasts()
	r.findPrivileges()
	r.findUses()
	r.findReaches()
	r.findStopped()
	r.findInvocations()
	if r.WithServer {
		r.findForeign()
		r.findUnseenDependants()
		r.findRuns()
	}
	r.count()
	return &r.Report
}

func (r *Report) count() {
	r.Counts = map[Finding]int{
		FoundError: len(r.Errors), FoundChange: len(r.Changes), FoundFlow: 0, FoundSchedule: len(r.Schedules),
		FoundAccess: len(r.Privileges) + len(r.Uses), FoundDeleted: len(r.Deleted), FoundImpact: len(r.Impacts),
		FoundForeign: len(r.Foreign), FoundInFlight: len(r.InFlight), FoundUnchecked: len(r.Unchecked),
		FoundStuck: len(r.Stuck), FoundDeadline: len(r.Deadlines), FoundStopped: len(r.Stopped),
		FoundWarning: len(r.Warnings), FoundReach: len(r.Reaches), FoundRun: len(r.Invocations),
	}
	for _, change := range r.Changes {
		if change.Diagram != "" {
			r.Counts[FoundFlow]++
		}
	}
}

// remark adds a remark to a list, once.
func (r *reviewer) remark(list *[]Remark, about *version, location, message string) {
	remark := Remark{Location: location, Message: message}
	if about != nil {
		remark.Definition, remark.Address, remark.Step = about.String(), about.address, about.stepAt(location)
	}
	if !r.said[remark] {
		r.said[remark] = true
		*list = append(*list, remark)
	}
}
