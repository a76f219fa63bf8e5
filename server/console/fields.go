package console

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// field is a value of the posted form or of the query, without the space around it.
func (v *visit) field(name string) string { return strings.TrimSpace(v.Request.Form.Get(name)) }

func (v *visit) anyField(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return v.field(name) != "" })
}

// numberField reads a field that is a number, or returns -1.
func (v *visit) numberField(name string) int64 {
	n, err := strconv.ParseInt(v.field(name), 10, 62)
	if err != nil {
		return -1
	}
	return max(n, -1)
}

// items reads a field that has one item a line. Blank lines are none.
func (v *visit) items(name string) (items []string) {
	for line := range strings.Lines(strings.Join(v.Request.Form[name], "\n")) {
		if item := strings.TrimSpace(line); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// checkTags holds a message that was made from a form to the tags of its type, as the API holds a body.
func checkTags[T any](message T) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if faults := spec.Decode(body, new(T)); len(faults) > 0 {
		return wire.Invalid(faults...)
	}
	return nil
}

func (v *visit) paging() wire.Paging {
	return wire.Paging{Limit: rowsListed, Cursor: v.field("cursor")}
}

const localTime = "2006-01-02T15:04"

// instant reads a field as a browser sends it, in the viewer's zone. Any other text is for the service to judge.
func (v *visit) instant(name string) spec.Instant {
	if t, err := time.ParseInLocation(localTime, v.field(name), v.zone); err == nil {
		return spec.Instant(t.Format(time.RFC3339))
	}
	return spec.Instant(v.field(name))
}

// localField is what a datetime-local input shows for a field.
func (v *visit) localField(name string) string {
	if t, err := time.Parse(time.RFC3339, v.field(name)); err == nil {
		return t.In(v.zone).Format(localTime)
	}
	return v.field(name)
}

// zonedAddress is this page's address with the zone written into its times, so that it shows the same
// rows to whoever it is shared with. It is "" if none lacks a zone.
func (v *visit) zonedAddress() string {
	var query []string
	for _, name := range []string{"since", "until"} {
		if zoned := string(v.instant(name)); zoned != v.field(name) {
			query = append(query, name, zoned)
		}
	}
	if query == nil {
		return ""
	}
	return v.changed(query...)
}

func (v *visit) requestID() (int64, error) {
	id, err := strconv.ParseInt(v.Param("id"), 10, 64)
	if err != nil {
		return 0, wire.NotFound("request", clip(v.Param("id"), 40))
	}
	return id, nil
}
