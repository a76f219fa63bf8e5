package provider

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	ctymsgpack "github.com/zclconf/go-cty/cty/msgpack"

	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// bundleObject is the type of a tejun_bundle.
var bundleObject, kindsByPlural = func() (cty.Type, map[string]spec.Kind) {
	types, kinds := map[string]cty.Type{"name": cty.String}, map[string]spec.Kind{}
	for _, kind := range spec.BundleKinds {
		types[kind.Plural()], kinds[kind.Plural()] = cty.DynamicPseudoType, kind
	}
	return cty.Object(types), kinds
}()

// A bundle is a tejun_bundle as JSON. A null attribute is left out, and one that is not known yet is null.
type bundle struct {
	shape.Document                       // nil if there is no bundle
	unknown        map[spec.Ref][]string // as spec.ParseBundle takes it
}

func (b bundle) name() string { return b.Text("name") }

// ofKind gives the definitions of a kind, by name.
func (b bundle) ofKind(kind spec.Kind) map[string]any {
	definitions, _ := b.Document[kind.Plural()].(map[string]any)
	return definitions
}

// definition is nil if the bundle has none of that name.
func (b bundle) definition(ref spec.Ref) shape.Document {
	definition, _ := b.ofKind(ref.Kind)[ref.Name].(map[string]any)
	return definition
}

func (b bundle) isEmpty() bool { return b.holdsSameAs(bundle{}) }

// holdsSameAs reports whether two bundles have the same definitions.
func (b bundle) holdsSameAs(other bundle) bool {
	for _, kind := range spec.BundleKinds {
		if !maps.EqualFunc(b.ofKind(kind), other.ofKind(kind), sameDefinition) {
			return false
		}
	}
	return true
}

// sameDefinition passes over the name, which one side may give as well as its key.
func sameDefinition(a, b any) bool {
	first, _ := a.(map[string]any)
	second, _ := b.(map[string]any)
	return reflect.DeepEqual(shape.Document(first).Without("name"), shape.Document(second).Without("name"))
}

// storedBundle reads the server's reply as decodeBundle would read it from a state.
func storedBundle(raw json.RawMessage) (b bundle, err error) {
	if err := b.UnmarshalJSON(raw); err != nil {
		return b, err
	}
	dropNulls(map[string]any(b.Document))
	for _, kind := range spec.BundleKinds {
		for name := range b.ofKind(kind) {
			delete(b.definition(spec.Ref{Kind: kind, Name: name}), "version")
		}
	}
	return b, nil
}

func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if member == nil {
				delete(value, key)
			}
			dropNulls(member)
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}

// refreshedBundle is a state, which is nil for an import, with the server's definitions in place of those that
// differ. The others stay as they were written, so that a plan shows nothing of them.
func refreshedBundle(state *tfprotov6.DynamicValue, known, stored bundle) (*tfprotov6.DynamicValue, error) {
	attributes := map[string]cty.Value{"name": cty.StringVal(stored.name())}
	for plural := range kindsByPlural {
		attributes[plural] = cty.NullVal(cty.DynamicPseudoType)
	}
	if state != nil {
		value, err := ctymsgpack.Unmarshal(state.MsgPack, bundleObject)
		if err != nil {
			return nil, err
		}
		attributes = value.AsValueMap()
	}
	for plural, kind := range kindsByPlural {
		if maps.EqualFunc(known.ofKind(kind), stored.ofKind(kind), sameDefinition) {
			continue
		}
		definitions := map[string]cty.Value{}
		var written map[string]cty.Value
		if len(known.ofKind(kind)) > 0 {
			written = attributes[plural].AsValueMap()
		}
		for name, definition := range stored.ofKind(kind) {
			ref := spec.Ref{Kind: kind, Name: name}
			if known.definition(ref) != nil && sameDefinition(known.ofKind(kind)[name], definition) {
				definitions[name] = written[name]
				continue
			}
			doc := stored.definition(ref)
			if known.definition(ref)["name"] == nil {
				doc = doc.Without("name")
			}
			var value ctyjson.SimpleJSONValue
			if err := value.UnmarshalJSON(doc.Raw()); err != nil {
				return nil, fmt.Errorf("%s: %w", ref, err)
			}
			definitions[name] = value.Value
		}
		attributes[plural] = cty.ObjectVal(definitions)
	}
	packed, err := ctymsgpack.Marshal(cty.ObjectVal(attributes), bundleObject)
	return &tfprotov6.DynamicValue{MsgPack: packed}, err
}

// refs lists the definitions of a bundle in order, those that are not known yet among them.
func (b bundle) refs() (refs []spec.Ref) {
	for _, kind := range spec.BundleKinds {
		for _, name := range slices.Sorted(maps.Keys(b.ofKind(kind))) {
			refs = append(refs, spec.Ref{Kind: kind, Name: name})
		}
	}
	return refs
}
