package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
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
	return fmt.Errorf("this is not JSON: see line %d, column %d", bytes.Count(read, []byte("\n"))+1, len(read)-bytes.LastIndexByte(read, '\n'))
}

// A scanner steps through JSON that is known to be valid, so it need not look at separators.
// The standard decoder cannot serve: it matches keys in any case, lets a repeated key win, stops at
// the first error and does not say which item of a list is wrong.
type scanner struct {
	raw []byte
	at  int
}

// peek returns the first byte of the next token.
func (s *scanner) peek() byte {
	for s.raw[s.at] <= ' ' || s.raw[s.at] == ',' || s.raw[s.at] == ':' {
		s.at++
	}
	return s.raw[s.at]
}

// enter steps into the object or the list that comes next.
func (s *scanner) enter() { s.at++ }

// more reports whether the object or the list has another member, and steps out of it if not.
func (s *scanner) more() bool {
	if c := s.peek(); c == '}' || c == ']' {
		s.at++
		return false
	}
	return true
}

// take steps over the next value and returns its JSON.
func (s *scanner) take() []byte {
	first := s.peek()
	start := s.at
	switch first {
	case '{', '[':
		for s.enter(); s.more(); {
			s.take()
		}
	case '"':
		for s.at++; s.raw[s.at] != '"'; s.at++ {
			if s.raw[s.at] == '\\' {
				s.at++
			}
		}
		s.at++
	default:
		for s.at < len(s.raw) && s.raw[s.at] > ' ' && s.raw[s.at] != ',' && s.raw[s.at] != '}' && s.raw[s.at] != ']' {
			s.at++
		}
	}
	return s.raw[start:s.at]
}

// text steps over the string that comes next and returns it.
func (s *scanner) text() string {
	quoted := s.take()
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // it is a valid string
	return text
}
