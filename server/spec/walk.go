package spec

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A visitor is called with a text, the attribute that holds it and its location, which is good
// only until the call returns.
type visitor func(text string, a *attribute, at trail)

// walk visits each text that is a template or a reference, at any depth, in the struct that object
// points to.
func walk(object any, at string, visit visitor) {
	visit.value(reflect.ValueOf(object), unconstrained, append(make(trail, 0, 64), at...))
}

func (visit visitor) value(value reflect.Value, a *attribute, at trail) {
	switch value.Kind() {
	case reflect.Pointer:
		if !value.IsNil() {
			visit.value(value.Elem(), a, at)
		}
	case reflect.Struct:
		for _, inner := range shapeOf(value.Type()).walked {
			if field := value.FieldByIndex(inner.Index); !field.IsZero() {
				visit.value(field, inner, at.within(inner.Name))
			}
		}
	case reflect.Slice:
		for i := range value.Len() {
			visit.value(value.Index(i), a, at.item(i))
		}
	case reflect.Map:
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			visit.value(value.MapIndex(key), a, at.within(key.String()))
		}
	default:
		visit(value.String(), a, at)
	}
}

// sortedKeys puts a map's faults in the same order every time.
func sortedKeys[V any](m map[string]V) []string {
	if len(m) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(m))
}
