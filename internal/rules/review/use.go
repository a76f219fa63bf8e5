package review

import (
	"reflect"
	"slices"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A UseGain is something that a definition's runs can act on or as, and could not before.
type UseGain struct {
	Definition string `json:"definition"`
	Kind       string `json:"kind"` // credential, credential set, connection, target, OS user, user, or a kind of Reach
	Name       string `json:"name"`
	Location   string `json:"location"`
}

var kindsThatUse = []spec.Kind{spec.Jobs, spec.JobSets, spec.Stepsets, spec.Triggers, spec.Targets, spec.Credentials}

func (r *reviewer) findUses() {
	for _, e := range r.edits {
		if !e.writes() || e.after == nil || !slices.Contains(kindsThatUse, e.after.Kind) {
			continue
		}
		had := map[[2]string]bool{}
		if e.before != nil {
			eachUse(e.before.Kind.Type(), e.before.doc, "", "", func(kind string, value any, _ string) {
				had[useKey(kind, value)] = true
			})
		}
		eachUse(e.after.Kind.Type(), e.after.doc, "", "", func(kind string, value any, at string) {
			if name, _ := printable(value).(string); name != "" && !had[useKey(kind, value)] {
				had[useKey(kind, value)] = true
				r.Uses = append(r.Uses, UseGain{e.after.String(), kind, name, at})
			}
		})
	}
}

func useKey(kind string, value any) [2]string {
	if v, isVeiled := value.(veiled); isVeiled {
		value = v.value
	}
	return [2]string{kind, compact(value)}
}

// eachUse visits the values, in a part of a document, that are of some kind of use.
func eachUse(t reflect.Type, value any, kind, at string, visit func(kind string, value any, at string)) {
	list, isList := value.([]any)
	switch {
	case value == nil:
	case isList && t.Kind() == reflect.Slice:
		for i, item := range list {
			eachUse(t.Elem(), item, kind, spec.ItemAt(at, i), visit)
		}
	case kind != "":
		visit(kind, value, at)
	default:
		for _, field := range fieldsOf(t) {
			if inner := member(value, field.Name); inner != nil {
				eachUse(field.Type, inner, useKind(t, field), spec.Within(at, field.Name), visit)
			}
		}
	}
}

func useKind(owner reflect.Type, f field) string {
	switch ref := spec.Kind(f.Tag.Get("ref")); {
	case owner == reflect.TypeFor[spec.Credential](): // its target and its user are only for look-up
		return ""
	case f.Name == "address" && owner == reflect.TypeFor[spec.SSH]():
		return kindHost
	case f.Name == "bucket" && owner == reflect.TypeFor[spec.S3]():
		return kindBucket
	case f.Name == "endpoint" && owner == reflect.TypeFor[spec.S3]():
		return "S3 endpoint"
	case f.Name == "path" && owner == reflect.TypeFor[spec.VaultSecret]():
		return kindSecret
	case f.Name == "user" && owner == reflect.TypeFor[spec.SSH](), f.Name == "os_user":
		return "OS user"
	case f.Name == "set" && owner == reflect.TypeFor[spec.CredentialSource]():
		return "credential set"
	case ref == spec.Credentials || ref == spec.Connections || ref == spec.Targets || ref == spec.Users:
		return ref.Noun()
	}
	return ""
}
