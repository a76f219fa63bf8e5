package shape_test

import (
	"math/big"
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/spec"
)

type part struct {
	ID      string              `json:"id" required:"true"`
	Values  map[string][]string `json:"values"`
	KeyWO   string              `json:"key_wo"`
	Version int                 `json:"version"`
}

type whole struct {
	Note         string  `json:"note"`
	Default      *string `json:"default"`
	On           bool    `json:"on"`
	Codes        []int64 `json:"codes"`
	Main         *part   `json:"main"`
	Parts        []part  `json:"parts" block:"part"`
	PinWO        string  `json:"pin_wo"`
	PinWOVersion int     `json:"pin_wo_version"`
}

var wholeShape = shape.Of(shape.Fields[whole]())

func parse(t *testing.T, text string) (doc shape.Document) {
	t.Helper()
	if err := doc.UnmarshalJSON([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return doc
}

func expect(t *testing.T, got shape.Document, want string) {
	t.Helper()
	if !got.Equal(parse(t, want)) {
		t.Errorf("got %swant %s", got.Raw(), want)
	}
}

func TestRoundTrip(t *testing.T) {
	for _, c := range []struct{ in, out string }{
		{`{}`, `{}`},
		{`{"note":"","on":false,"codes":[]}`, `{"note":"","on":false,"codes":[]}`},
		{`{"codes":[9223372036854775807,-9007199254740993,0]}`, `{"codes":[9223372036854775807,-9007199254740993,0]}`},
		{`{"main":{},"parts":[{"values":{"a":[],"b":null}}]}`, `{"main":{},"parts":[{"values":{"a":[],"b":null}}]}`},
		{`{"note":null,"parts":[],"from_a_newer_server":1}`, `{}`},
	} {
		value, err := wholeShape.Value(parse(t, c.in))
		if err != nil {
			t.Fatal(err)
		}
		doc, _ := wholeShape.JSON(value)
		expect(t, doc, c.out)
	}
}

func TestValueOfTheWrongTypeIsAnError(t *testing.T) {
	for _, text := range []string{`{"note":1}`, `{"note":["a"]}`, `{"note":{"a":1}}`, `{"codes":"a"}`, `{"codes":{}}`, `{"main":[]}`, `{"parts":[{"id":true}]}`} {
		if _, err := wholeShape.Value(parse(t, text)); err == nil {
			t.Errorf("%s was taken", text)
		}
	}
}

func TestUnknownValuesAndLiterals(t *testing.T) {
	object := func(key string, member tftypes.Value) tftypes.Value {
		return tftypes.NewValue(tftypes.Object{AttributeTypes: map[string]tftypes.Type{key: member.Type()}}, map[string]tftypes.Value{key: member})
	}
	tuple := func(item tftypes.Value) tftypes.Value {
		return tftypes.NewValue(tftypes.Tuple{ElementTypes: []tftypes.Type{item.Type()}}, []tftypes.Value{item})
	}
	later := tftypes.NewValue(tftypes.String, tftypes.UnknownValue)
	doc, unknown := wholeShape.JSON(object("part", tuple(object("values", object("region", tuple(later))))))
	expect(t, doc, `{"parts":[{"values":{"region":[null]}}]}`)
	if want := []string{"parts[0].values.region[0]"}; !slices.Equal(unknown, want) {
		t.Errorf("unknown: %q, want %q", unknown, want)
	}
	doc, _ = wholeShape.JSON(object("misspelt", tftypes.NewValue(tftypes.Number, big.NewFloat(1.5))))
	expect(t, doc, `{"misspelt":1.5}`)
}

func TestLocate(t *testing.T) {
	doc := parse(t, `{"parts":[{},{"values":{"a":["x"],"a.b[0]":["y"]}}]}`)
	for location, want := range map[string]string{
		"":                          "",
		"nothing":                   "",
		"main.id":                   "main.id",
		"parts[1].id":               "part[1].id",
		"parts[2].id":               "part",
		"parts[1].values.a[0]":      `part[1].values["a"][0]`,
		"parts[1].values.a.b[0][0]": `part[1].values["a.b[0]"][0]`,
		"parts[1].values.missing":   "part[1].values",
		"note.deeper":               "note",
	} {
		if place := wholeShape.Locate(location, doc); place.String() != want || place.Path().String() != want {
			t.Errorf("%q is at %s and %s, want %s", location, place, place.Path(), want)
		}
	}
}

func TestSecrets(t *testing.T) {
	plan := parse(t, `{"note":"planned","pin_wo_version":1,"main":{"version":1},"parts":[{"version":2},{}]}`)
	config := parse(t, `{"note":"ignored","pin_wo":"a","main":{"key_wo":"b"},"parts":[{"key_wo":"c"},{"key_wo":"d"}]}`)
	sent := wholeShape.WithSecrets(plan, config)
	expect(t, sent, `{"note":"planned","pin_wo":"a","pin_wo_version":1,"main":{"key_wo":"b","version":1},"parts":[{"key_wo":"c","version":2},{"key_wo":"d"}]}`)
	expect(t, plan, `{"note":"planned","pin_wo_version":1,"main":{"version":1},"parts":[{"version":2},{}]}`)

	before := parse(t, `{"pin_wo_version":1,"main":{"version":1},"parts":[{"version":1},{}]}`)
	expect(t, wholeShape.WithoutUnchangedSecrets(sent, before),
		`{"note":"planned","pin_wo_version":1,"main":{"version":1},"parts":[{"key_wo":"c","version":2},{"key_wo":"d"}]}`)
}

func TestWithoutBlanksKeepsThoseThatMeanSomething(t *testing.T) {
	expect(t, wholeShape.WithoutBlanks(parse(t, `{"note":"","default":"","parts":[{"id":"","values":{"a":[""]}}]}`)),
		`{"default":"","parts":[{"values":{"a":[""]}}]}`)
}

func TestEveryKindHasASchemaOfItsOwnType(t *testing.T) {
	for _, kind := range spec.Kinds {
		s := shape.Of(spec.Fields(kind.Type()))
		var declared schema.Schema
		declared.Attributes, declared.Blocks = s.Schema()
		if diags := declared.ValidateImplementation(t.Context()); diags.HasError() {
			t.Errorf("%s: %v", kind, diags)
		}
		if !declared.Type().TerraformType(t.Context()).Equal(s.Type) {
			t.Errorf("%s: the schema and the conversion differ", kind)
		}
	}
}
