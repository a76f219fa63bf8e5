package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/goccy/go-json"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A call is one HTTP call by a known caller. Pass on ctx, not the call itself, as the context.
type call struct {
	*gin.Context
	ctx    context.Context
	caller access.Caller
	route  *route
	id     string // in the reply, and in the log
}

func (c *call) bearer() string {
	scheme, token, _ := strings.Cut(c.GetHeader("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// readBody reads the whole body, up to the route's limit.
func (c *call) readBody() ([]byte, error) {
	limit := cmp.Or(c.route.MaxBody, spec.MaxBodyBytes)
	var body bytes.Buffer
	var err error
	if c.Request.ContentLength <= limit {
		body.Grow(int(min(max(c.Request.ContentLength, 0), 1<<20)) + bytes.MinRead)
		_, err = body.ReadFrom(http.MaxBytesReader(c.Writer, c.Request.Body, limit))
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over || c.Request.ContentLength > limit {
		return nil, wire.Problemf(http.StatusRequestEntityTooLarge, "the body is over the limit of %d MiB", limit>>20)
	}
	if err != nil {
		return nil, wire.Problemf(http.StatusRequestTimeout, "the body did not arrive whole: %v", err)
	}
	return bytes.TrimPrefix(body.Bytes(), []byte(c.byteOrderMark())), nil
}

// byteOrderMark is what editors on Windows put before a JSON file. In raw bytes it is data.
func (c *call) byteOrderMark() string {
	if _, raw := c.route.Body.([]byte); raw {
		return ""
	}
	return "\uFEFF"
}

// readJSON decodes the body strictly. An empty one is an empty object.
func (c *call) readJSON(into any) error {
	body, err := c.readBody()
	if err != nil {
		return err
	}
	if len(body) == 0 {
		body = []byte("{}")
	}
	return decode(body, into)
}

func decode(body []byte, into any) error {
	if faults := spec.Decode(body, into); len(faults) > 0 {
		return wire.Invalid(faults...)
	}
	return nil
}

// readQuery decodes the query as strictly as a body. A list is given by commas or by repeating it.
func (c *call) readQuery(into any) error {
	query, err := url.ParseQuery(c.Request.URL.RawQuery)
	if err != nil {
		return wire.Problemf(http.StatusBadRequest, "the query cannot be read: %v", err)
	}
	types := map[string]reflect.Type{}
	for _, field := range spec.Fields(reflect.TypeOf(into).Elem()) {
		types[field.Name] = field.Type
	}
	object := map[string]any{}
	for name, texts := range query {
		switch t := types[name]; {
		case t == nil:
			object[name] = "" // for Decode to refuse, with the name that was meant
		case t.Kind() == reflect.Slice:
			var items []any
			for text := range strings.SplitSeq(strings.Join(texts, ","), ",") {
				if text != "" {
					items = append(items, queryValue(t.Elem(), text))
				}
			}
			object[name] = items
		case len(texts) > 1:
			return wire.Invalidf(name, "is given more than once")
		case texts[0] != "":
			object[name] = queryValue(t, texts[0])
		}
	}
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return decode(body, into)
}

// queryValue gives a text the JSON type that is wanted, if it can have it.
func queryValue(wanted reflect.Type, text string) any {
	if wanted.Kind() == reflect.String {
		return text
	}
	if flag, err := strconv.ParseBool(text); err == nil && wanted.Kind() == reflect.Bool {
		return flag
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return number
	}
	return text
}

// reply writes a value as JSON.
func (c *call) reply(status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	writeBody(c.Writer, status, "application/json", body)
	return nil
}

func writeBody(w http.ResponseWriter, status int, contentType string, body []byte) {
	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone cannot be told
}
