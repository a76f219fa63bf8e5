package sso

import (
	"fmt"
	"slices"
	"strings"
)

// subjectGroup starts the group that holds just one subject. With it, a role can name a CI
// pipeline whose subject, such as repo:bank/batch:ref:refs/heads/main, is no user name.
const subjectGroup = "sub:"

// usualGroupsClaims are where well-known issuers put groups or roles.
var usualGroupsClaims = []string{"groups", "groups_direct", "roles", "realm_access.roles"}

// claims are those of an ID token, or of a userinfo reply.
type claims map[string]any

// value takes the name as it is, since some hold dots, and else as a path such as realm_access.roles.
func (c claims) value(name string) any {
	if value, found := c[name]; found {
		return value
	}
	outer, inner, _ := strings.Cut(name, ".")
	if nested, isObject := c[outer].(map[string]any); isObject {
		return claims(nested).value(inner)
	}
	return nil
}

func (c claims) text(name string) string {
	text, _ := c.value(name).(string)
	return text
}

// list takes a lone text for a list of one.
func (c claims) list(name string) (texts []string) {
	items, isList := c.value(name).([]any)
	if !isList {
		items = []any{c.value(name)}
	}
	for _, item := range items {
		if text, _ := item.(string); text != "" && !strings.ContainsRune(text, 0) {
			texts = append(texts, text)
		}
	}
	return texts
}

// emailVerdict is nil if the issuer does not say whether it has verified the address. Entra ID has its own claim for that.
func (c claims) emailVerdict() any {
	if verified := c["email_verified"]; verified != nil {
		return verified
	}
	return c["xms_edov"]
}

// userOf names the user in Tejun: as the main issuer does, or NAME+USER.
func (i *Issuer) userOf(said claims) (string, error) {
	claim := i.config.userClaim()
	user, verdict := said.text(claim), said.emailVerdict()
	switch {
	case user == "" || strings.ContainsRune(user, 0):
		return "", refused("the OIDC token has no text in its claim %q", claim)
	case claim == "email" && verdict == nil:
		return "", refused("the OIDC token has no claim email_verified, so the address %s counts as not verified", user)
	case claim == "email" && verdict != true && verdict != "true":
		return "", refused("the OIDC issuer has not verified the address %s", user)
	case i.config.Name != "":
		return i.config.Name + "+" + user, nil
	case i.namesAnother(strings.ToLower(user), "+"):
		return "", refused("a token of this OIDC issuer cannot stand for the user %s", user)
	}
	return user, nil
}

// groupNames names the groups in Tejun: as the main issuer does, or NAME:GROUP.
func (i *Issuer) groupNames(subject string, groups []string) []string {
	prefix := i.groupPrefix()
	names := []string{prefix + subjectGroup + subject}
	for _, group := range groups {
		if !strings.HasPrefix(group, subjectGroup) && !i.namesAnother(group, ":") {
			names = append(names, prefix+group)
		}
	}
	return names
}

func (i *Issuer) groupPrefix() string {
	if i.config.Name == "" {
		return ""
	}
	return i.config.Name + ":"
}

// namesAnother reports whether a name starts as those of another issuer do.
func (i *Issuer) namesAnother(name, separator string) bool {
	prefix, _, found := strings.Cut(name, separator)
	return found && slices.Contains(i.otherNames, prefix)
}

// A groupList is a person's groups, as their issuer names them.
type groupList struct {
	names   []string
	source  string // where they came from, or why there are none
	missing bool   // the token has no such claim
	overage bool   // Entra ID left them out, since they are too many
}

// groupsIn reads the groups of an ID token.
func (c Config) groupsIn(said claims) groupList {
	claim := c.groupsClaim()
	switch {
	case said.value(claim) != nil:
		return groupList{names: said.list(claim), source: "the token's claim " + claim}
	case claim == "groups" && (said.value("_claim_names.groups") != nil || said["hasgroups"] == true):
		source := "none: the issuer left them out of the token, as too many; see " + c.setting("graph_groups")
		return groupList{source: source, overage: true}
	}
	source := "none: the token has no claim " + claim
	other := slices.IndexFunc(usualGroupsClaims, func(name string) bool { return said.value(name) != nil })
	if other >= 0 {
		source += fmt.Sprintf("; it has %s, which %s could name", usualGroupsClaims[other], c.setting("groups_claim"))
	}
	return groupList{source: source, missing: true}
}
