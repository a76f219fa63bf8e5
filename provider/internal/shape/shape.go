// Package shape derives Terraform's view of a tagged struct type: its schema, and the conversion
// of its values to and from JSON.
package shape

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Shape is a type as both Terraform and JSON see it.
type Shape struct {
	Type       tftypes.Type
	element    *Shape      // of a list or a map
	attributes []attribute // of an object
}

type attribute struct {
	spec.Field
	*Shape
	hclName string
}

// Of returns the shape of a struct that has these fields.
func Of(fields []spec.Field) *Shape {
	return object(fields, func(spec.Field) bool { return true })
}

// Readable is Of without the write-only attributes.
func Readable(fields []spec.Field) *Shape {
	return object(fields, func(f spec.Field) bool { return !f.WriteOnly() })
}

// Fields lists the attributes of a struct type.
func Fields[T any]() []spec.Field { return slices.Clone(spec.Fields(reflect.TypeFor[T]())) }

func object(fields []spec.Field, keep func(spec.Field) bool) *Shape {
	types := map[string]tftypes.Type{}
	s := &Shape{Type: tftypes.Object{AttributeTypes: types}}
	for _, field := range fields {
		if keep(field) {
			a := attribute{field, of(field.Type, keep), field.HCLName()}
			s.attributes = append(s.attributes, a)
			types[a.hclName] = a.Shape.Type
		}
	}
	return s
}

func of(t reflect.Type, keep func(spec.Field) bool) *Shape {
	if t == reflect.TypeFor[time.Time]() {
		return &Shape{Type: tftypes.String}
	}
	switch t.Kind() {
	case reflect.String:
		return &Shape{Type: tftypes.String}
	case reflect.Bool:
		return &Shape{Type: tftypes.Bool}
	case reflect.Int, reflect.Int64:
		return &Shape{Type: tftypes.Number}
	case reflect.Slice:
		element := of(t.Elem(), keep)
		return &Shape{Type: tftypes.List{ElementType: element.Type}, element: element}
	case reflect.Map:
		element := of(t.Elem(), keep)
		return &Shape{Type: tftypes.Map{ElementType: element.Type}, element: element}
	case reflect.Struct:
		return object(spec.Fields(t), keep)
	default:
		panic(fmt.Sprintf("%s has no Terraform type", t))
	}
}

func (s *Shape) isObject() bool {
	_, is := s.Type.(tftypes.Object)
	return is
}

func (s *Shape) isList() bool {
	_, is := s.Type.(tftypes.List)
	return is
}

func (s *Shape) isRepeatedBlock() bool { return s.isList() && s.element.isObject() }

// attribute finds an attribute by its JSON name.
func (s *Shape) attribute(name string) (attribute, bool) {
	for _, a := range s.attributes {
		if a.Name == name {
			return a, true
		}
	}
	return attribute{}, false
}
