package wire

import (
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Notice is what a notification says of one event. It is the body of a webhook in the json format.
type Notice struct {
	ID           string    `json:"id" doc:"The same on every attempt: de-duplicate by it."`
	Notification string    `json:"notification"`
	Event        string    `json:"event" doc:"An end state in lower case, failing, late, overdue, at_risk, deadline_missed, approval, set_aside, agent_down, misfire, skipped, refused or restored."`
	Failed       bool      `json:"failed" doc:"Whether it counts as the event failed."`
	At           time.Time `json:"at"`
	Summary      string    `json:"summary" doc:"One line for people."`
	URL          string    `json:"url,omitempty" doc:"The page of the run or the trigger."`

	spec.Runnable
	RunID         int64      `json:"run_id,omitempty"`
	State         spec.State `json:"state,omitempty" doc:"The state in which the run ended."`
	Step          string     `json:"step,omitempty" doc:"The path of the step that failed, is late or asks for approval."`
	Reason        string     `json:"reason,omitempty"`
	BusinessDate  string     `json:"business_date,omitempty"`
	Trigger       string     `json:"trigger,omitempty"`
	ScheduledTime time.Time  `json:"scheduled_time,omitzero"`
	Deadline      time.Time  `json:"deadline,omitzero"`
	ExpectedEnd   time.Time  `json:"expected_end,omitzero" doc:"With a deadline. Absent if the step is not expected to end well."`
	Blame         string     `json:"blame,omitempty" doc:"With a deadline: the step that is the cause, in whichever flow."`
	Agent         string     `json:"agent,omitempty" doc:"The agent that is down."`
}

// A Delivery is how one notice has fared.
type Delivery struct {
	ID          string    `json:"id" doc:"The notice's."`
	Event       string    `json:"event"`
	Recipient   string    `json:"recipient,omitempty" doc:"Set once a mail server has refused an address, and each is mailed alone."`
	State       string    `json:"state" enum:"pending,delivered,abandoned"`
	Attempts    int       `json:"attempts"`
	Error       string    `json:"error,omitempty" doc:"Why the latest attempt failed."`
	CreatedAt   time.Time `json:"created_at"`
	NextAttempt time.Time `json:"next_attempt,omitzero"`
}

// Restored is the event of a database that has gone back in time. It concerns the whole site.
const Restored = "restored"

// The events of a deadline.
const (
	AtRisk         = "at_risk"
	DeadlineMissed = "deadline_missed"
)
