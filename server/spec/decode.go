package spec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Decode reads JSON into a pointer to a tagged struct, strictly. It refuses unknown, miscased and
// repeated keys, wrong types, NUL characters, and what the tags forbid. A null is an absent value.
// No fault quotes a value that may be secret.
func Decode(raw []byte, into any) []Fault {
	c := &checker{}
	c.decode(raw, into)
	return c.faults
}

func (c *checker) decode(raw []byte, into any) {
	if err := syntaxError(raw); err != nil {
		c.faults = append(c.faults, Fault{Message: err.Error()})
		return
	}
	d := decoder{c}
	d.value(bytes.TrimSpace(raw), reflect.ValueOf(into).Elem(), unconstrained, make(trail, 0, 128))
}

// A decoder fills a value from valid JSON, a member at a time. json.Unmarshal alone would match keys in
// any case, let a repeated key win, stop at the first error, and not say which item of a list is wrong.
type decoder struct {
	*checker
}

var unmarshalerType = reflect.TypeFor[json.Unmarshaler]()

// value reads one value. The items of a list or a map are held to the rules of its attribute.
func (d *decoder) value(raw json.RawMessage, into reflect.Value, rules *attribute, at trail) {
	switch kind := into.Kind(); {
	case d.full():
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.value(raw, into.Elem(), rules, at)
	case kind == reflect.String:
		d.string(raw, into, rules, at)
	case into.CanInt():
		d.integer(raw, into, rules, at)
	case kind == reflect.Bool:
		if d.expect(raw, "tf", "true or false", at) {
			into.SetBool(raw[0] == 't')
		}
	case kind == reflect.Struct && !reflect.PointerTo(into.Type()).Implements(unmarshalerType):
		d.object(raw, into, at)
	case kind == reflect.Slice && into.Type().Elem().Kind() != reflect.Uint8:
		d.list(raw, into, rules, at)
	case kind == reflect.Map && into.Type().Key().Kind() == reflect.String:
		d.dictionary(raw, into, rules, at)
	case json.Unmarshal(raw, into.Addr().Interface()) != nil:
		d.failf(string(at), "is not a valid %s", into.Type())
	}
}

// jsonTypes names a value that is no number by its first byte.
var jsonTypes = map[byte]string{'"': "a string", '{': "an object", '[': "a list", 't': "a boolean", 'f': "a boolean", 'n': "null"}

// expect reports whether a value starts with one of some bytes, and refuses it if not.
func (d *decoder) expect(raw json.RawMessage, starts, noun string, at trail) bool {
	first := raw[0]
	if strings.IndexByte(starts, first) >= 0 {
		return true
	}
	d.failf(string(at), "must be %s, not %s", noun, cmp.Or(jsonTypes[first], "a number"))
	return false
}

func (d *decoder) string(raw json.RawMessage, into reflect.Value, rules *attribute, at trail) {
	if !d.expect(raw, `"`, "a string", at) {
		return
	}
	var text string
	_ = json.Unmarshal(raw, &text) // it is a valid string
	into.SetString(text)
	var err error
	switch {
	case strings.IndexByte(text, 0) >= 0:
		d.failf(string(at), "has a NUL character")
	case text == "" && rules.Type != nil && rules.Type.Kind() == reflect.String:
		// An empty attribute is an absent one; an empty item is not.
	case rules.enum != nil && !slices.Contains(rules.enum, text):
		d.failf(string(at), "must be %s%s", either(rules.enum), didYouMean(text, slices.Values(rules.enum)))
	case into.Type() == reflect.TypeFor[Duration]():
		_, err = Duration(text).Parse()
	case into.Type() == reflect.TypeFor[Instant]():
		_, err = Instant(text).Parse()
	case into.Type() == reflect.TypeFor[DayTime]():
		_, err = DayTime(text).Parse()
	}
	if err != nil {
		d.failf(string(at), "%v", err)
	}
}

func (d *decoder) integer(raw json.RawMessage, into reflect.Value, rules *attribute, at trail) {
	if !d.expect(raw, "-0123456789", "a whole number", at) {
		return
	}
	number, err := strconv.ParseInt(string(raw), 10, into.Type().Bits())
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		d.failf(string(at), "must be a whole number")
	case err != nil:
		d.failf(string(at), "must be a whole number of at most %d bits", into.Type().Bits())
	case number < rules.minimum || number > rules.maximum:
		d.failf(string(at), "%s", rules.bounds())
	default:
		into.SetInt(number)
	}
}

func (a *attribute) bounds() string {
	switch {
	case a.maximum == unconstrained.maximum:
		return fmt.Sprintf("must be %d or more", a.minimum)
	case a.minimum == unconstrained.minimum:
		return fmt.Sprintf("must be %d or less", a.maximum)
	}
	return fmt.Sprintf("must be from %d to %d", a.minimum, a.maximum)
}
