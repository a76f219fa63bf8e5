package shape

import (
	"encoding/json"
	"math/big"
	"strconv"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// JSON converts an object. A null attribute and an absent block are left out. A value that is not
// known yet becomes null, and its location is returned.
//
// The value may also be a literal of a looser type, as a function's dynamic argument is. What does
// not fit the shape is carried over as it is, for the validator to refuse.
func (s *Shape) JSON(value tftypes.Value) (doc Document, unknown []string) {
	var e encoder
	doc, _ = e.encode(s, value, "").(map[string]any)
	return doc, e.unknown
}

type encoder struct{ unknown []string }

var shapeless = &Shape{}

func (e *encoder) encode(s *Shape, value tftypes.Value, location string) any {
	if !value.IsKnown() {
		e.unknown = append(e.unknown, location)
		return nil
	}
	if value.IsNull() {
		return nil
	}
	switch value.Type().(type) {
	case tftypes.List, tftypes.Set, tftypes.Tuple:
		items := as[[]tftypes.Value](value)
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = e.encode(s.item(), item, spec.ItemAt(location, i))
		}
		return list
	case tftypes.Map, tftypes.Object:
		return e.members(s, as[map[string]tftypes.Value](value), location)
	}
	switch {
	case value.Type().Equal(tftypes.String):
		return as[string](value)
	case value.Type().Equal(tftypes.Bool):
		return as[bool](value)
	}
	return number(as[big.Float](value))
}

func (e *encoder) members(s *Shape, members map[string]tftypes.Value, location string) map[string]any {
	out := map[string]any{}
	declared := 0
	for _, a := range s.attributes {
		member, given := members[a.hclName]
		if !given {
			continue
		}
		declared++
		if member.IsNull() {
			continue
		}
		converted := e.encode(a.Shape, member, spec.Within(location, a.Name))
		if list, is := converted.([]any); !is || len(list) > 0 || !a.isRepeatedBlock() {
			out[a.Name] = converted
		}
	}
	if declared == len(members) {
		return out
	}
	for key, member := range members {
		if !s.declares(key) {
			out[key] = e.encode(s.item(), member, spec.Within(location, key))
		}
	}
	return out
}

func (s *Shape) declares(hclName string) bool {
	object, _ := s.Type.(tftypes.Object)
	return object.AttributeTypes[hclName] != nil
}

func (s *Shape) item() *Shape {
	if s.element == nil {
		return shapeless
	}
	return s.element
}

// number writes an integer in full. Any other number is wrong wherever it stands, and only has to
// reach the validator as what it is.
func number(f big.Float) any {
	if integer, accuracy := f.Int64(); accuracy == big.Exact {
		return json.Number(strconv.FormatInt(integer, 10))
	}
	if f.IsInf() {
		return f.String()
	}
	return json.Number(f.Text('g', -1))
}

// as reads a value whose type has been checked.
func as[T any](value tftypes.Value) (out T) {
	_ = value.As(&out)
	return out
}
