package review

import (
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A PrivilegeGain is a privilege that some will have through a role, and had in no way before. With
// no privilege, they join the role, which may have grants elsewhere and may be asked for approvals.
type PrivilegeGain struct {
	Role      string   `json:"role"`
	Privilege string   `json:"privilege,omitempty"`
	On        string   `json:"on,omitempty"`
	NewToRole bool     `json:"new_to_role,omitempty"` // otherwise the role had it, and these are new in it
	Users     []string `json:"users,omitempty"`
	Groups    []string `json:"oidc_groups,omitempty"`
}

// unseen stands for a name in a grant or a role that the plan does not show.
const unseen = "(unknown or sensitive)"

// A policy is the access policy before the apply or after it, with what it was made from.
type policy struct {
	*access.Policy
	estate
	roles  map[string]*spec.Role
	grants []*spec.Grant
}

// probe is a caller who is in a role and in no other.
func probe(role string) access.Caller { return access.Caller{Groups: []string{"\x00" + role}} }

// newPolicy takes the users and roles that are named, but are managed out of sight, to exist.
func newPolicy(in estate, gone func(spec.Ref) bool) policy {
	p := policy{estate: in, roles: map[string]*spec.Role{}}
	for _, v := range in.live(spec.Grants) {
		grant := v.def.(*spec.Grant)
		p.grants = append(p.grants, grant)
		if !gone(spec.Ref{Kind: spec.Roles, Name: grant.Role}) {
			p.roles[grant.Role] = &spec.Role{Meta: spec.Meta{Name: grant.Role}}
		}
	}
	for _, v := range in.live(spec.Roles) {
		p.roles[v.Name] = v.def.(*spec.Role)
	}
	var users []*spec.User
	var roles []*spec.Role
	for _, role := range p.roles {
		probed := *role
		probed.OIDCGroups = slices.Concat(role.OIDCGroups, probe(role.Name).Groups)
		roles = append(roles, &probed)
		for _, name := range role.Users {
			if !gone(spec.Ref{Kind: spec.Users, Name: name}) {
				users = append(users, in.Lookup(spec.Users, name).(*spec.User))
			}
		}
	}
	p.Policy = access.NewPolicy(users, roles, p.grants)
	return p
}

// allows reports whether a caller has a privilege on all that a selector matches.
func (p policy) allows(caller access.Caller, privilege, selector string) bool {
	kind, name, _ := strings.Cut(selector, "/")
	object := access.Object{Kind: spec.Kind(kind), Name: name}
	if v := p.estate[spec.Ref{Kind: object.Kind, Name: name}]; v != nil {
		object.Category = v.def.Metadata().Category
	} else if kind == "category" {
		object.Category = name
	} else if selector == "*" {
		object = access.Object{}
	}
	return p.Allows(caller, privilege, object)
}

func (r *reviewer) findPrivileges() {
	var moved []access.Object // the definitions that change category
	changesAccess := false
	for _, e := range r.edits {
		if !e.writes() || e.after == nil {
			continue
		}
		changesAccess = changesAccess || access.Governs(e.after.Kind)
		r.findUnseenGain(e)
		if e.before != nil && differIn(e.before, e.after, "category") {
			moved = append(moved, access.Object{Kind: e.after.Kind, Name: e.after.Name, Category: e.after.def.Metadata().Category})
		}
	}
	if !changesAccess && len(moved) == 0 {
		return
	}
	before := newPolicy(r.before, func(ref spec.Ref) bool { return r.before[ref] == nil && r.after[ref] != nil })
	after := newPolicy(r.after, r.deleted)
	joined := r.findJoiners(before, after)
	asked := map[[3]string]bool{}
	for _, grant := range after.grants {
		role, on := after.roles[grant.Role], matchedBy(grant.On, moved)
		if role == nil || role.Name == "" {
			continue
		}
		grantEdit := r.edited[spec.Ref{Kind: spec.Grants, Name: grant.Name}]
		roleEdit := r.edited[spec.Ref{Kind: spec.Roles, Name: role.Name}]
		if joined[role.Name] || grantEdit != nil || roleEdit != nil {
			on = slices.Concat(grant.On, on)
		}
		for _, privilege := range grant.Privileges {
			for _, selector := range on {
				if key := [3]string{role.Name, privilege, selector}; !asked[key] && privilege != "" && selector != "" {
					asked[key] = true
					r.findGain(role, privilege, selector, before, after)
				}
			}
		}
	}
}

// matchedBy gives the selectors of those objects that some selectors match by their category.
func matchedBy(selectors []string, objects []access.Object) (matched []string) {
	for _, selector := range selectors {
		if !strings.HasPrefix(selector, "category/") {
			continue
		}
		for _, object := range objects {
			if access.Selects(selector, object) {
				matched = append(matched, object.String())
			}
		}
	}
	return matched
}

// gainers lists the members of a role of whom something will hold that did not.
func gainers(role *spec.Role, gains func(access.Caller) bool) PrivilegeGain {
	gain := PrivilegeGain{Role: role.Name}
	for _, user := range role.Users {
		if user != "" && gains(access.Caller{User: user}) {
			gain.Users = append(gain.Users, user)
		}
	}
	for _, group := range role.OIDCGroups {
		if group != "" && gains(access.Caller{Groups: []string{group}}) {
			gain.Groups = append(gain.Groups, group)
		}
	}
	return gain
}

func (r *reviewer) findJoiners(before, after policy) map[string]bool {
	joined := map[string]bool{}
	for _, name := range sortedKeys(after.roles) {
		gain := gainers(after.roles[name], func(c access.Caller) bool { return after.InRole(c, name) && !before.InRole(c, name) })
		if len(gain.Users)+len(gain.Groups) > 0 {
			joined[name], r.Privileges = true, append(r.Privileges, gain)
		}
	}
	return joined
}

func (r *reviewer) findGain(role *spec.Role, privilege, selector string, before, after policy) {
	gains := func(c access.Caller) bool {
		return after.allows(c, privilege, selector) && !before.allows(c, privilege, selector)
	}
	gain := gainers(role, gains)
	gain.Privilege, gain.On, gain.NewToRole = privilege, selector, gains(probe(role.Name))
	if gain.NewToRole || len(gain.Users)+len(gain.Groups) > 0 {
		r.Privileges = append(r.Privileges, gain)
	}
}

// findUnseenGain reports a grant or a role that the plan does not show whole, so that a check on
// access is not passed by hiding one.
func (r *reviewer) findUnseenGain(e *edit) {
	hides := func(attributes ...string) bool {
		return e.after.veiledIn(attributes...) && (e.before == nil || differIn(e.before, e.after, attributes...))
	}
	switch def := e.after.def.(type) {
	case *spec.Grant:
		if hides("name", "role", "privileges", "on") {
			r.Privileges = append(r.Privileges, PrivilegeGain{
				Role: orUnseen(def.Role), Privilege: orUnseen(def.Privileges...), On: orUnseen(def.On...), NewToRole: true,
			})
		}
	case *spec.Role:
		if hides("name", "users", "oidc_groups") {
			r.Privileges = append(r.Privileges, PrivilegeGain{Role: orUnseen(def.Name), Users: []string{unseen}})
		}
	}
}

func orUnseen(texts ...string) string {
	if len(texts) == 0 || slices.Contains(texts, "") {
		return unseen
	}
	return strings.Join(texts, ", ")
}
