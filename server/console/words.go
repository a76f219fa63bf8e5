package console

import (
	"github.com/tejun-scheduler/tejun/server/console/view"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A look is how a state is shown: never by its colour alone.
type look struct{ word, icon, tone string }

// phrase marks a text that is translated where it is shown.
func phrase(english string) string { return english }

var stateLooks = map[spec.State]look{
	spec.Waiting:     {phrase("Waiting"), "clock", "idle"},
	spec.Ready:       {phrase("Ready"), "ring", "idle"},
	spec.Blocked:     {phrase("Blocked"), "hourglass", "wait"},
	spec.Running:     {phrase("Running"), "spinner", "busy"},
	spec.Holding:     {phrase("Holding"), "pause", "wait"},
	spec.Hold:        {phrase("On hold"), "pause", "wait"},
	spec.Cancelling:  {phrase("Cancelling"), "spinner", "idle"},
	spec.Terminating: {phrase("Terminating"), "spinner", "idle"},
	spec.Completed:   {phrase("Completed"), "spinner", "busy"},
	spec.Succeeded:   {phrase("Succeeded"), "check", "good"},
	spec.Warning:     {phrase("Warning"), "warning", "warn"},
	spec.Error:       {phrase("Error"), "cross", "bad"},
	spec.Aborted:     {phrase("Aborted"), "bolt", "bad"},
	spec.Expired:     {phrase("Expired"), "clock", "bad"},
	spec.Cancelled:   {phrase("Cancelled"), "slash", "idle"},
	spec.Terminated:  {phrase("Terminated"), "stop", "idle"},
	spec.Skipped:     {phrase("Skipped"), "skipped", "idle"},
}

var (
	keptLook         = look{phrase("Kept"), "kept", "kept"}
	notStartedLook   = look{phrase("Not started"), "dashed", "none"}
	notRunLook       = look{phrase("Did not run"), "dashed", "none"}
	approvalLook     = look{phrase("Approval"), "person", "wait"}
	lateLook         = look{phrase("Late"), "clock", "warn"}
	toComeLook       = look{phrase("To come"), "dashed", "none"}
	willSkipLook     = look{phrase("Will be skipped"), "skipped", "idle"}
	missedLook       = look{phrase("Missed"), "cross", "bad"}
	inDoubtLook      = look{phrase("In doubt"), "warning", "bad"}
	failingLook      = look{phrase("Failing"), "cross", "bad"}
	supersededLook   = look{phrase("Superseded"), "restart", "idle"}
	silentLook       = look{phrase("No contact"), "warning", "warn"}
	acknowledgedLook = look{phrase("Acknowledged"), "person", "idle"}
	deniedLook       = look{phrase("Denied"), "slash", "bad"}
)

func lookOf(r wire.Request) look {
	switch {
	case r.Reused && r.State != spec.Skipped:
		return keptLook
	case r.InDoubt:
		return inDoubtLook
	case r.Why.Has(reason.AgentSilent):
		return silentLook
	case r.ID == 0 && r.State == spec.Waiting:
		return toComeLook
	}
	return stateLooks[r.State]
}

func upcomingLook(step wire.Upcoming) look {
	switch {
	case step.Hold != "":
		return look{phrase("Will be held"), "pause", "wait"}
	case step.Skip != "":
		return willSkipLook
	}
	return toComeLook
}

var lockLooks = map[view.LockRole]look{
	view.HoldsLock:  {phrase("Holds it"), "lock", "busy"},
	view.HoldsRival: {phrase("In the way"), "lock", "busy"},
	view.AwaitsLock: {phrase("Waits"), "hourglass", "wait"},
}

var overlapWords = map[string]string{
	"queue": phrase("The next waits for it"), "allow": phrase("The next runs beside it"),
	"skip": phrase("The next is skipped"), "replace": phrase("The next cancels it"),
}

var triggerLooks = map[string]look{
	"active":   {phrase("Active"), "check", "good"},
	"paused":   {phrase("Paused"), "pause", "wait"},
	"disabled": {phrase("Disabled"), "slash", "idle"},
	"finished": {phrase("Finished"), "stop", "idle"},
}

var firingLooks = map[wire.Outcome]look{
	wire.FiringPending:   {phrase("Pending"), "ring", "idle"},
	wire.FiringQueued:    {phrase("Queued"), "clock", "idle"},
	wire.FiringHeld:      {phrase("On hold"), "pause", "wait"},
	wire.FiringSubmitted: {phrase("Submitted"), "check", "good"},
	wire.FiringSkipped:   {phrase("Skipped"), "slash", "idle"},
	wire.FiringRefused:   {phrase("Refused"), "cross", "bad"},
}

var sourceWords = map[wire.Source]string{
	wire.ByBackfill: phrase("backfill"), wire.ByRun: phrase("after a run"),
	wire.ByFile: phrase("file"), wire.ByWebhook: phrase("webhook"),
}

var agentLooks = map[string]look{
	"up":       {phrase("Up"), "check", "good"},
	"draining": {phrase("Draining"), "pause", "wait"},
	"unable":   {phrase("Unable"), "cross", "bad"},
	"refused":  {phrase("Refused"), "cross", "bad"},
	"down":     {phrase("Down"), "cross", "bad"},
	"lost":     {phrase("Lost"), "bolt", "bad"},
}

// An action is how an operation is offered.
type action struct{ verb, effect, style string }

var actions = map[wire.Operation]action{
	wire.Hold:      {phrase("Hold"), phrase("Running tasks finish, and no other starts until it is resumed."), ""},
	wire.Resume:    {phrase("Resume"), phrase("It goes on at once."), "primary"},
	wire.Terminate: {phrase("Terminate"), phrase("Running tasks finish, and then the run ends."), "danger"},
	wire.Cancel:    {phrase("Cancel"), phrase("Whatever runs in it is killed now."), "danger"},
	wire.Approve:   {phrase("Approve"), phrase("The run goes on. Your name and reason are recorded."), "primary"},
	wire.Reject:    {phrase("Reject"), phrase("The step ends in an error. Your name and reason are recorded."), "danger"},
	wire.Skip: {
		phrase("Skip"), phrase("It ends Skipped, with no output, and the flow goes on as after a success."), "",
	},
	wire.Unskip: {
		phrase("Take back the skip"), phrase("It runs when its turn comes."), "",
	},
	wire.Retry: {
		phrase("Retry"),
		phrase("It runs again, after any step that a handler has undone, and what it kept from running goes on."), "primary",
	},
	wire.Release: {
		phrase("Release"), phrase("Its not_before, not_after and needs are dropped. It still waits for its turn and its locks."), "",
	},
	wire.ConfirmStopped: {
		phrase("Confirm stopped"),
		phrase("Its locks are freed, and it can run again. Make sure first that it no longer runs."), "danger",
	},
	wire.Restart:  {phrase("Restart"), phrase("A new run goes on from the failure, and keeps the work that succeeded."), "primary"},
	wire.Resubmit: {phrase("Resubmit"), phrase("A new run does every step again, with the same definitions and values."), ""},
	wire.Rerun: {
		phrase("Rerun"), phrase("A new run does every step again, with today's definitions and the submitted values."), "",
	},
}

var kindWords = map[spec.Kind]string{
	spec.Jobs: phrase("Job"), spec.JobSets: phrase("Job set"), spec.Stepsets: phrase("Stepset"), spec.Triggers: phrase("Trigger"),
	spec.Calendars: phrase("Calendar"), spec.Applications: phrase("Application"), spec.Agents: phrase("Agent"),
	spec.Targets: phrase("Target"), spec.Credentials: phrase("Credential"), spec.Connections: phrase("Connection"),
	spec.Users: phrase("User"), spec.Roles: phrase("Role"), spec.Grants: phrase("Grant"), spec.Notifications: phrase("Notification"),
	spec.LockPools: phrase("Lock pool"), spec.MaintenanceWindows: phrase("Maintenance window"),
}

var modeWords = map[string]string{
	spec.Serial: phrase("in series"), spec.Parallel: phrase("in parallel"),
	spec.Graph: phrase("as a graph"), spec.Switch: phrase("one of these"),
	spec.IterativeSerial: phrase("for each item, in series"), spec.IterativeParallel: phrase("for each item, in parallel"),
}

var weekdayWords = []string{phrase("Sun"), phrase("Mon"), phrase("Tue"), phrase("Wed"), phrase("Thu"), phrase("Fri"), phrase("Sat")}
