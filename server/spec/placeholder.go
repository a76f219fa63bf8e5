package spec

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// An unknown name shorter than this stays text, so that date +%Y%m%d works.
const shortestUnknownName = 3

// A placeholder is %name%, or %name%[index] where the index is digits or another %name%.
type placeholder struct{ name, index string }

func (p placeholder) String() string {
	if p.index == "" {
		return "%" + p.name + "%"
	}
	return "%" + p.name + "%[" + p.index + "]"
}

// leadingName returns the name in the %name% that a text starts with, or "".
func leadingName(text string) string {
	if !strings.HasPrefix(text, "%") {
		return ""
	}
	if name, _, closed := strings.Cut(text[1:], "%"); closed && isIdentifier(name) {
		return name
	}
	return ""
}

func isIdentifier(text string) bool { return text != "" && isLetter(text[0]) && madeOf(text, "_-") }

// leadingIndex returns what is inside the [2] or the [%name%] that a text starts with, or "".
func leadingIndex(text string) string {
	inside, opened := strings.CutPrefix(text, "[")
	if !opened {
		return ""
	}
	length := len(inside) - len(strings.TrimLeft(inside, "0123456789"))
	if name := leadingName(inside); name != "" {
		length = len(name) + len("%%")
	}
	if !strings.HasPrefix(inside[length:], "]") {
		return ""
	}
	return inside[:length]
}

// pieces splits a template into plain texts and placeholders; of each pair, one is empty.
// After a name that is not a list's, an index is plain text.
func (s Scope) pieces(template string) iter.Seq2[string, placeholder] {
	return func(yield func(string, placeholder) bool) {
		for rest := template; rest != ""; {
			text, found, length := s.firstPiece(rest)
			if !yield(text, found) {
				return
			}
			rest = rest[length:]
		}
	}
}

func (s Scope) firstPiece(template string) (text string, found placeholder, length int) {
	text, _, _ = strings.Cut(template, "%")
	if text != "" {
		return text, found, len(text)
	}
	if strings.HasPrefix(template, "%%") {
		return "%", found, len("%%")
	}
	name := leadingName(template)
	if name == "" {
		return "%", found, 1
	}
	value, known := s(name)
	if !known && len(name) < shortestUnknownName {
		return "%", found, 1
	}
	found.name, length = name, len(name)+len("%%")
	if value.IsList {
		found.index = leadingIndex(template[length:])
	}
	if found.index != "" {
		length += len(found.index) + len("[]")
	}
	return "", found, length
}

var errExpansionTooLarge = fmt.Errorf("its placeholders make more than the limit of %d MiB", MaxListBytes>>20)

// Expand substitutes the placeholders of a template, once: a value is never scanned again.
func (s Scope) Expand(template string) (string, error) {
	return s.expand(template, func(text string) string { return text })
}

func (s Scope) expand(template string, escape func(string) string) (string, error) {
	if !isTemplate(template) {
		return template, nil
	}
	var out strings.Builder
	for text, found := range s.pieces(template) {
		if found.name != "" {
			value, err := s.read(found)
			if err != nil {
				return "", err
			}
			text = escape(value)
		}
		if out.Len()+len(text) > MaxListBytes {
			return "", errExpansionTooLarge
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

// read returns the text that a placeholder stands for.
func (s Scope) read(p placeholder) (string, error) {
	value, known := s(p.name)
	if !known {
		return "", &UnknownNameError{p.name}
	}
	if p.index == "" {
		return value.String(), nil
	}
	index, err := s.Expand(p.index)
	if err != nil {
		return "", err
	}
	position, err := strconv.Atoi(index)
	if err != nil || position < 1 || position > len(value.List) {
		return "", fmt.Errorf("%s: there is no such item in %s, which has %d", p, p.name, len(value.List))
	}
	return value.item(position - 1), nil
}

// ExpandList expands each template; one that is exactly %list% becomes all the list's items.
// If that is the only one, the result shares the list's memory, and must not be changed.
func (s Scope) ExpandList(templates []string) ([]string, error) {
	var items []string
	size := 0
	for _, template := range templates {
		list, isList := s.wholeList(template)
		if isList && len(templates) == 1 && len(list) > 0 {
			return slices.Clip(list), nil
		}
		if !isList {
			item, err := s.Expand(template)
			if err != nil {
				return nil, err
			}
			list = []string{item}
		}
		size += ListBytes(list)
		if size > MaxListBytes {
			return nil, errExpansionTooLarge
		}
		items = append(items, list...)
	}
	return items, nil
}

// wholeList returns the items of the list that a template is exactly the name of.
func (s Scope) wholeList(template string) (items []string, isList bool) {
	name := leadingName(template)
	if name == "" || len(template) != len(name)+len("%%") {
		return nil, false
	}
	value, _ := s(name)
	return value.Items(), value.IsList
}

// An UnknownNameError is a placeholder that nothing declares.
type UnknownNameError struct{ Name string }

func (e *UnknownNameError) Error() string {
	return fmt.Sprintf("%%%s%% is not a parameter or a built-in name; write %%%% for a percent sign", e.Name)
}
