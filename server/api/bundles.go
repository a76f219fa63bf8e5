package api

import (
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register((*Server).bundleRoutes) }

const bundleIfMatch = "Act only if the bundle still has this etag, in quotes."

func (s *Server) bundleRoutes() {
	const one = "/v1/bundles/{name}"
	bundle := bundleType()

	add(s, route{Method: http.MethodGet, Path: "/v1/bundles", Summary: "List each bundle of which you may read a part"},
		func(c *call, filter wire.BundleFilter) (wire.Page[wire.BundleSummary], error) {
			return s.services.Bundles.List(c.ctx, c.caller, filter)
		})

	addRaw(s, route{
		Method: http.MethodGet, Path: one, Summary: "Get one bundle, with its definitions",
		Reply: bundle, Buffer: spec.MaxBodyBytes,
	}, func(c *call) error {
		stored, err := s.services.Bundles.Get(c.ctx, c.caller, c.Param("name"))
		if err != nil {
			return err
		}
		c.Header("ETag", strconv.Quote(stored.ETag))
		writeBody(c.Writer, http.StatusOK, "application/json", stored.JSON)
		return nil
	})

	addRaw(s, route{
		Method: http.MethodPut, Path: one, Summary: "Create or replace one bundle, in one transaction",
		Body: bundle, Reply: wire.SavedBundle{}, MaxBody: spec.MaxBundleBytes,
		Headers: map[string]string{
			"If-Match":      bundleIfMatch,
			"If-None-Match": "With *, act only if the bundle does not exist.",
			wire.HeaderAttributes: "The kinds and attributes that the client knows, such as jobs(name,noop),calendars(name), or *. " +
				"A PUT that would erase any other is refused.",
		},
	}, func(c *call) error {
		body, err := c.readBody()
		if err != nil {
			return err
		}
		condition := c.condition()
		condition.Attributes = strings.Join(c.Request.Header.Values(wire.HeaderAttributes), ",")
		saved, err := s.services.Bundles.Put(c.ctx, c.caller, c.Param("name"), body, condition)
		if err != nil {
			return err
		}
		c.Header("ETag", strconv.Quote(saved.ETag))
		return c.reply(http.StatusOK, saved)
	})

	add(s, route{
		Method: http.MethodDelete, Path: one, Summary: "Delete one bundle, with its definitions",
		Headers: map[string]string{"If-Match": bundleIfMatch},
	}, func(c *call, _ none) (none, error) {
		return none{}, s.services.Bundles.Delete(c.ctx, c.caller, c.Param("name"), c.condition())
	})
}

// bundleType is a value of a struct that has a bundle's shape, for /openapi.json.
func bundleType() any {
	text := reflect.TypeFor[string]()
	fields := []reflect.StructField{
		{Name: "Name", Type: text, Tag: `json:"name" required:"true"`},
		{Name: "ETag", Type: text, Tag: `json:"etag,omitempty" readOnly:"true" doc:"For If-Match."`},
	}
	for _, kind := range spec.BundleKinds {
		tag := `json:"` + kind.Plural() + `,omitempty" doc:"By name. A definition's own name may be left out."`
		fields = append(fields, reflect.StructField{
			Name: kind.Type().Name(), Type: reflect.MapOf(text, kind.Type()), Tag: reflect.StructTag(tag),
		})
	}
	return reflect.Zero(reflect.StructOf(fields)).Interface()
}
