package spec

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Value is what a placeholder stands for: a text, or a list.
type Value struct {
	Text   string   `json:"text,omitempty"`
	List   []string `json:"list,omitempty"`
	IsList bool     `json:"is_list,omitempty"`
}

// Text makes a plain value.
func Text(text string) Value { return Value{Text: text} }

// List makes a list.
func List(items []string) Value { return Value{List: items, IsList: true} }

// Items returns a list's items, or a plain value as one item.
func (v Value) Items() []string {
	if v.IsList {
		return v.List
	}
	return []string{v.Text}
}

// String is the value inside a longer text; a list's items are joined by commas.
func (v Value) String() string {
	if v.IsList {
		return strings.Join(v.List, ",")
	}
	return v.Text
}

// BuiltIns are the placeholders that need no declaration; true marks a list.
var BuiltIns = map[string]bool{
	"job_name": false, "job_type": false, "job_owner": false, "job_id": false, "job_execution_id": false,
	"job_step_id": false, "job_iterate_index": false, "job_iterate_param": false, "job_iterate_value": false,
	"job_target_names": true, "job_target_types": true, "job_input_list": true,
	"job_trigger": false, "job_scheduled_time": false, "job_business_date": false, "job_business_day": false,
	"agent_root": false, "scripts_dir": false,
}

// A Scope gives the value of a name, and false if nothing declares it.
type Scope func(name string) (Value, bool)

var placeholder = regexp.MustCompile(`^%([A-Za-z][\w-]*)%(?:\[(\d+|%[A-Za-z][\w-]*%)\])?`)

// An unknown name shorter than this stays text, so that date +%Y%m%d works.
const shortestUnknownName = 3

// Expand substitutes the placeholders of a template, once: a value is never scanned again.
func (s Scope) Expand(template string) (string, error) {
	return s.expand(template, func(text string) string { return text })
}

func (s Scope) expand(template string, escape func(string) string) (string, error) {
	if !strings.Contains(template, "%") {
		return template, nil
	}
	var out strings.Builder
	for {
		at := strings.IndexByte(template, '%')
		if at < 0 {
			return out.String() + template, nil
		}
		out.WriteString(template[:at])
		template = template[at:]
		text, length, err := s.read(template)
		switch {
		case err != nil:
			return "", err
		case length > 0:
			out.WriteString(escape(text))
			template = template[length:]
		default:
			out.WriteByte('%')
			template = strings.TrimPrefix(template[1:], "%")
		}
	}
}

// read returns the text and the length of the placeholder that template starts with, if any.
func (s Scope) read(template string) (string, int, error) {
	match := placeholder.FindStringSubmatch(template)
	if match == nil {
		return "", 0, nil
	}
	name, index := match[1], match[2]
	value, known := s(name)
	switch {
	case !known && len(name) < shortestUnknownName:
		return "", 0, nil
	case !known:
		return "", 0, &UnknownNameError{name}
	case index == "" || !value.IsList:
		return value.String(), len(name) + len("%%"), nil
	}
	index, err := s.Expand(index)
	if err != nil {
		return "", 0, err
	}
	position, err := strconv.Atoi(index)
	if err != nil || position < 1 || position > len(value.List) {
		return "", 0, fmt.Errorf("%s: there is no such item in %s, which has %d", match[0], name, len(value.List))
	}
	return value.List[position-1], len(match[0]), nil
}

// ExpandList expands each template; one that is exactly %list% becomes all the list's items.
func (s Scope) ExpandList(templates []string) ([]string, error) {
	var items []string
	for _, template := range templates {
		if match := placeholder.FindStringSubmatch(template); match != nil && match[0] == template && match[2] == "" {
			if value, _ := s(match[1]); value.IsList {
				items = append(items, value.List...)
				continue
			}
		}
		item, err := s.Expand(template)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// An UnknownNameError is a placeholder that nothing declares.
type UnknownNameError struct{ Name string }

func (e *UnknownNameError) Error() string {
	return fmt.Sprintf("%%%s%% is not a parameter or a built-in name; write %%%% for a percent sign", e.Name)
}
