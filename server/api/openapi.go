package api

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() {
	register(func(s *Server) {
		document := sync.OnceValues(func() ([]byte, error) { return s.describe().MarshalJSON() })
		addRaw(s, route{
			Method: http.MethodGet, Path: "/openapi.json", Summary: "Describe this API", Who: forAnyone, Reply: map[string]any{},
		}, func(c *call) error {
			body, err := document()
			if err == nil {
				writeBody(c.Writer, http.StatusOK, "application/json", body)
			}
			return err
		})
	})
}

var (
	pathParameter = regexp.MustCompile(`\{(\w+)\}`)
	notInID       = regexp.MustCompile(`[^a-z0-9]+`)
)

func (s *Server) describe() *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaNamer())
	document := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "Tejun", Version: cmp.Or(s.config.Version, "dev")},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
	}
	for _, r := range s.routes {
		document.AddOperation(r.describe(schemas))
	}
	for _, schema := range schemas.Map() {
		for name, property := range schema.Properties {
			property.WriteOnly = spec.Field{Name: name}.WriteOnly()
		}
	}
	return document
}

// schemaNamer names a schema after its type and, if another type has had that name, its package.
func schemaNamer() func(reflect.Type, string) string {
	named := map[string]reflect.Type{}
	return func(t reflect.Type, hint string) string {
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		name := huma.DefaultSchemaNamer(t, hint)
		if first, taken := named[name]; taken && first != t {
			return path.Base(t.PkgPath()) + "." + name
		}
		named[name] = t
		return name
	}
}

func (r route) describe(schemas huma.Registry) *huma.Operation {
	id := notInID.ReplaceAllString(strings.ToLower(r.Method+strings.TrimPrefix(r.Path, "/v1")), "-")
	id = strings.Trim(id, "-")
	content := func(value any, mediaType string) map[string]*huma.MediaType {
		switch value.(type) {
		case nil:
			return nil
		case []byte:
			return map[string]*huma.MediaType{"application/octet-stream": {}}
		}
		return map[string]*huma.MediaType{mediaType: {Schema: schemas.Schema(reflect.TypeOf(value), true, id+"-page")}}
	}
	group, _, _ := strings.Cut(strings.TrimPrefix(r.Path, "/v1/"), "/")
	operation := &huma.Operation{
		Method: r.Method, Path: r.Path, OperationID: id, Summary: r.Summary, Tags: []string{cmp.Or(group, "server")},
		Parameters: r.parameters(schemas),
		Responses: map[string]*huma.Response{
			strconv.Itoa(r.status()): {Description: http.StatusText(r.status()), Content: content(r.Reply, "application/json")},
			"default":                {Description: "A refusal or a failure", Content: content(wire.Problem{}, problemType)},
		},
	}
	if r.Body != nil {
		operation.RequestBody = &huma.RequestBody{Content: content(r.Body, "application/json")}
	}
	if r.Who != forAnyone {
		operation.Security = []map[string][]string{{"token": {}}}
	}
	if r.Who == forAgents {
		operation.Description = "For agents alone."
	}
	return operation
}

func (r route) parameters(schemas huma.Registry) (parameters []*huma.Param) {
	text := &huma.Schema{Type: huma.TypeString}
	for _, match := range pathParameter.FindAllStringSubmatch(r.Path, -1) {
		parameters = append(parameters, &huma.Param{Name: match[1], In: "path", Required: true, Schema: text})
	}
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		parameters = append(parameters, &huma.Param{Name: name, In: "header", Description: r.Headers[name], Schema: text})
	}
	if r.Query == nil {
		return parameters
	}
	query := reflect.TypeOf(r.Query)
	for _, field := range spec.Fields(query) {
		schema := huma.SchemaFromField(schemas, query.FieldByIndex(field.Index), "")
		parameters = append(parameters, &huma.Param{
			Name: field.Name, In: "query", Required: field.Required(), Description: schema.Description, Schema: schema,
		})
	}
	return parameters
}
