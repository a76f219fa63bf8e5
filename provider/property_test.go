package provider_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
)

func TestAnyValidDefinitionPlansNothingOnceApplied(t *testing.T) {
	on(t, usual, func(t *testing.T, s site) {
		for _, base := range bases {
			s.Define(base.kind, base.json)
		}
		w := s.workspace("")
		for seed := range seeds {
			drawn := s.drawAccepted(seed)
			var config strings.Builder
			for ref, doc := range drawn {
				fmt.Fprintf(&config, "resource %q %q {\n%s}\n", typeOf(ref.Kind), ref.Name, hclBody(ref.Kind.Type(), doc))
			}
			w.write("main.tf", config.String())
			w.apply()
			w.plansNothing()
			for ref, doc := range drawn {
				if got, want := s.stored(ref.Kind, ref.Name).Without("version"), returned(ref.Kind.Type(), doc); !got.Equal(want) {
					t.Errorf("seed %d: the server has\n%swant\n%s", seed, got.Raw(), shape.Document(want).Raw())
				}
			}
			w.apply("-destroy")
		}
	})
}

// drawAccepted draws definitions, and keeps those that also pass the checks that need a server.
func (s site) drawAccepted(seed int) map[spec.Ref]shape.Document {
	accepted, refused := map[spec.Ref]shape.Document{}, 0
	for _, base := range bases {
		for i := range 2 + len(spec.Fields(base.kind.Type()))/3 {
			doc := definitions(base.kind, base.json).Example(seed*1000 + i)
			ref := spec.Ref{Kind: base.kind, Name: fmt.Sprintf("Drawn-%d-%d", seed, i)}
			doc["name"] = ref.Name
			if _, err := s.Put(s.t.Context(), ref.Kind, ref.Name, doc.Raw()); client.Status(err) == http.StatusUnprocessableEntity {
				refused++
			} else {
				must(s.t, err)
				accepted[ref] = doc
			}
		}
	}
	for ref := range accepted {
		must(s.t, s.Delete(s.t.Context(), ref.Kind, ref.Name))
	}
	if refused > len(accepted)/3 {
		s.t.Fatalf("the server refused %d definitions and took %d", refused, len(accepted))
	}
	return accepted
}

// hclBody writes an object as blocks and arguments. Each value goes through base64, past all escaping.
func hclBody(t reflect.Type, object map[string]any) string {
	var body strings.Builder
	for _, field := range spec.Fields(t) {
		switch value, given := object[field.Name]; {
		case !given:
		case field.Type.Kind() == reflect.Struct:
			fmt.Fprintf(&body, "%s {\n%s}\n", field.Name, hclBody(field.Type, value.(map[string]any)))
		case field.Block() != "":
			for _, item := range value.([]any) {
				fmt.Fprintf(&body, "%s {\n%s}\n", field.Block(), hclBody(field.Type.Elem(), item.(map[string]any)))
			}
		default:
			text, _ := json.Marshal(value)
			fmt.Fprintf(&body, "%s = jsondecode(base64decode(%q))\n", field.Name, base64.StdEncoding.EncodeToString(text))
		}
	}
	return body.String()
}

// returned is an object without its nulls and secrets.
func returned(t reflect.Type, object map[string]any) map[string]any {
	kept := map[string]any{}
	for _, field := range spec.Fields(t) {
		switch value := object[field.Name]; {
		case value == nil || field.WriteOnly():
		case field.Type.Kind() == reflect.Struct:
			kept[field.Name] = returned(field.Type, value.(map[string]any))
		case field.Block() != "":
			var items []any
			for _, item := range value.([]any) {
				items = append(items, returned(field.Type.Elem(), item.(map[string]any)))
			}
			kept[field.Name] = items
		default:
			kept[field.Name] = value
		}
	}
	return kept
}
