package spec

import "strings"

// A Value is what a placeholder stands for: a text, or a list.
type Value struct {
	Text   string   `json:"text,omitempty"`
	List   []string `json:"list,omitempty"`
	IsList bool     `json:"is_list,omitempty"`

	// Reveal, if set, gives the text of an item of List. It is called only for those that are read.
	Reveal func(item string) string `json:"-"`
}

// Text makes a plain value.
func Text(text string) Value { return Value{Text: text} }

// List makes a list.
func List(items []string) Value { return Value{List: items, IsList: true} }

// Items returns a list's items, or a plain value as one item.
func (v Value) Items() []string {
	if !v.IsList {
		return []string{v.Text}
	} else if v.Reveal == nil {
		return v.List
	}
	items := make([]string, len(v.List))
	for i := range items {
		items[i] = v.item(i)
	}
	return items
}

func (v Value) item(index int) string {
	if v.Reveal == nil {
		return v.List[index]
	}
	return v.Reveal(v.List[index])
}

// String is the value inside a longer text; a list's items are joined by commas.
func (v Value) String() string {
	if v.IsList {
		return strings.Join(v.Items(), ",")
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
