package shape

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
)

// A Document is a JSON object. Its numbers are json.Number, so none loses a digit.
type Document map[string]any

// UnmarshalJSON implements json.Unmarshaler.
func (d *Document) UnmarshalJSON(raw []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	*d = nil
	return decoder.Decode((*map[string]any)(d))
}

// Raw is the document as text.
func (d Document) Raw() json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string]any(d)) // it holds only what JSON can
	return text.Bytes()
}

// Text returns a string, and "" for anything else.
func (d Document) Text(key string) string {
	text, _ := d[key].(string)
	return text
}

// Int returns an integer, and 0 for anything else.
func (d Document) Int(key string) int64 {
	number, _ := d[key].(json.Number)
	integer, _ := number.Int64()
	return integer
}

// Equal reports whether two documents are the same JSON.
func (d Document) Equal(other Document) bool { return reflect.DeepEqual(d, other) }

// Without returns a copy of the document that lacks one key.
func (d Document) Without(key string) Document {
	rest := maps.Clone(d)
	delete(rest, key)
	return rest
}
