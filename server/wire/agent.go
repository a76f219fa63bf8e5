package wire

import (
	"time"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// Protocol is the version of the messages between agents and servers. It changes only if an older side
// could not work at all; what agents learn to run is told by Exchange.Features.
const Protocol = 1

// NoSlot is the pool of work that takes no slot: waiting for a file, or the sending end of a
// transfer. Every agent process offers it until it is told to stop.
const NoSlot = "-"

// An AttemptID names one attempt of one request.
type AttemptID struct {
	Run     int64 `json:"run"`
	Request int64 `json:"request"`
	Attempt int   `json:"attempt"`
}

// An Exchange is the body of POST /v1/agent/exchange: results go up, and Orders come back.
// A process makes one at a time, and claims reach it in no other way, so it can never be given an
// attempt that it has already run and forgotten.
type Exchange struct {
	Protocol int            `json:"protocol"`
	Process  string         `json:"process" doc:"The id kept in the process's data directory."`
	Root     string         `json:"root" doc:"The value of %agent_root%."`
	Free     map[string]int `json:"free,omitempty" doc:"Free slots, by pool."`
	Results  []Result       `json:"results,omitempty" doc:"A reply acknowledges them all."`

	Instance    string         `json:"instance,omitempty" doc:"Tells its data directory from a copy, which has the same process id."`
	Slots       map[string]int `json:"slots,omitempty" doc:"With check: all its slots, by pool, for the forecast."`
	Features    []string       `json:"features,omitempty" doc:"The newer kinds and attributes of tasks that it knows, such as shell.fail_on_output."`
	SharesLists bool           `json:"shares_lists,omitempty" doc:"It fetches a long input list once, for all the tasks that have it."`
	Draining    bool           `json:"draining,omitempty" doc:"It has been told to stop, and finishes what it has."`
	Unable      string         `json:"unable,omitempty" doc:"Why it can start no task."`

	// A process checks at its start, after a call that failed, when nudged to, and once a heartbeat.
	Check   bool        `json:"check,omitempty" doc:"Compare held with the claims on record."`
	Held    []AttemptID `json:"held,omitempty" doc:"With check: every attempt that it has been given and that is not acknowledged."`
	Host    string      `json:"host,omitempty" doc:"With check: its host name."`
	Witness string      `json:"witness,omitempty" doc:"With check: that of the latest orders which had one."`
	Gone    bool        `json:"gone,omitempty" doc:"This is the process's last call."`
}

// Orders are the reply to an Exchange.
type Orders struct {
	Start []Assignment `json:"start,omitempty" doc:"New claims and, after a check, those whose reply was lost."`
	// An attempt that is to stop, and that the process does not hold, is reported CANCELLED.
	Stop      []AttemptID   `json:"stop,omitempty" doc:"After a check: attempts to kill."`
	Heartbeat time.Duration `json:"heartbeat,omitempty" doc:"After a check: the longest time until the next, in nanoseconds."`
	LogCap    int64         `json:"log_cap,omitempty" doc:"After a check: the bytes kept of an attempt's log."`
	Watches   bool          `json:"watches,omitempty" doc:"After a check: the agent has file triggers, and is to ask for its watches."`
	Witness   string        `json:"witness,omitempty" doc:"Proof of the commit behind these orders, by which a database that has lost it is noticed."`

	WatchesDigest string `json:"watches_digest,omitempty" doc:"With watches: an agent whose watches have this digest need not ask again."`
}

// The lines of GET /v1/agent/nudges?process=ID, a stream that stays open. The first is NudgeCheck,
// and an empty line comes once a heartbeat.
const (
	NudgeWork  = "work"  // tasks wait: exchange, if a slot is free
	NudgeCheck = "check" // a claim has changed: exchange with a check
)

// An Assignment is a claimed attempt, with its placeholders substituted.
type Assignment struct {
	AttemptID
	Pool    string    `json:"pool"`
	Task    spec.Task `json:"task"`
	Refusal string    `json:"refusal,omitempty" doc:"It cannot start: report ABORTED with this reason."`
	// Setting is absent for noop, which needs none.
	*Setting
}

// A Setting is all that a task needs to know beside its own attributes.
type Setting struct {
	Path          string                `json:"path"`
	Timeout       time.Duration         `json:"timeout,omitempty" doc:"The agent kills the attempt after this, and reports ERROR."`
	OSUser        string                `json:"os_user,omitempty"`
	Values        map[string]spec.Value `json:"values,omitempty" doc:"The parameters that are not secret; for a process, only those that fit in a variable."`
	SecretValues  map[string]spec.Value `json:"secret_values,omitempty" doc:"The secret parameters, for javascript alone."`
	Secrets       []string              `json:"secrets,omitempty" doc:"The texts to mask."`
	SecretNames   []string              `json:"secret_names,omitempty" doc:"The secret parameters that it may set."`
	SealKey       []byte                `json:"seal_key,omitempty" doc:"This attempt's key for sealed_set. It is never written to disk."`
	InputList     []string              `json:"input_list,omitempty"`
	InputDigest   string                `json:"input_digest,omitempty" doc:"In place of a long input_list, for a process that shares lists: its name. GET /v1/agent/input gives it."`
	BusinessDate  string                `json:"business_date"`
	Files         map[string]string     `json:"files,omitempty"`
	ScriptsDir    string                `json:"scripts_dir,omitempty" doc:"Where to lay the files out: a directory below the agent's root, of this attempt alone."`
	Database      *Database             `json:"database,omitempty" doc:"For sql."`
	Remote        *Remote               `json:"remote,omitempty" doc:"The host or the bucket on which it works, if that is not the agent's own host."`
	VaultPaths    []string              `json:"vault_paths,omitempty" doc:"If there are any, the assignment is deferred: it lacks their values, and GET /v1/agent/assignment gives it whole."`
	Receiver      *AttemptID            `json:"receiver,omitempty" doc:"Set on the sending end of a transfer: the attempt that receives."`
	Job           string                `json:"job,omitempty"`
	JobSet        string                `json:"job_set,omitempty" doc:"The nearest job set around it."`
	Trigger       string                `json:"trigger,omitempty"`
	Owner         string                `json:"owner,omitempty"`
	Locale        string                `json:"locale,omitempty" doc:"The owner's."`
	ScheduledTime time.Time             `json:"scheduled_time,omitzero"`
	SubmittedAt   time.Time             `json:"submitted_at,omitzero"`
}

// A Database is a connection with its secret opened.
type Database struct {
	Driver string `json:"driver"`
	DSN    string `json:"dsn"`
}

// MaxInlineLog is the most log that a Result carries; any more is uploaded apart.
const MaxInlineLog = 16 << 10

// A Result is how an attempt ended. Its texts are valid UTF-8 with no NUL, and secrets are masked.
type Result struct {
	AttemptID
	// CANCELLED means that the agent stopped it on order.
	State    spec.State `json:"state" enum:"SUCCEEDED,WARNING,ERROR,ABORTED,CANCELLED"`
	Reason   string     `json:"reason,omitempty"`
	Message  string     `json:"message,omitempty"`
	ExitCode *int       `json:"exit_code,omitempty"`
	InDoubt  bool       `json:"in_doubt,omitempty" doc:"With ABORTED: the work may still be going on, as in a pod that cannot be reached."`
	Released bool       `json:"released,omitempty" doc:"With ABORTED: a wait for a file was cut short by the agent's own stop or crash, so it is handed out again."`

	Why *reason.Reason `json:"-"` // in place of Reason, in a result that a server makes

	Output      []string            `json:"output,omitempty"`
	Set         map[string][]string `json:"set,omitempty" doc:"The set.NAME lines, in order, by name."`
	SealedSet   map[string][]string `json:"sealed_set,omitempty" doc:"In place of set, for a parameter that is secret or is given a secret: each line encrypted under seal_key."`
	Subrequests []Subrequest        `json:"subrequests,omitempty"`
	Hold        *string             `json:"hold,omitempty" doc:"The reason of a hold line."`

	Log       []byte `json:"log,omitempty" doc:"The end of the log that was not uploaded."`
	LogOffset int64  `json:"log_offset,omitempty" doc:"Where in the log that starts."`
	LogEnd    int64  `json:"log_end,omitempty" doc:"If the log is still being uploaded: where it ends."`
}

// A Subrequest is a job that a task submits.
type Subrequest struct {
	Job        string              `json:"job" required:"true"`
	Values     map[string]string   `json:"values,omitempty"`
	ListValues map[string][]string `json:"list_values,omitempty"`
}
