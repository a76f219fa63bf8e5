package controlm

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
)

// A value is a part of a JSON file, with its line. Members keep their order, and may repeat a key.
type value struct {
	key   string // in the object around it
	at    draft.Place
	text  string // of a string, a number or a boolean
	parts []*value
	// isObject tells an object from an array.
	isObject bool
}

const deepestJSON = 100

type jsonParser struct {
	*json.Decoder
	text    string
	at      draft.Place
	counted int // how much of the text at has been moved over
}

func parseJSON(file, text string) (*value, error) {
	p := &jsonParser{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, at: draft.Place{File: file, Line: 1}}
	p.UseNumber()
	root, err := p.value(0)
	if err == nil {
		if _, err := p.Token(); errors.Is(err, io.EOF) {
			return root, nil
		}
		return nil, p.here().Errorf("there is more after the JSON's last brace")
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		p.at.Line = strings.Count(strings.TrimSpace(text), "\n") + 1
		return nil, p.at.Errorf("this is not well-formed JSON: the file is cut short")
	}
	return nil, p.here().Errorf("this is not well-formed JSON: %w", err)
}

func (p *jsonParser) here() draft.Place {
	offset := int(p.InputOffset())
	p.at.Line += strings.Count(p.text[p.counted:offset], "\n")
	p.counted = offset
	return p.at
}

func (p *jsonParser) value(depth int) (*value, error) {
	token, err := p.Token()
	if err != nil {
		return nil, err
	}
	v := &value{at: p.here(), isObject: token == json.Delim('{')}
	switch token := token.(type) {
	case nil:
		return v, nil
	case string:
		v.text = token
		return v, nil
	case bool, json.Number:
		v.text = fmt.Sprint(token)
		return v, nil
	}
	if depth > deepestJSON {
		return nil, fmt.Errorf("it is nested past the limit of %d", deepestJSON)
	}
	for p.More() {
		var key json.Token
		if v.isObject {
			key, err = p.Token()
			if err != nil {
				return nil, err
			}
		}
		part, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		part.key, _ = key.(string)
		v.parts = append(v.parts, part)
	}
	_, err = p.Token()
	return v, err
}

var absent = &value{}

// member finds a key in any case, and returns an empty value if there is none.
func (v *value) member(key string) *value {
	for _, part := range v.parts {
		if strings.EqualFold(part.key, key) {
			return part
		}
	}
	return absent
}

func (v *value) get(key string) string { return v.member(key).text }

// texts lists the strings of an array, or the value itself.
func (v *value) texts() (texts []string) {
	if v.text != "" {
		return []string{v.text}
	}
	for _, part := range v.parts {
		texts = append(texts, part.text)
	}
	return texts
}
