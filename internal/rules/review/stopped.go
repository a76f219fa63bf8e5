package review

import (
	"fmt"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// findStopped reports each notification and trigger that will do nothing after the apply, because of the
// user that it acts as. Only a server knows who saved one; a plan shows no more than a trigger's run_as.
func (r *reviewer) findStopped() {
	saved := map[spec.Ref]wire.Delegation{}
	if r.WithServer {
		for _, delegation := range r.server.Delegations {
			saved[delegation.Ref] = delegation
		}
	}
	users := map[string]spec.Ref{} // by access.UserKey
	for _, v := range append(r.before.live(spec.Users), r.after.live(spec.Users)...) {
		users[access.UserKey(v.Name)] = v.Ref
	}
	for _, v := range r.after.live(spec.Notifications, spec.Triggers) {
		delegation := r.delegationAfter(v, saved[v.Ref])
		if delegation.User == "" {
			continue
		}
		if why := r.whyStopped(delegation, users[access.UserKey(delegation.User)]); why != "" {
			r.remark(&r.Stopped, v, "", fmt.Sprintf("it acts as %s, %s", delegation.User, why))
		}
	}
	if r.WithServer {
		return
	}
	for _, v := range r.after.live(spec.Users) {
		if r.after.disables(v.Ref) && r.before[v.Ref] != nil && !r.before.disables(v.Ref) {
			r.remark(&r.Unchecked, v, "disabled",
				"this stops the notifications and triggers that the user saved, which only a server can name")
		}
	}
}

// delegationAfter says whom a definition will act as. The user is empty if that is whoever applies the
// plan, or is not known, or if the definition is switched off.
func (r *reviewer) delegationAfter(v *version, saved wire.Delegation) wire.Delegation {
	trigger, isTrigger := v.def.(*spec.Trigger)
	e := r.edited[v.Ref]
	switch {
	case isTrigger && !trigger.IsEnabled():
		return wire.Delegation{}
	case isTrigger && trigger.RunAs != "" && trigger.RunAs != saved.User:
		return wire.Delegation{User: trigger.RunAs}
	case e == nil || isTrigger && trigger.RunAs != "":
		return saved
	case isTrigger && e.Change.Actions.Update() && e.before.def.(*spec.Trigger).RunAs == "":
		return saved // an update keeps the creator
	}
	return wire.Delegation{}
}

// whyStopped is "" if nothing is known to stop the user, whose definition may not be in sight.
func (r *reviewer) whyStopped(delegation wire.Delegation, user spec.Ref) string {
	switch {
	case r.after.disables(user) && !r.before.disables(user):
		return "whom this plan disables"
	case r.after.disables(user), delegation.Stopped == wire.UserDisabled && r.edited[user] == nil:
		return "who is disabled"
	case r.deleted(user) && !delegation.HasGroups:
		return "whom this plan deletes"
	case delegation.Stopped == wire.UserHasNoRole && !r.joinsARole(delegation.User):
		return "who is in no role"
	}
	return ""
}

func (r *reviewer) joinsARole(user string) bool {
	return slices.ContainsFunc(r.Privileges, func(gain PrivilegeGain) bool { return slices.Contains(gain.Users, user) })
}

func (e estate) disables(user spec.Ref) bool {
	return e[user] != nil && e[user].def.(*spec.User).Disabled
}
