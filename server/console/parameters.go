package console

import (
	"maps"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/server/service"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// fieldOf names a parameter's field as a fault's location does.
func fieldOf(p spec.Parameter) string {
	if p.IsList() {
		return "list_values." + p.Name
	}
	return "values." + p.Name
}

// parameterOf is the inverse of fieldOf. The name is "" for any other field.
func parameterOf(field string) (name string, isList bool) {
	prefix, name, _ := strings.Cut(field, ".")
	if prefix != "values" && prefix != "list_values" {
		return "", false
	}
	return name, prefix == "list_values"
}

// faultAt is what was wrong with a field, or "".
func (v *visit) faultAt(problem *wire.Problem, field string) string {
	if problem != nil {
		if at := slices.IndexFunc(problem.Errors, func(f spec.Fault) bool { return f.Location == field }); at >= 0 {
			return v.worded(problem.Errors[at].Message)
		}
	}
	return ""
}

func choicesOf(p spec.Parameter) []string {
	if p.Type == "bool" {
		return []string{"true", "false"}
	}
	return p.Allowed
}

// values reads the field of every parameter that was posted, so that the service refuses one that has
// been renamed since the form was drawn. A field that is left empty is not submitted, so its default holds.
func (v *visit) values() (values map[string]string, lists map[string][]string, err error) {
	values, lists = map[string]string{}, map[string][]string{}
	var faults []spec.Fault
	for _, field := range slices.Sorted(maps.Keys(v.Request.PostForm)) {
		name, isList := parameterOf(field)
		switch value := v.Request.PostForm.Get(field); {
		case name == "" || value == "":
		case strings.TrimSpace(value) == "":
			message := v.T("has only spaces or line breaks; clear it, or type a value")
			faults = append(faults, spec.Fault{Location: field, Message: message})
		case isList:
			lists[name] = v.items(field)
		default:
			values[name] = strings.ReplaceAll(value, "\r\n", "\n") // a browser sends each line break so
		}
	}
	if len(faults) > 0 {
		return values, lists, wire.Invalid(faults...)
	}
	return values, lists, nil
}

// hasLostSecret reports whether a secret was posted by a form that is now drawn anew, without it.
// console.js says when it keeps the form that was typed in.
func (v *visit) hasLostSecret(p spec.Parameter) bool {
	return p.Secret && v.Request.PostForm.Get(fieldOf(p)) != "" && v.field("kept") == ""
}

// placeholderOf says what an empty field stands for.
func (v *visit) placeholderOf(p service.OpenParameter) string {
	switch {
	case p.DefaultsDiffer:
		return v.T("The defaults differ from job to job")
	case p.Secret:
		return ""
	}
	return clip(defaultOf(p.Parameter), valueLength)
}
