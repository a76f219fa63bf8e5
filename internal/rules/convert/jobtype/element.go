package jobtype

import (
	"maps"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
)

// An element remembers which of its parts were asked for, so that the rest can be listed.
type element struct {
	name       string
	at         draft.Place
	attributes []*attribute
	children   []*element
	chunks     []string // of text

	used, textUsed bool
}

type attribute struct {
	name, value string
	used        bool
}

// key makes one of the spellings that job types use for a name: jobType, jobtype, job_type.
func key(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimSpace(name), "_", ""))
}

func isAny(name string, names []string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return key(other) == key(name) })
}

func (e *element) is(names ...string) bool { return isAny(e.name, names) }

// lookup finds an attribute by any of its names.
func (e *element) lookup(names ...string) (string, bool) {
	for _, a := range e.attributes {
		if isAny(a.name, names) {
			a.used = true
			return strings.TrimSpace(a.value), true
		}
	}
	return "", false
}

func (e *element) get(names ...string) string {
	value, _ := e.lookup(names...)
	return value
}

// choice is an attribute's value, as written among the allowed. Any other stays unused, and so is listed.
func (e *element) choice(name string, allowed ...string) string {
	for _, a := range e.attributes {
		i := slices.IndexFunc(allowed, func(value string) bool { return key(value) == key(a.value) })
		if i >= 0 && key(a.name) == key(name) {
			a.used = true
			return allowed[i]
		}
	}
	return ""
}

// translate is choice among the keys of a table, and returns what the table has for that.
func (e *element) translate(name string, table map[string]string) string {
	return table[e.choice(name, slices.Collect(maps.Keys(table))...)]
}

func (e *element) flag(name string) bool { return e.choice(name, "true", "false") == "true" }

// all returns the children that have any of the names.
func (e *element) all(names ...string) (found []*element) {
	for _, child := range e.children {
		if child.is(names...) {
			child.used = true
			found = append(found, child)
		}
	}
	return found
}

// listed returns the children of a name, whether or not they stand in a list element.
func (e *element) listed(list, name string) []*element {
	found := e.all(name)
	for _, list := range e.all(list) {
		found = append(found, list.all(name)...)
	}
	return found
}

// content is the element's text as it stands, but for the layout round a CDATA section.
func (e *element) content() string {
	e.textUsed = true
	chunks := e.chunks
	if len(chunks) > 1 && strings.TrimSpace(chunks[0]) == "" {
		chunks = chunks[1:]
	}
	if len(chunks) > 1 && strings.TrimSpace(chunks[len(chunks)-1]) == "" {
		chunks = chunks[:len(chunks)-1]
	}
	return strings.Join(chunks, "")
}

func (e *element) text() string { return strings.TrimSpace(e.content()) }

// dismiss marks all of an element as used, when one note has spoken for the whole.
func (e *element) dismiss() {
	e.used, e.textUsed = true, true
	for _, a := range e.attributes {
		a.used = true
	}
	for _, child := range e.children {
		child.dismiss()
	}
}

// leftovers calls lose for each part of the element that nothing has asked for.
func (e *element) leftovers(lose func(e *element, format string, args ...any)) {
	for _, a := range e.attributes {
		if !a.used {
			lose(e, "the attribute %s of <%s> is left out: it, or its value, has no counterpart", a.name, e.name)
		}
	}
	if !e.textUsed && e.text() != "" {
		lose(e, "the text in <%s> is left out", e.name)
	}
	for _, child := range e.children {
		if child.used {
			child.leftovers(lose)
		} else if name := child.get("name"); name != "" {
			lose(child, "<%s name=%q> is left out: it has no counterpart here", child.name, name)
		} else {
			lose(child, "<%s> is left out: it has no counterpart here", child.name)
		}
	}
}

// named holds the <param> or <sourceParam> elements of one element.
type named []*element

func namedIn(e *element, list, name string) named {
	found := e.listed(list, name)
	for _, e := range found {
		e.used = false // until it is asked for
	}
	return found
}

// find returns the first with any of the names, or an empty element.
func (n named) find(names ...string) *element {
	for _, e := range n {
		if isAny(e.get("name"), names) {
			e.used = true
			return e
		}
	}
	return &element{}
}

// commaList splits "a, b,c".
func commaList(text string) []string {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	items := strings.Split(text, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}
