package console

import (
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const rowsListed = 50

// stateGroups are the filters that take one click.
var stateGroups = []struct {
	word   string
	states []spec.State
}{
	{phrase("All"), nil},
	{phrase("Unfinished"), []spec.State{wire.StateActive}},
	{phrase("Failed"), []spec.State{wire.StateFailed}},
	{phrase("Warning"), []spec.State{spec.Warning}},
	{phrase("Succeeded"), []spec.State{spec.Succeeded}},
}

func joinStates(states []spec.State) string {
	texts := make([]string, len(states))
	for i, state := range states {
		texts[i] = string(state)
	}
	return strings.Join(texts, ",")
}

// states reads the filter, given as in the API or as a form sends it.
func (v *visit) states() (states []spec.State) {
	for _, text := range strings.FieldsFunc(strings.Join(v.Request.Form["state"], ","), func(r rune) bool { return r == ',' }) {
		state := spec.State(strings.ToLower(text))
		if state != wire.StateActive && state != wire.StateFailed {
			state = spec.State(strings.ToUpper(text))
		}
		states = append(states, state)
	}
	return states
}

func listRuns(v *visit) error {
	if address := v.zonedAddress(); address != "" {
		return v.goTo(address)
	}
	runs, err := v.services.Runs.List(v.ctx, v.caller, wire.RequestFilter{
		Paging: v.paging(), State: v.states(), Job: v.field("job"), JobSet: v.field("job_set"), Trigger: v.field("trigger"),
		Application: v.field("application"), Category: v.field("category"), BusinessDate: v.field("business_date"),
		Since: v.instant("since"), Until: v.instant("until"), Open: v.field("open") == "true",
	})
	problem := wire.Refusal(err)
	if err != nil && problem == nil {
		return err
	}
	return v.showRefusal(problem, runsPage(v, runs, problem))
}

func listRequests(v *visit) error {
	id, err := v.requestID()
	if err != nil {
		return err
	}
	root, err := v.services.Runs.Offer(v.ctx, v.caller, id)
	if err != nil {
		return err
	}
	requests, err := v.services.Runs.List(v.ctx, v.caller, wire.RequestFilter{Paging: v.paging(), RootID: id, State: v.states()})
	if err != nil {
		return err
	}
	return v.show(requestsPage(v, root.Request, requests))
}
