package service

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/attributes"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A Condition holds the headers that make a change depend on what is stored.
type Condition struct {
	IfMatch, IfNoneMatch string // each is empty, *, or a list of quoted versions
	Attributes           string // those that the client knows: see wire.HeaderAttributes. Empty means all
	Move                 bool   // see wire.HeaderMove
}

// check refuses a change whose condition does not hold. A retired definition counts as absent.
func (c Condition) check(ref spec.Ref, entry *catalog.Entry) error {
	const failed = http.StatusPreconditionFailed
	switch noun := ref.Kind.Noun(); {
	case c.IfMatch != "" && !entry.Live():
		return wire.Problemf(failed, "the %s %s does not exist, so it cannot match If-Match", noun, ref.Name)
	case c.IfMatch != "" && !listsVersion(c.IfMatch, entry.Version):
		return wire.Problemf(failed,
			"the %s %s has changed: it is at version %d, saved by %s", noun, ref.Name, entry.Version, entry.Author)
	case entry.Live() && listsVersion(c.IfNoneMatch, entry.Version):
		return wire.Problemf(failed, "the %s %s already exists, at version %d", noun, ref.Name, entry.Version)
	}
	return nil
}

// known is the attributes that the client knows, or nil if that is all.
func (c Condition) known() (attributes.Known, error) {
	if c.Attributes == "" || c.Attributes == wire.AllAttributes {
		return nil, nil
	}
	known, err := attributes.Parse(c.Attributes)
	if err != nil {
		return nil, wire.Invalidf(wire.HeaderAttributes, "%v", err)
	}
	return known, nil
}

// checkNothingErased refuses a change that would erase an attribute which the client does not know.
func checkNothingErased(known attributes.Known, stored *catalog.Entry, sent spec.Definition) error {
	if !stored.Live() {
		return nil
	}
	if erased := known.Erased(stored.Definition(), sent); len(erased) > 0 {
		return erases("the "+stored.Kind.Noun()+" "+stored.Name, erased...)
	}
	return nil
}

func erases(holder string, unknown ...string) error {
	return wire.Conflictf("%s has %s, which this client does not know and would erase; upgrade the provider or "+
		"the client. A program that means to remove it sends the header %s: %s",
		holder, strings.Join(unknown, " and "), wire.HeaderAttributes, wire.AllAttributes)
}

func listsVersion(header string, version int64) bool {
	return listsTag(header, strconv.FormatInt(version, 10))
}

func listsTag(header, wanted string) bool {
	for tag := range strings.SplitSeq(header, ",") {
		// A proxy that compresses a reply marks its tag as weak.
		tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
		if tag == "*" || tag == wanted {
			return true
		}
	}
	return false
}
