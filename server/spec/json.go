package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"unicode/utf8"
)

// syntaxError says why raw is not JSON. It gives a place and no text, which might be a secret's.
func syntaxError(raw []byte) error {
	switch {
	case !utf8.Valid(raw):
		return errors.New("the JSON is not valid UTF-8")
	case json.Valid(raw):
		return nil
	case len(bytes.TrimSpace(raw)) == 0:
		return errors.New("there is no JSON; an object is expected")
	case bytes.HasPrefix(raw, []byte("\uFEFF")):
		return errors.New("the JSON starts with a byte order mark; send UTF-8 without one")
	}
	syntax, found := errors.AsType[*json.SyntaxError](json.NewDecoder(bytes.NewReader(raw)).Decode(new(json.RawMessage)))
	if !found {
		return errors.New("the JSON is cut off, or more follows its end")
	}
	read := raw[:max(syntax.Offset-1, 0)]
	line, column := bytes.Count(read, []byte("\n"))+1, len(read)-bytes.LastIndexByte(read, '\n')
	return fmt.Errorf("this is not JSON: see line %d, column %d", line, column)
}

// members yields the keys and values of a valid JSON object as they are written, a repeated key too.
// The values of a valid list come with empty keys.
func members(raw json.RawMessage) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		// The text is valid, so none of these calls can fail.
		stream := json.NewDecoder(bytes.NewReader(raw))
		opening, _ := stream.Token()
		for stream.More() {
			var key string
			if opening == json.Delim('{') {
				token, _ := stream.Token()
				key = token.(string)
			}
			var value json.RawMessage
			_ = stream.Decode(&value)
			if !yield(key, value) {
				return
			}
		}
	}
}

func isNull(raw json.RawMessage) bool { return string(raw) == "null" }
