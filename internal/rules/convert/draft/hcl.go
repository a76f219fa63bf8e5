package draft

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/tejun-scheduler/tejun/server/spec"
)

const requiredProviders = `terraform {
  required_providers {
    tejun = {
      source = "terraform.local/tejun/tejun"
    }
  }
}

`

const timeZoneVariable = `variable "time_zone" {
  description = "The zone of the host that the scheduler ran on, such as Asia/Tokyo."
  type        = string
}

`

type writer struct {
	strings.Builder
	labels    map[spec.Ref]string
	sharedEnv map[string]string // the expression of an environment → the local value that holds it
	askZone   bool
	current   spec.Ref // the definition that is being written
}

// HCL writes the draft as a formatted Terraform file.
func (d *Draft) HCL(withProvider bool) []byte {
	w := &writer{labels: d.labels()}
	var locals string
	locals, w.sharedEnv = d.sharedEnvironments(w.labels)
	var body []byte
	for _, item := range d.Items {
		w.item(item)
		body = append(body, w.formatted()...)
	}
	return bytes.TrimSuffix(append(hclwrite.Format([]byte(w.head(withProvider)+locals)), body...), []byte("\n"))
}

// head is what must come before all that has been written.
func (w *writer) head(withProvider bool) (head string) {
	if withProvider {
		head = requiredProviders
	}
	if w.askZone {
		head += timeZoneVariable
	}
	return head
}

// formatted takes what has been written so far. Formatting a large file at once takes several times the time and memory.
func (w *writer) formatted() []byte {
	defer w.Reset()
	return hclwrite.Format([]byte(w.String()))
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// label makes the name of a resource of a definition's.
func label(name string) string {
	text := notInLabel.ReplaceAllString(strings.ToLower(name), "_")
	if text[0] <= '9' {
		return "_" + text
	}
	return text
}

func (d *Draft) labels() map[spec.Ref]string {
	labels, taken := map[spec.Ref]string{}, Names{}
	for _, item := range d.Items {
		if item.Definition == nil {
			continue
		}
		labels[item.ref()] = taken.Take("tejun_" + item.Kind.Singular() + "." + label(item.ref().Name))
	}
	return labels
}

// sharedEnvironments moves each environment that several jobs have into a local value.
func (d *Draft) sharedEnvironments(labels map[spec.Ref]string) (block string, names map[string]string) {
	firstUser := map[string]string{}
	names = map[string]string{}
	for _, item := range d.Items {
		job, ok := item.Definition.(*spec.Job)
		if !ok || job.Shell == nil || len(job.Shell.Env) == 0 {
			continue
		}
		env := (&writer{}).expression(reflect.ValueOf(job.Shell.Env), "")
		if firstUser[env] == "" {
			_, firstUser[env], _ = strings.Cut(labels[item.ref()], ".")
		} else if names[env] == "" {
			// Named after a job, so that two converted files can share a directory.
			names[env] = "env_of_" + firstUser[env]
			block += names[env] + " = " + env + "\n"
		}
	}
	if block != "" {
		block = "locals {\n" + block + "}\n\n"
	}
	return block, names
}

func (w *writer) comments(item *Item) {
	for _, comment := range item.Comments {
		w.comment(comment)
	}
	for _, loss := range item.losses {
		w.comment("TODO " + loss.Where() + ": " + loss.Message)
	}
}

func (w *writer) item(item *Item) {
	w.comments(item)
	if item.Definition != nil {
		w.current = item.ref()
		resource, label, _ := strings.Cut(w.labels[w.current], ".")
		w.block(fmt.Sprintf("resource %q %q", resource, label), reflect.ValueOf(item.Definition).Elem(), 1)
	}
	if item.Definition != nil || len(item.Comments)+len(item.losses) > 0 {
		w.WriteString("\n")
	}
}

func (w *writer) comment(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		line = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return ' '
			}
			return r
		}, line)
		w.WriteString(strings.TrimSpace("# "+line) + "\n")
	}
}

// given lists the fields of an object that are to be written: those with plain values, and those that hold objects.
func (w *writer) given(object reflect.Value) (attributes, blocks []spec.Field) {
	for _, field := range spec.Fields(object.Type()) {
		asked := field.Name == "time_zone" && w.current.Kind == spec.Triggers
		switch {
		case object.FieldByIndex(field.Index).IsZero() && !field.Required() && !asked:
		case field.Block() != "" || field.Type.Kind() == reflect.Struct:
			blocks = append(blocks, field)
		default:
			attributes = append(attributes, field)
		}
	}
	return attributes, blocks
}

// block writes an object's attributes, then its blocks.
func (w *writer) block(header string, object reflect.Value, depth int) {
	w.WriteString(header + " {\n")
	start := w.Len()
	attributes, blocks := w.given(object)
	for _, field := range attributes {
		w.attribute(field, object, depth)
	}
	for _, field := range blocks {
		value := reflect.Indirect(object.FieldByIndex(field.Index))
		if w.Len() > start {
			w.WriteString("\n")
		}
		if field.Block() == "" {
			w.block(field.Name, value, depth+1)
			continue
		}
		for _, element := range value.Seq2() {
			w.block(field.Block(), element, depth+1)
		}
	}
	w.WriteString("}\n")
}

func (w *writer) attribute(field spec.Field, object reflect.Value, depth int) {
	w.WriteString(field.Name + " = " + w.value(field, reflect.Indirect(object.FieldByIndex(field.Index)), depth) + "\n")
}

func (w *writer) value(field spec.Field, value reflect.Value, depth int) string {
	if field.Name == "time_zone" && value.IsZero() {
		w.askZone = true
		return "var.time_zone"
	}
	if value.Kind() == reflect.String {
		if document, ok := heredoc(value.String(), depth); ok {
			return document
		}
	}
	text := w.expression(value, spec.Kind(field.Tag.Get("ref")))
	if local := w.sharedEnv[text]; local != "" && field.Name == "env" {
		return "local." + local
	}
	return text
}
