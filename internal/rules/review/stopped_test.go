package review

import (
	"slices"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func TestStoppedByTheirUser(t *testing.T) {
	const (
		enabled, disabled = "{'name':'erin'}", "{'name':'erin','disabled':true}"
		pager             = "{'name':'pager','email':{'to':['ops@example.com']}}"
		hook              = "{'name':'hook','job':'j','webhook':{}}"
	)
	with := func(definition, attribute string) string {
		return definition[:len(definition)-1] + "," + attribute + "}"
	}
	both := []string{unchanged("notification.a", pager), unchanged("trigger.a", hook)}
	for name, c := range map[string]struct {
		resources []string
		stopped   string // as the server has them
		want      []string
	}{
		"all is well": {append(both, unchanged("user.a", enabled)), "", nil},
		"the plan disables": {append(both, resource("user.a", enabled, disabled)), "",
			[]string{"notifications/pager whom this plan disables", "triggers/hook whom this plan disables"}},
		"the plan deletes": {[]string{both[0], resource("user.a", enabled, "")}, "", []string{"notifications/pager whom this plan deletes"}},
		"the plan enables": {append(both, resource("user.a", disabled, enabled)), wire.UserDisabled, nil},
		"out of sight":     {both[:1], wire.UserDisabled, []string{"notifications/pager who is disabled"}},
		"in no role":       {both[:1], wire.UserHasNoRole, []string{"notifications/pager who is in no role"}},
		"saving takes over a notification, but not a trigger": {[]string{
			resource("notification.a", pager, with(pager, "'description':'x'")), resource("trigger.a", hook, with(hook, "'description':'x'")),
		}, wire.UserDisabled, []string{"triggers/hook who is disabled"}},
		"another run_as": {[]string{resource("trigger.a", hook, with(hook, "'run_as':'batch'"))}, wire.UserDisabled, nil},
		"switched off":   {[]string{resource("trigger.a", hook, with(hook, "'enabled':false"))}, wire.UserDisabled, nil},
	} {
		server := &Server{Delegations: []wire.Delegation{
			{Ref: spec.Ref{Kind: spec.Notifications, Name: "pager"}, User: "erin", Stopped: c.stopped},
			{Ref: spec.Ref{Kind: spec.Triggers, Name: "hook"}, User: "erin", Stopped: c.stopped},
		}}
		var got []string
		for _, remark := range reviewWith(planOf(t, c.resources...), server).Stopped {
			got = append(got, remark.Definition+strings.TrimPrefix(remark.Message, "it acts as erin,"))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}

	alone := reviewOf(t, resource("user.a", enabled, disabled), unchanged("trigger.a", with(hook, "'run_as':'erin'"))).Markdown()
	if !strings.Contains(alone, "`triggers/hook`: it acts as erin") || !strings.Contains(alone, "only a server can name") {
		t.Errorf("with no server:\n%s", alone)
	}
}
