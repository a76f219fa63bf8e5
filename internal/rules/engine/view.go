package engine

import (
	"cmp"
	"slices"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Request is a record as the API shows it, given its run and its input list.
func (r *Record) Request(run int64, h *Header, input []string) wire.Request {
	detail := r.detail()
	request := wire.Request{
		ID: r.ID, RootID: run, ParentID: r.Parent, Path: r.Path, Runnable: spec.Runnable{Job: r.Job, JobSet: r.JobSet},
		Stepset: r.Stepset, Task: r.Task, Item: r.Item, Order: r.Slot,
		State: r.State, Message: cmp.Or(detail.Remark.Error(), r.Message), Remark: detail.Remark, ExitCode: r.ExitCode,
		Attempt: r.Attempt, Agent: r.Agent, Application: r.Application, Priority: r.Priority,
		Targets: detail.Targets, InputList: input, OutputList: r.Output,
		Reused: r.ReusedFrom != 0, ReusedFrom: r.ReusedFrom, RestartOf: h.RestartOf(),
		Trigger: h.Trigger, ScheduledTime: cmp.Or(h.ScheduledTime, h.Due).Time(), BusinessDate: h.BusinessDate, SubmittedBy: h.User,
		CreatedAt: r.Created.Time(), StartedAt: r.Started.Time(), EndedAt: r.Ended.Time(),
	}
	request.Superseded, request.InDoubt, request.Failing = r.Superseded(), r.InDoubt(), r.Failing()
	request.SetReason(r.Reason)
	request.Needs = r.shownNeeds()
	for _, a := range detail.Attempts {
		request.Attempts = append(request.Attempts, wire.Attempt{
			Attempt: a.Number, State: a.State, Reason: a.Reason.Error(), Why: a.Reason, Message: a.Message, ExitCode: a.ExitCode,
			Agent: a.Agent, StartedAt: a.Started.Time(), EndedAt: a.Ended.Time(),
		})
	}
	if len(detail.Values) > 0 {
		request.Values, request.ListValues = detail.Values.Split(func(string) string { return wire.Masked })
	}
	omitStubs(&request, detail.Values)
	if r.Role == RolePost {
		request.Order = spec.MaxListItems // after every step, item and target
	}
	if r.Parent == 0 {
		request.Name = h.Name
		causers := distinct(slices.Concat(h.CausedBy, detail.Causers))
		request.CausedBy = slices.DeleteFunc(causers, func(user string) bool { return user == h.User })
	}
	return request
}

// Request is a request of the run as the API shows it. A step whose turn has not come is in WAIT, and has no id.
func (r *Run) Request(n *Node) wire.Request {
	if !n.IsForeseen() {
		return n.Request(r.ID(), r.Header, r.input(n))
	}
	d, why := r.directive(n.Path), reason.TurnToCome.With()
	for _, decided := range []*reason.Reason{d.Hold, d.Skip} {
		if decided != nil {
			why = reason.And.With(why, decided)
		}
	}
	foreseen := Record{Parent: -1, Path: n.Path, Slot: n.Slot, Label: n.Label, State: spec.Waiting, Reason: why, Priority: n.Priority}
	request := foreseen.Request(r.ID(), r.Header, nil)
	request.ParentID = n.Parent
	return request
}

// Late reports whether a request has not ended, and is overdue or is late to start.
func (r *Record) Late() bool {
	return !r.State.Ended() && (r.marked(MarkOverdue|MarkTargetLate) || r.marked(MarkLate) && r.Started == 0)
}

// IsIteration reports whether a request is one pass through its parent's stepset.
func (r *Record) IsIteration() bool { return r.Role == RoleIteration }

// IsForTarget reports whether a request is the work of an `each` job on one target.
func (r *Record) IsForTarget() bool { return r.Role == RoleTarget }

// Superseded reports whether a retry or a skip has had a request, or one above it, make way for another.
func (r *Record) Superseded() bool { return r.marked(MarkSuperseded) }

// HoldsItsPath reports whether a request is its parent's step at its path. One that a retry has replaced is not,
// even before its successor's turn, and nor is an approval that a later step asks anew.
func (r *Record) HoldsItsPath() bool { return !r.marked(MarkReplaced) && r.Role != RoleApproval }

// IsPartOfJob reports whether a request works with the values and targets of a job above it.
func (r *Record) IsPartOfJob() bool { return r.Role == RoleTarget || (r.Job == "" && r.JobSet == "") }

// Inherit adds the values and targets of a request above, where the record has none of its own.
func (r *Record) Inherit(above *Record) {
	detail := *r.detail()
	detail.Values = above.detail().Values.With(detail.Values)
	if len(detail.Targets) == 0 {
		detail.Targets = above.detail().Targets
	}
	r.Detail = &detail
}

// Rivals are the runs that kept a request from a lock that it has given up on.
func (r *Record) Rivals() []int64 { return r.detail().Rivals }

// AwaitsLock reports whether a request is in line for its locks.
func (r *Record) AwaitsLock() bool { return r.Phase == PhaseLocks }

// Summary says in a few words why a request ended as it did.
func (r *Record) Summary() *reason.Reason {
	why := r.Reason
	if why == nil && r.ExitCode != nil {
		why = reason.ExitCode.With(*r.ExitCode)
	}
	return reason.Explain(why, cmp.Or(r.detail().Remark, reason.Text(r.Message)))
}
