package draft

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// Bundle writes the draft as a formatted Terraform file with one resource, a tejun_bundle.
func (d *Draft) Bundle(wantedName string, withProvider bool) []byte {
	w := &writer{} // with no labels, so that definitions name each other by plain names
	byKind := map[spec.Kind][][]byte{}
	var body []byte
	for _, item := range d.Items {
		if item.Definition == nil {
			w.item(item)
			body = append(body, w.formatted()...)
		} else {
			byKind[item.Kind] = append(byKind[item.Kind], w.entry(item))
		}
	}
	name := Name(wantedName, "bundle")
	body = fmt.Appendf(body, "resource \"tejun_bundle\" %q {\n  name = %q\n", label(name), name)
	for _, kind := range spec.Kinds {
		if entries := byKind[kind]; entries != nil {
			body = fmt.Appendf(body, "\n  %s = {\n%s  }\n", kind.Plural(), bytes.Join(entries, []byte("\n")))
		}
	}
	return append(append([]byte(w.head(withProvider)), body...), "}\n"...)
}

// entry writes a definition as a member of its kind's map. It is formatted inside two braces, which give it its indentation.
func (w *writer) entry(item *Item) []byte {
	const opening, closing, depth = "a {\n  b = {\n", "  }\n}\n", 3
	w.current = item.ref()
	w.WriteString(opening)
	w.comments(item)
	w.WriteString(quote(w.current.Name) + " = ")
	w.object(reflect.ValueOf(item.Definition).Elem(), depth, true)
	w.WriteString("\n" + closing)
	return bytes.TrimSuffix(bytes.TrimPrefix(w.formatted(), []byte(opening)), []byte(closing))
}

// object writes a struct in the API's shape. A definition has no name, since its key is that.
func (w *writer) object(object reflect.Value, depth int, isDefinition bool) {
	attributes, nested := w.given(object)
	if len(attributes)+len(nested) == 0 || isDefinition && len(attributes)+len(nested) == 1 {
		w.WriteString("{}")
		return
	}
	w.WriteString("{\n")
	for _, field := range attributes {
		if !isDefinition || field.Name != "name" {
			w.attribute(field, object, depth)
		}
	}
	for _, field := range nested {
		value := reflect.Indirect(object.FieldByIndex(field.Index))
		w.WriteString(field.Name + " = ")
		if field.Block() == "" {
			w.object(value, depth+1, false)
			w.WriteString("\n")
			continue
		}
		w.WriteString("[\n")
		for _, element := range value.Seq2() {
			w.object(element, depth+2, false)
			w.WriteString(",\n")
		}
		w.WriteString("]\n")
	}
	w.WriteString("}")
}
