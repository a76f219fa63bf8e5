package catalog

import (
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// Credentials lists the credentials that a look-up finds: those of a set that are for exactly this target
// and this user, either of which may be "". Another user's is never considered, so it cannot get in the way.
func (v View) Credentials(set, target, user string) []*Entry {
	return slices.DeleteFunc(v.indexed(indexPrefix(spec.Credentials, set, target)), func(e *Entry) bool {
		return !access.SameUser(ownerOf(e), user)
	})
}

// CheckedAtSave lists the credentials on which the author of a source needs use: all that it could
// find in a run of the author's own.
func (v View) CheckedAtSave(source *spec.CredentialSource, author string) []*Entry {
	user := ""
	if source.Scope == "user" {
		user = author
	}
	anyTarget := len(source.Targets) == 0 || strings.Contains(strings.Join(source.Targets, ""), "%")
	return slices.DeleteFunc(v.indexed(indexPrefix(spec.Credentials, source.Set)), func(e *Entry) bool {
		target := e.Definition().(*spec.Credential).Target
		return !access.SameUser(ownerOf(e), user) || (!anyTarget && target != "" && !slices.Contains(source.Targets, target))
	})
}

// AuthorMayUse reports whether a definition may have a credential or a connection that it names or
// looks up. One that was there when the definition was saved was checked then, unless it is another
// user's own. For the rest the author must have use now: else a job would collect others' secrets.
func (v View) AuthorMayUse(definition, used *Entry) bool {
	owner := ownerOf(used)
	checked := used.Since < definition.Since && (owner == "" || access.SameUser(owner, definition.Author))
	return checked || v.Policy().Allows(definition.AuthorCaller(), access.Use, used.Object())
}

// ownerOf is the user of a personal credential, or else "".
func ownerOf(e *Entry) string {
	if credential, is := e.Definition().(*spec.Credential); is {
		return credential.User
	}
	return ""
}
