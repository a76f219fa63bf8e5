package wire

import (
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// An Operation is something that an operator does to a request.
type Operation string

// The operations.
const (
	Hold           Operation = "hold"
	Resume         Operation = "resume"
	Terminate      Operation = "terminate"
	Cancel         Operation = "cancel"
	Approve        Operation = "approve"
	Reject         Operation = "reject"
	Skip           Operation = "skip"
	Unskip         Operation = "unskip"
	Retry          Operation = "retry"
	Release        Operation = "release"
	ConfirmStopped Operation = "confirm-stopped"
	Restart        Operation = "restart"
	Resubmit       Operation = "resubmit"
	Rerun          Operation = "rerun"
)

// Operations lists every operation.
var Operations = []Operation{
	Hold, Resume, Terminate, Cancel, Approve, Reject, Skip, Unskip, Retry, Release, ConfirmStopped, Restart, Resubmit, Rerun,
}

// StartsRun reports whether the operation makes a new run.
func (o Operation) StartsRun() bool { return o == Restart || o == Resubmit || o == Rerun }

// Options are those of an operation. Each says which operations take it.
type Options struct {
	Reason   string   `json:"reason,omitempty" doc:"Why; it is recorded."`
	Path     string   `json:"path,omitempty" doc:"Any operation that makes no new run: the step to act on, below the request, whether or not it has started."`
	From     string   `json:"from,omitempty" doc:"Restart: a path whose results, and those of every step that follows it, are forgotten."`
	Skip     []string `json:"skip,omitempty" doc:"Restart: paths that end SKIPPED without running."`
	Only     []string `json:"only,omitempty" doc:"Restart: paths that run again, while every other result stands."`
	Release  []string `json:"release,omitempty" doc:"Restart: paths that do not wait for their not_before, not_after and needs."`
	Revision int64    `json:"revision,omitempty" doc:"Restart: that of a preview. The restart is refused if the run's definitions have changed since."`

	Values      map[string]string   `json:"values,omitempty" doc:"Restart and retry: values in place of those that the run or the step had."`
	ListValues  map[string][]string `json:"list_values,omitempty" doc:"Restart and retry: likewise, for lists."`
	Definitions string              `json:"definitions,omitempty" enum:"pinned,current" doc:"Restart: which definitions to use. Required if they have changed."`
	Force       bool                `json:"force,omitempty" doc:"Restart, resubmit and rerun: run even where once_per_business_date forbids that. It needs operate too."`
}

// An Explanation says what a request waits for, or what failed and what a restart would do.
type Explanation struct {
	Request   Request   `json:"request"`
	Causes    []Request `json:"causes" doc:"The deepest requests that failed, wait or run; at most 100."`
	More      int       `json:"more,omitempty" doc:"How many more there are."`
	StepsLeft bool      `json:"steps_left,omitempty" doc:"A WARNING has kept steps of the run from running."`
	Restart   *Preview  `json:"restart,omitempty" doc:"Present if the run can be restarted."`
}

// A Preview is what a restart would do, if every step that it runs succeeds.
type Preview struct {
	Run        []string         `json:"run" doc:"The paths of the tasks that would run; at most 1,000."`
	Kept       []string         `json:"kept" doc:"The paths whose results would be kept whole; at most 1,000."`
	Maybe      []string         `json:"maybe,omitempty" doc:"The paths of the tasks that may run, as values and lists turn out; * stands for any item. At most 1,000."`
	Approvals  []string         `json:"approvals,omitempty" doc:"Those of run that are approvals, which cannot be skipped."`
	Held       []string         `json:"held,omitempty" doc:"The steps that would go on HOLD: held ahead, or with a result that no longer fits."`
	Failures   []PreviewFailure `json:"failures,omitempty" doc:"The steps that would fail although every task succeeds, such as one past its not_after. At most 1,000."`
	Revision   int64            `json:"revision" doc:"Give it to the restart, to be sure of the definitions that the preview had."`
	RunCount   int              `json:"run_count"`
	KeptCount  int              `json:"kept_count"`
	MaybeCount int              `json:"maybe_count,omitempty"`
	Changed    []string         `json:"changed,omitempty" doc:"The definitions that have changed since the run was submitted."`
}

// A PreviewFailure is a step that a restart would end with no task to blame.
type PreviewFailure struct {
	Path   string         `json:"path"`
	State  spec.State     `json:"state"`
	Reason string         `json:"reason,omitempty"`
	Why    *reason.Reason `json:"-"` // as in Request
}

// RunsAnything reports whether the restart would run a task, or may. It is false of none.
func (p *Preview) RunsAnything() bool { return p != nil && p.RunCount+p.MaybeCount > 0 }
