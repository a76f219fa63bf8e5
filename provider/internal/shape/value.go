package shape

import (
	"encoding/json"
	"fmt"
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Value converts JSON from the server. Attributes that the shape lacks are left out.
func (s *Shape) Value(doc Document) (tftypes.Value, error) { return s.decode(map[string]any(doc)) }

func (s *Shape) decode(data any) (value tftypes.Value, err error) {
	switch typed := data.(type) {
	case nil:
		if s.isRepeatedBlock() {
			data = []tftypes.Value{}
		}
	case json.Number:
		const precision = 512 // Terraform's own
		data, _, err = big.ParseFloat(typed.String(), 10, precision, big.ToNearestEven)
	case []any:
		data, err = s.decodeItems(typed)
	case map[string]any:
		data, err = s.decodeMembers(typed)
	}
	if err != nil {
		return value, err
	}
	if s.Type == nil || tftypes.ValidateValue(s.Type, data) != nil {
		return value, fmt.Errorf("the server sent a value that is not of the type %v", s.Type)
	}
	return tftypes.NewValue(s.Type, data), nil
}

func (s *Shape) decodeItems(list []any) (items []tftypes.Value, err error) {
	items = make([]tftypes.Value, len(list))
	for i, item := range list {
		items[i], err = s.item().decode(item)
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
	}
	return items, nil
}

func (s *Shape) decodeMembers(object map[string]any) (members map[string]tftypes.Value, err error) {
	members = make(map[string]tftypes.Value, len(s.attributes))
	for _, a := range s.attributes {
		members[a.hclName], err = a.decode(object[a.Name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.hclName, err)
		}
	}
	if s.isObject() {
		return members, nil
	}
	for key, member := range object {
		members[key], err = s.item().decode(member)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	return members, nil
}
