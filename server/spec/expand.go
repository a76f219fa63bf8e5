package spec

import (
	"net/url"
	"reflect"
	"strings"
)

// Expanded returns a copy of a struct with every template in it, at any depth, expanded.
func Expanded[T any](object T, scope Scope) (T, error) {
	err := scope.expandFields(reflect.ValueOf(&object).Elem())
	return object, err
}

// expandFields replaces what it changes, since definitions share their pointers, maps and slices.
func (s Scope) expandFields(object reflect.Value) error {
	for _, field := range Fields(object.Type()) {
		value := object.FieldByIndex(field.Index)
		if value.IsZero() {
			continue
		}
		mode := field.Tag.Get("template")
		if mode == "" && field.Type.Kind() != reflect.Struct {
			continue
		}
		if value.Kind() == reflect.Pointer {
			clone := reflect.New(field.Type)
			clone.Elem().Set(value.Elem())
			value.Set(clone)
			value = clone.Elem()
		}
		if err := s.expandValue(value, mode); err != nil {
			return err
		}
	}
	return nil
}

func (s Scope) expandValue(value reflect.Value, mode string) (err error) {
	switch field := value.Addr().Interface().(type) {
	case *string:
		switch mode {
		case "url":
			*field, err = s.expand(*field, escapeURL)
		case "pattern":
			*field, err = s.expandPattern(*field)
		default:
			*field, err = s.Expand(*field)
		}
	case *[]string:
		*field, err = s.ExpandList(*field)
	case *map[string]string:
		*field, err = expandMap(*field, s.Expand, func(text string) int { return len(text) })
	case *map[string][]string:
		*field, err = expandMap(*field, s.ExpandList, ListBytes)
	default:
		err = s.expandFields(value)
	}
	return err
}

func expandMap[V any](templates map[string]V, expand func(V) (V, error), size func(V) int) (map[string]V, error) {
	expanded := make(map[string]V, len(templates))
	total := 0
	for key, template := range templates {
		value, err := expand(template)
		if err != nil {
			return nil, err
		}
		total += size(value)
		if total > MaxListBytes {
			return nil, errExpansionTooLarge
		}
		expanded[key] = value
	}
	return expanded, nil
}

// escapeURL makes a value safe in a path and in a query alike.
func escapeURL(value string) string {
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}
