package wire

import "github.com/tejun-scheduler/tejun/server/spec"

// A StepFilter chooses executions: the requests that run a job or a job set, as a root or inside any run.
type StepFilter struct {
	Paging
	Job          string       `json:"job,omitempty"`
	JobSet       string       `json:"job_set,omitempty"`
	BusinessDate string       `json:"business_date,omitempty"`
	State        []spec.State `json:"state,omitempty" doc:"Any of these states, or of the groups active and failed."`
	Agent        string       `json:"agent,omitempty" doc:"Jobs that have had a task on this agent, in any attempt."`
	Target       string       `json:"target,omitempty" doc:"Those that were given this target, or have run a task on it."`
	Application  string       `json:"application,omitempty"`
	Since        spec.Instant `json:"since,omitempty" doc:"Created at or after."`
	Until        spec.Instant `json:"until,omitempty" doc:"Created before."`
}
