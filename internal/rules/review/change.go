package review

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Change is what the plan does to one definition.
type Change struct {
	Definition  string       `json:"definition"`
	Address     string       `json:"address"`
	Action      string       `json:"action"` // create, update, replace, rename, delete, forget, import or move
	RenamedFrom string       `json:"renamed_from,omitempty"`
	MovedFrom   string       `json:"moved_from,omitempty"`
	Imported    bool         `json:"imported,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	Steps       []StepChange `json:"steps,omitempty"`
	Diagram     string       `json:"diagram,omitempty"` // Mermaid, for a changed flow
}

// A Difference is an attribute's old and new values; nil is none.
type Difference struct {
	Attribute string `json:"attribute"`
	Before    any    `json:"before"`
	After     any    `json:"after"`
}

func (r *reviewer) findChanges() {
	for _, e := range r.edits {
		change := Change{
			Definition: e.subject().String(), Address: e.Address, Action: e.action(),
			MovedFrom: e.PreviousAddress, Imported: e.Change.Importing != nil,
		}
		if change.Action == "rename" {
			change.RenamedFrom = e.before.String()
		}
		if e.writes() && e.after != nil {
			if e.before != nil {
				change.Differences = slices.DeleteFunc(compare("", e.before.doc, e.after.doc), func(d Difference) bool {
					return d.Attribute == "name" && change.RenamedFrom != ""
				})
			}
			if e.after.Kind == spec.JobSets || e.after.Kind == spec.Stepsets {
				change.describeFlow(e.before, e.after)
			}
		}
		r.Changes = append(r.Changes, change)
	}
}

func (e *edit) action() string {
	switch actions := e.Change.Actions; {
	case actions.Forget():
		return "forget"
	case !e.writes() && e.Change.Importing != nil:
		return "import"
	case !e.writes():
		return "move"
	case e.before == nil:
		return "create"
	case e.after == nil:
		return "delete"
	case e.before.Name != e.after.Name && e.after.Name != "":
		return "rename"
	case actions.Replace():
		return "replace"
	}
	return "update"
}

// compare lists the differences between two parts of documents. Steps and parameters are matched by
// their ids and names, so that one put in at the top changes none of the others.
func compare(at string, before, after any) []Difference {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	old, oldOK := members(before)
	now, nowOK := members(after)
	whole := (before == nil || after == nil) && (strings.HasSuffix(at, "]") || len(old)+len(now) == 0)
	if !oldOK || !nowOK || whole {
		return []Difference{{at, printable(before), printable(after)}}
	}
	var differences []Difference
	for _, key := range slices.Compact(slices.Sorted(slices.Values(append(sortedKeys(old), sortedKeys(now)...)))) {
		if strings.HasPrefix(key, "[") {
			differences = append(differences, compare(at+key, old[key], now[key])...)
		} else {
			differences = append(differences, compare(spec.Within(at, key), old[key], now[key])...)
		}
	}
	return differences
}

// members gives the parts of an object, or of a list of objects, by key.
func members(value any) (document, bool) {
	switch value := value.(type) {
	case nil:
		return nil, true
	case document:
		return value, true
	case []any:
		keyed := make(document, len(value))
		for i, item := range value {
			if _, isObject := item.(document); !isObject {
				return nil, false
			}
			key := fmt.Sprintf("[%s]", identity(item, i))
			if keyed[key] != nil {
				key = spec.ItemAt("", i)
			}
			keyed[key] = item
		}
		return keyed, true
	}
	return nil, false
}

// identity is the id or the name of an item of a list, or else its index.
func identity(item any, i int) string {
	for _, key := range []string{"id", "name"} {
		if text, given := member(item, key).(string); given && text != "" {
			return text
		}
	}
	return fmt.Sprint(i)
}

// printable puts words in the place of each veiled value.
func printable(value any) any {
	switch value := value.(type) {
	case veiled:
		return value.String()
	case []any:
		return mapped(value, printable)
	case document:
		doc := make(document, len(value))
		for key, item := range value {
			doc[key] = printable(item)
		}
		return doc
	}
	return value
}

// compact writes a value on one line.
func compact(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return strings.TrimSpace(text.String())
}
