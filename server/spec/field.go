package spec

import (
	"cmp"
	"reflect"
	"strings"
	"sync"
)

// A Field is one attribute of an object, read from its struct field.
type Field struct {
	Name  string
	Index []int        // for reflect.Value.FieldByIndex
	Type  reflect.Type // with any pointer removed
	Tag   reflect.StructTag

	Pointer bool // its zero value differs from its absence
}

// Required reports whether the attribute must be given.
func (f Field) Required() bool { return f.Tag.Get("required") != "" }

// WriteOnly reports whether the attribute is a secret that is never returned.
func (f Field) WriteOnly() bool { return strings.HasSuffix(f.Name, "_wo") }

// Computed reports whether the server sets the attribute.
func (f Field) Computed() bool { return f.Tag.Get("readOnly") != "" }

// Block is the name of the attribute's repeated HCL block, if it is a list of objects.
func (f Field) Block() string { return f.Tag.Get("block") }

// HCLName is the attribute's name in Terraform's configuration, plans and state.
func (f Field) HCLName() string { return cmp.Or(f.Block(), f.Name) }

var fieldsByType sync.Map

// Fields lists the attributes of a struct type, those of embedded structs among them.
func Fields(t reflect.Type) []Field {
	if known, found := fieldsByType.Load(t); found {
		return known.([]Field)
	}
	var fields []Field
	for f := range t.Fields() {
		if f.Anonymous {
			for _, inner := range Fields(f.Type) {
				inner.Index = append([]int{f.Index[0]}, inner.Index...)
				fields = append(fields, inner)
			}
			continue
		}
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		pointer := f.Type.Kind() == reflect.Pointer
		if pointer {
			f.Type = f.Type.Elem()
		}
		fields = append(fields, Field{Name: name, Index: f.Index, Type: f.Type, Tag: f.Tag, Pointer: pointer})
	}
	fieldsByType.Store(t, fields)
	return fields
}
