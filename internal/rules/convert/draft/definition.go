package draft

import (
	"encoding/json"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// AddTrigger appends a trigger, disabled, so that nothing runs in two schedulers at once.
func (d *Draft) AddTrigger(at Place, wanted string, trigger *spec.Trigger) {
	trigger.Enabled = new(false)
	if trigger.TimeZone == "" {
		d.Remark(at, "Terraform will ask for the variable time_zone; --time-zone writes the zone in")
	}
	d.Add(at, spec.Triggers, wanted, trigger)
}

// RemarkOnUser says what it takes for a job to run as an OS user.
func (d *Draft) RemarkOnUser(at Place, user string) {
	d.Remark(at, "the job runs as %s, which the agent's --allow-os-user must list", user)
}

// Faults says what the validator has against a definition.
func Faults(kind spec.Kind, definition spec.Definition) []spec.Fault {
	raw, err := json.Marshal(definition)
	if err != nil {
		return []spec.Fault{{Message: err.Error()}}
	}
	var unknown []string
	if trigger, ok := definition.(*spec.Trigger); ok && trigger.TimeZone == "" {
		unknown = []string{"time_zone"} // it becomes a Terraform variable
	}
	_, faults := spec.Parse(kind, raw, unknown)
	return faults
}

// VariableFault says why a task cannot have an environment variable of some name, or is "".
func VariableFault(name string) string {
	shell := &spec.Shell{Script: ":", Process: spec.Process{Env: map[string]string{name: ""}}}
	if faults := Faults(spec.Jobs, &spec.Job{Meta: spec.Meta{Name: "probe"}, Task: spec.Task{Shell: shell}}); len(faults) > 0 {
		return faults[0].Message
	}
	return ""
}

// MailTo returns a notification that mails failures.
func MailTo(addresses ...string) *spec.Notification {
	return &spec.Notification{Meta: spec.Meta{Name: "mail"}, Email: &spec.Email{To: addresses}}
}

// IsAddress reports whether a notification can be mailed to a text.
func IsAddress(text string) bool { return len(Faults(spec.Notifications, MailTo(text))) == 0 }

// Literal makes a template that stands for a text.
func Literal(text string) string { return strings.ReplaceAll(text, "%", "%%") }
