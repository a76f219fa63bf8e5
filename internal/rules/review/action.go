package review

import (
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// An Invocation is a run that the apply will submit, through the action tejun_run.
type Invocation struct {
	Address    string `json:"address"`
	Definition string `json:"definition,omitempty"` // empty if it is unknown until apply, or sensitive
	Resource   string `json:"resource,omitempty"`   // whose action_trigger starts it; empty for -invoke
	Event      string `json:"event,omitempty"`      // as Terraform writes it, such as AfterCreate
}

func (r *reviewer) findInvocations() {
	for _, action := range r.plan.Actions {
		switch {
		case action.Type == "tejun_run":
			r.Invocations = append(r.Invocations, newInvocation(action))
		case strings.HasSuffix(action.ProviderName, "/tejun"):
			r.noteUnknownType(action.Address)
		}
	}
}

func newInvocation(action tfjson.ActionInvocation) Invocation {
	invocation := Invocation{Address: action.Address}
	for _, kind := range []spec.Kind{spec.Jobs, spec.JobSets} {
		name, _ := member(action.ConfigValues, kind.Singular()).(string)
		if name != "" && action.ConfigSensitive != true && member(action.ConfigSensitive, kind.Singular()) != true {
			invocation.Definition = spec.Ref{Kind: kind, Name: name}.String()
		}
	}
	if trigger := action.LifecycleActionTrigger; trigger != nil {
		invocation.Resource, invocation.Event = trigger.TriggeringResourceAddress, trigger.ActionTriggerEvent
	}
	return invocation
}

func (i Invocation) markdown() string {
	text := "- " + code(i.Address) + " runs "
	if i.Definition == "" {
		text += "a job or job set whose name is sensitive, or not known until apply"
	} else {
		text += code(i.Definition)
	}
	if i.Resource != "" {
		text += ", on " + prose(i.Event) + " of " + code(i.Resource)
	}
	return text + "\n"
}
