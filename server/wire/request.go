// Package wire holds the messages of the HTTP interface, other than definitions.
package wire

import (
	"time"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Submission asks for a run.
type Submission struct {
	spec.Runnable
	spec.Inputs
	Name         string       `json:"name,omitempty" doc:"A name for the run. Default: the definition's."`
	InputList    []string     `json:"input_list,omitempty" doc:"The input list."`
	BusinessDate string       `json:"business_date,omitempty" doc:"The day that the run is for, such as 2027-03-31. Default: today by its calendar, or in the site's zone."`
	StartAt      spec.Instant `json:"start_at,omitempty" doc:"Start no earlier (RFC 3339)."`
	Priority     *int         `json:"priority,omitempty" minimum:"0" maximum:"9" doc:"Replaces the definition's. To raise it needs operate."`
	Hold         bool         `json:"hold,omitempty" doc:"Submit it on HOLD."`
	Force        bool         `json:"force,omitempty" doc:"Run it even where once_per_business_date forbids that. It needs operate too."`
}

// A Request is one node of a run: a job set, a job, a stepset, an iteration or a task.
type Request struct {
	ID       int64  `json:"id"`
	RootID   int64  `json:"root_id"`
	ParentID int64  `json:"parent_id,omitempty"`
	Path     string `json:"path" doc:"The step ids from the root, joined by /. The root's is empty."`
	Name     string `json:"name,omitempty" doc:"On a root, the name that was submitted."`
	spec.Runnable
	Stepset string `json:"stepset,omitempty" doc:"The stepset that is its body."`
	Task    string `json:"task,omitempty" doc:"The kind of task that is its body, such as shell."`
	Item    string `json:"item,omitempty" doc:"An iteration's item."`
	Order   int    `json:"order,omitempty" doc:"Its place among its siblings in the definition, from 0."`

	State       spec.State `json:"state"`
	Reason      string     `json:"reason,omitempty" doc:"What it waits for, or why it ended without a verdict of its own."`
	ReasonCode  string     `json:"reason_code,omitempty" doc:"The kind of reason, such as waits_for_lock. Unlike the words, it does not change."`
	Message     string     `json:"message,omitempty" doc:"What the task said."`
	ExitCode    *int       `json:"exit_code,omitempty"`
	Attempt     int        `json:"attempt,omitempty" doc:"The number of the latest attempt, from 1."`
	Attempts    []Attempt  `json:"attempts,omitempty" doc:"The attempts before the latest."`
	Agent       string     `json:"agent,omitempty"`
	Application string     `json:"application,omitempty"`
	Priority    int        `json:"priority"`

	Values     map[string]string   `json:"values,omitempty" doc:"A secret shows as ***."`
	ListValues map[string][]string `json:"list_values,omitempty"`
	Targets    []string            `json:"targets,omitempty"`
	InputList  []string            `json:"input_list,omitempty"`
	OutputList []string            `json:"output_list,omitempty"`
	Needs      []Need              `json:"needs,omitempty" doc:"What it has waited for in other runs, or still does."`
	Omitted    map[string]int      `json:"omitted,omitempty" doc:"In a page: what is too long for one, such as output_list or values.NAME, with its number of items or bytes. Get the request itself to have it."`

	Failing      bool    `json:"failing,omitempty" doc:"On a root: it has not ended, and a step has failed in a way that will fail it."`
	InDoubt      bool    `json:"in_doubt,omitempty" doc:"It was ABORTED while it may still be running, and nobody has yet said that it has stopped."`
	Superseded   bool    `json:"superseded,omitempty" doc:"A retry or a skip has put another request in its place, or in that of one above it."`
	Effect       *Effect `json:"effect,omitempty" doc:"In the reply to skip: what else that changes."`
	Acknowledged *Note   `json:"acknowledged,omitempty" doc:"On a root: who has taken its failure off the list of what needs someone, and why."`

	Reused      bool  `json:"reused,omitempty" doc:"A restart kept its result."`
	ReusedFrom  int64 `json:"reused_from,omitempty" doc:"The request that did the work."`
	RestartOf   int64 `json:"restart_of,omitempty" doc:"The run that this one restarts."`
	RestartedBy int64 `json:"restarted_by,omitempty" doc:"On a root, the run that restarts it."`

	Trigger       string    `json:"trigger,omitempty"`
	ScheduledTime time.Time `json:"scheduled_time,omitzero"`
	BusinessDate  string    `json:"business_date"`
	SubmittedBy   string    `json:"submitted_by"`
	CausedBy      []string  `json:"caused_by,omitempty" doc:"On a root, the others who caused the run or chose its inputs. They cannot approve it."`
	CreatedAt     time.Time `json:"created_at"`
	StartedAt     time.Time `json:"started_at,omitzero"`
	EndedAt       time.Time `json:"ended_at,omitzero"`

	// Inside a server, Reason and, if Tejun wrote it, Message, for the console to word in its reader's language.
	Why    *reason.Reason `json:"-"`
	Remark *reason.Reason `json:"-"`
}

// SetReason gives a request its reason, in English and as a code.
func (r *Request) SetReason(why *reason.Reason) {
	r.Why, r.Reason, r.ReasonCode = why, why.Error(), ""
	if why != nil {
		r.ReasonCode = string(why.Code)
	}
}

// A Need is work in another run that a request waits for.
type Need struct {
	spec.Runnable
	Step         string       `json:"step,omitempty"`
	BusinessDate string       `json:"business_date"`
	States       []spec.State `json:"states"`
	Met          bool         `json:"met"`
	RunID        int64        `json:"run_id,omitempty" doc:"The run that met it, if the caller may read that."`
	RequestID    int64        `json:"request_id,omitempty" doc:"The execution that met it, likewise."`
}

// An Effect is what skipping a step does to others.
type Effect struct {
	LoseInput []string `json:"lose_input,omitempty" doc:"The steps whose input list would have had its output."`
	Releases  int      `json:"releases" doc:"How many other runs wait for it, and will go on."`
}

// An Attempt is one earlier try of a task.
type Attempt struct {
	Attempt   int        `json:"attempt"`
	State     spec.State `json:"state"`
	Reason    string     `json:"reason,omitempty"`
	Message   string     `json:"message,omitempty"`
	ExitCode  *int       `json:"exit_code,omitempty"`
	Agent     string     `json:"agent,omitempty"`
	StartedAt time.Time  `json:"started_at,omitzero"`
	EndedAt   time.Time  `json:"ended_at,omitzero"`

	Why *reason.Reason `json:"-"` // as in Request
}

// Masked stands for a secret wherever one would show.
const Masked = "***"

// Paging chooses a page of a list.
type Paging struct {
	Limit  int    `json:"limit,omitempty" minimum:"1" maximum:"1000" doc:"Default: 100."`
	Cursor string `json:"cursor,omitempty" doc:"The next_cursor of the page before."`
}

// A Page is part of a list.
type Page[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"next_cursor,omitempty" doc:"Absent on the last page."`
}

// A RequestFilter chooses roots, newest first, or with RootID the requests of one run, parents first.
type RequestFilter struct {
	Paging
	RootID       int64        `json:"root_id,omitempty" doc:"List every request of this run."`
	Path         string       `json:"path,omitempty" doc:"With root_id: only the request at this path, and those below it."`
	State        []spec.State `json:"state,omitempty" doc:"Any of these states, or of the groups active and failed."`
	Open         bool         `json:"open,omitempty" doc:"Only runs that nobody has restarted or acknowledged."`
	Job          string       `json:"job,omitempty"`
	JobSet       string       `json:"job_set,omitempty"`
	Trigger      string       `json:"trigger,omitempty"`
	Application  string       `json:"application,omitempty"`
	Category     string       `json:"category,omitempty" doc:"This category and all below it."`
	BusinessDate string       `json:"business_date,omitempty"`
	Since        spec.Instant `json:"since,omitempty" doc:"Created at or after."`
	Until        spec.Instant `json:"until,omitempty" doc:"Created before."`
}

// The words that a filter takes for groups of states.
const (
	// StateActive stands for every unfinished state.
	StateActive spec.State = "active"
	// StateFailed stands for what a notification of failed tells of: ERROR, ABORTED and EXPIRED, and
	// also a run that is failing, or that a WARNING has stopped with steps left.
	StateFailed spec.State = "failed"
)
