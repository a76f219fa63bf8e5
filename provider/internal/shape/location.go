package shape

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Place is where a fault is, in Terraform's names. Its steps are attributeName, string for the
// key of a map, and int for the index of a list.
type Place []any

type attributeName string

// Locate follows a fault's location, such as steps[2].values.region, as far as it leads.
func (s *Shape) Locate(location string, doc Document) Place {
	var place Place
	var data any = map[string]any(doc)
	for location != "" {
		members, _ := data.(map[string]any)
		rest := strings.TrimPrefix(location, ".")
		switch {
		case s.isObject():
			a, found := s.attribute(spec.FirstAttribute(rest))
			if !found {
				return place
			}
			place, s, data, location = append(place, attributeName(a.hclName)), a.Shape, members[a.Name], rest[len(a.Name):]
		case s.isList():
			digits, after, _ := strings.Cut(strings.TrimPrefix(rest, "["), "]")
			items, _ := data.([]any)
			index, err := strconv.Atoi(digits)
			if err != nil || index < 0 || index >= len(items) {
				return place
			}
			place, s, data, location = append(place, index), s.element, items[index], after
		default:
			key, found := longestKey(members, rest)
			if !found {
				return place
			}
			place, s, data, location = append(place, key), s.item(), members[key], rest[len(key):]
		}
	}
	return place
}

// longestKey finds the key that a location starts with. A key may itself hold dots and brackets.
func longestKey(members map[string]any, location string) (string, bool) {
	for end := len(location); end >= 0; end = strings.LastIndexAny(location[:end], ".[") {
		if _, found := members[location[:end]]; found {
			return location[:end], true
		}
	}
	return "", false
}

// String writes the place as HCL would refer to it: step[2].values["region"].
func (p Place) String() string {
	var text strings.Builder
	for _, step := range p {
		if name, is := step.(attributeName); is {
			text.WriteString("." + string(name))
		} else {
			fmt.Fprintf(&text, "[%#v]", step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Path is the place for a diagnostic of the framework.
func (p Place) Path() path.Path {
	out := path.Empty()
	for _, step := range p {
		switch step := step.(type) {
		case attributeName:
			out = out.AtName(string(step))
		case string:
			out = out.AtMapKey(step)
		case int:
			out = out.AtListIndex(step)
		}
	}
	return out
}

// AttributePath is the place for a diagnostic of the protocol: nil for the whole object.
func (p Place) AttributePath() *tftypes.AttributePath {
	var out *tftypes.AttributePath
	for _, step := range p {
		switch step := step.(type) {
		case attributeName:
			out = out.WithAttributeName(string(step))
		case string:
			out = out.WithElementKeyString(step)
		case int:
			out = out.WithElementKeyInt(step)
		}
	}
	return out
}
