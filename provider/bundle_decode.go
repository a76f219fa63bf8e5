package provider

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// decodeBundle reads a value straight from Terraform's MessagePack. It skips the type that comes with each
// dynamic attribute, which says nothing that JSON needs and is most of the work of decoding it in full.
func decodeBundle(value *tfprotov6.DynamicValue) (bundle, error) {
	d := bundleDecoder{Decoder: msgpack.NewDecoder(bytes.NewReader(value.MsgPack)), unknown: map[spec.Ref][]string{}}
	decoded, _, err := d.value()
	object, _ := decoded.(map[string]any)
	return bundle{Document: object, unknown: d.unknown}, err
}

type bundleDecoder struct {
	*msgpack.Decoder
	path    []any // the keys and indexes that lead to the value in hand
	unknown map[spec.Ref][]string
}

func (d *bundleDecoder) value() (value any, known bool, err error) {
	code, err := d.PeekCode()
	switch {
	case err != nil:
	case msgpcode.IsExt(code):
		d.noteUnknown()
		return nil, false, d.Skip()
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		value, err = d.object()
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		return d.listOrTyped()
	default:
		value, err = d.scalar()
	}
	return value, true, err
}

func (d *bundleDecoder) within(step any) (value any, known bool, err error) {
	d.path = append(d.path, step)
	value, known, err = d.value()
	d.path = d.path[:len(d.path)-1]
	return value, known, err
}

func (d *bundleDecoder) object() (map[string]any, error) {
	size, err := d.DecodeMapLen()
	if err != nil {
		return nil, err
	}
	object := make(map[string]any, size)
	for range size {
		key, err := d.DecodeString()
		if err != nil {
			return nil, err
		}
		member, known, err := d.within(key)
		if err != nil {
			return nil, err
		}
		if member != nil || !known {
			object[key] = member
		}
	}
	return object, nil
}

// listOrTyped reads a list, or a dynamic value, which is a pair of its type in bytes and itself.
func (d *bundleDecoder) listOrTyped() (value any, known bool, err error) {
	size, err := d.DecodeArrayLen()
	if err != nil {
		return nil, true, err
	}
	if code, _ := d.PeekCode(); size == 2 && msgpcode.IsBin(code) {
		if err := d.Skip(); err != nil {
			return nil, true, err
		}
		return d.value()
	}
	list := make([]any, size)
	for i := 0; i < size && err == nil; i++ {
		list[i], _, err = d.within(i)
	}
	return list, true, err
}

func (d *bundleDecoder) scalar() (any, error) {
	value, err := d.DecodeInterfaceLoose()
	switch number := value.(type) {
	case int64, uint64:
		return json.Number(fmt.Sprint(number)), err
	case float64:
		if math.IsInf(number, 0) {
			return fmt.Sprint(number), err
		}
		return json.Number(strconv.FormatFloat(number, 'g', -1, 64)), err
	}
	return value, err
}

func (d *bundleDecoder) noteUnknown() {
	ref, steps := spec.Ref{}, d.path
	if len(steps) >= 2 {
		ref, steps = spec.Ref{Kind: kindsByPlural[fmt.Sprint(steps[0])], Name: fmt.Sprint(steps[1])}, steps[2:]
	}
	var location string
	for _, step := range steps {
		if index, isIndex := step.(int); isIndex {
			location = spec.ItemAt(location, index)
		} else {
			location = spec.Within(location, fmt.Sprint(step))
		}
	}
	d.unknown[ref] = append(d.unknown[ref], location)
}
