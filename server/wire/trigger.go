package wire

import (
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A SchedulePreview asks when a trigger would fire.
type SchedulePreview struct {
	Trigger spec.Trigger `json:"trigger" required:"true" doc:"A trigger's definition. It needs no name or job."`
	Horizon
}

// A Horizon chooses some of a schedule's times.
type Horizon struct {
	After spec.Instant `json:"after,omitempty" doc:"Only times strictly after this. Default: now."`
	Count int          `json:"count,omitempty" minimum:"1" maximum:"10000" doc:"The most times to give. Default: 10."`
}

// Times are those at which a schedule fires.
type Times struct {
	Times         []time.Time `json:"times" doc:"In UTC."`
	BusinessDates []string    `json:"business_dates" doc:"One for each time."`
	TimeZone      string      `json:"time_zone" doc:"The schedule's."`
}

// A TriggerStatus is what a trigger is doing, which its definition does not say.
type TriggerStatus struct {
	Name string `json:"name"`
	spec.Runnable
	State       string    `json:"state" enum:"active,paused,disabled,finished" doc:"finished: it can fire no more."`
	RunAs       string    `json:"run_as"`
	NextTime    time.Time `json:"next_time,omitzero" doc:"Its next scheduled time, even if it is paused."`
	PausedBy    string    `json:"paused_by,omitempty"`
	PausedAt    time.Time `json:"paused_at,omitzero"`
	PauseReason string    `json:"pause_reason,omitempty"`
	LastFiring  *Firing   `json:"last_firing,omitempty"`
}

// A Pause stops a trigger from firing.
type Pause struct {
	Reason string `json:"reason,omitempty" doc:"Why; it is recorded."`
}

// A Source is what made a trigger fire.
type Source string

// The sources.
const (
	BySchedule Source = "schedule"
	ByBackfill Source = "backfill"
	ByRun      Source = "after"
	ByFile     Source = "file"
	ByWebhook  Source = "webhook"
)

// An Outcome is what has become of a firing.
type Outcome string

// The outcomes. The last three never change.
const (
	FiringPending   Outcome = "pending"   // stored, and about to be decided
	FiringQueued    Outcome = "queued"    // its run waits for an earlier one to end
	FiringHeld      Outcome = "held"      // its run is on HOLD, since the last one failed
	FiringSubmitted Outcome = "submitted" // its run waits for the trigger no more
	FiringSkipped   Outcome = "skipped"   // the trigger's own rules made no run
	FiringRefused   Outcome = "refused"   // the submission failed a check
)

// A Firing is one scheduled time, or one event, of a trigger.
type Firing struct {
	Trigger       string    `json:"trigger"`
	Source        Source    `json:"source" enum:"schedule,backfill,after,file,webhook"`
	Cause         string    `json:"cause,omitempty" doc:"The run that ended, the file, or who called."`
	ScheduledTime time.Time `json:"scheduled_time" doc:"For an event, when it happened."`
	BusinessDate  string    `json:"business_date,omitempty"`
	Outcome       Outcome   `json:"outcome" enum:"pending,queued,held,submitted,skipped,refused"`
	Reason        string    `json:"reason,omitempty" doc:"Why it made no run, or made one late."`
	RunID         int64     `json:"run_id,omitempty"`
	At            time.Time `json:"at" doc:"When it was recorded."`
}

// A Fire is a call to a webhook trigger.
type Fire struct {
	InputList []string `json:"input_list,omitempty" doc:"The run's input list."`
}

// A Backfill asks for the times of a past range whose work is not done.
type Backfill struct {
	From   string `json:"from" required:"true" doc:"The first business date (2027-03-01), or the first instant (RFC 3339)."`
	To     string `json:"to,omitempty" doc:"The last business date or instant. Default: now."`
	DryRun bool   `json:"dry_run,omitempty" doc:"Only say which times it would submit."`
	Force  bool   `json:"force,omitempty" doc:"Submit every time of the range, even if its work has been done. It needs operate too."`

	Release []string `json:"release,omitempty" doc:"Paths that do not wait for their not_before, not_after and needs; * is all. It needs operate too."`
}

// Backfilled are the times that a backfill has queued, in order.
type Backfilled struct {
	Times
	AlreadyRun int       `json:"already_run" doc:"How many times of the range were left alone, since their work has a run."`
	Unknown    int       `json:"unknown" doc:"How many were left alone, since Tejun cannot know whether their work was done."`
	LeftOut    []LeftOut `json:"left_out,omitempty" doc:"Each of those, in order."`
}

// LeftOut is a time that a backfill has not queued.
type LeftOut struct {
	Time         time.Time `json:"time"`
	BusinessDate string    `json:"business_date"`
	Unknown      bool      `json:"unknown,omitempty" doc:"Tejun cannot know whether its work was done."`
	RunID        int64     `json:"run_id,omitempty" doc:"The run that has its work."`
	Reason       string    `json:"reason" doc:"What was found."`
}

// An Order asks for a business date's runs ahead of their times.
type Order struct {
	BusinessDate string `json:"business_date" required:"true" doc:"The date, such as 2027-03-31."`
}

// A FileWatch is a file trigger, as the agent of its target needs it.
type FileWatch struct {
	Trigger   string        `json:"trigger"`
	Pattern   string        `json:"pattern" doc:"In the syntax of Go's path.Match."`
	StableFor spec.Duration `json:"stable_for"`
	Remote    string        `json:"remote,omitempty" doc:"For a host or a bucket: which it is. GET /v1/agent/watch-login says how to reach it."`
}

// FileWatches is the reply to GET /v1/agent/watches.
type FileWatches struct {
	Items []FileWatch `json:"items"`
	// An older agent would look for these on its own disk, so they are in a list that it does not read.
	Remote []FileWatch `json:"remote,omitempty" doc:"Those on hosts and buckets that the agent reaches over the network."`
	Digest string      `json:"digest,omitempty" doc:"Changes whenever the lists do."`
}

// A FileReport tells of files that an agent has found stable, or has seen go. It may be sent again.
type FileReport struct {
	Trigger string      `json:"trigger" required:"true"`
	Pattern string      `json:"pattern" required:"true"`
	Remote  string      `json:"remote,omitempty" doc:"That of the watch."`
	Files   []FoundFile `json:"files,omitempty"`
	Gone    []FoundFile `json:"gone,omitempty" doc:"Versions that were found earlier, and went before any of files came."`
}

// A FoundFile is one version of a file.
type FoundFile struct {
	Path    string `json:"path" required:"true"`
	Version string `json:"version" required:"true" doc:"Its size and the time of its last change."`
	Stamp   int64  `json:"stamp,omitempty" doc:"Its ctime in nanoseconds, which differs between two copies of one version."`
	Digest  string `json:"digest,omitempty" doc:"A sum of its content, if the agent has read that."`
	Refusal string `json:"refusal,omitempty" doc:"Why no run can be given its path, which is then quoted."`
}
