package spec

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// An attribute is a Field with its tags parsed, since decoding and walking read them for each value.
type attribute struct {
	Field
	required         bool
	template         bool
	ref              Kind
	enum             []string
	minimum, maximum int64
}

// A shape is the attributes of a struct type.
type shape struct {
	attributes []attribute
	names      []string
	index      map[string]int
	walked     []*attribute // the templates, the references, and the objects that may hold some
}

// unconstrained stands for the attribute of a value that is in no struct.
var unconstrained = &attribute{minimum: math.MinInt64, maximum: math.MaxInt64}

var shapesByType sync.Map

func shapeOf(t reflect.Type) *shape {
	if known, found := shapesByType.Load(t); found {
		return known.(*shape)
	}
	s := &shape{index: map[string]int{}}
	for i, field := range Fields(t) {
		s.attributes = append(s.attributes, newAttribute(field))
		s.names = append(s.names, field.Name)
		s.index[field.Name] = i
	}
	for i := range s.attributes {
		if a := &s.attributes[i]; a.template || a.ref != "" || a.Type.Kind() == reflect.Struct || a.Block() != "" {
			s.walked = append(s.walked, a)
		}
	}
	shapesByType.Store(t, s)
	return s
}

func newAttribute(field Field) attribute {
	a := *unconstrained
	a.Field = field
	a.required = field.Required()
	a.template = field.Tag.Get("template") != ""
	a.ref = Kind(field.Tag.Get("ref"))
	if enum := field.Tag.Get("enum"); enum != "" {
		a.enum = strings.Split(enum, ",")
	}
	if bound, err := strconv.ParseInt(field.Tag.Get("minimum"), 10, 64); err == nil {
		a.minimum = bound
	}
	if bound, err := strconv.ParseInt(field.Tag.Get("maximum"), 10, 64); err == nil {
		a.maximum = bound
	}
	return a
}

// isEmpty reports whether a value says nothing: "", [] and false mean what an absent attribute does.
func isEmpty(value reflect.Value) bool {
	if kind := value.Kind(); kind == reflect.Slice || kind == reflect.Map {
		return value.Len() == 0
	}
	return value.IsZero()
}
