package review

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A version is one definition, as it is before the apply or after it.
type version struct {
	spec.Ref         // the name is empty if it is veiled
	address   string // its Terraform resource; empty if it is managed elsewhere
	doc       document
	veils     map[string]veiled // by location
	def       spec.Definition
	faults    []spec.Fault
	retired   bool // deleted, but still serving what refers to it
	forgotten bool // dropped from the state, and left on the server
}

func newVersion(kind spec.Kind, address string, value any, m marks, sensitive map[string]bool) *version {
	c := converter{sensitive: sensitive}
	v := &version{address: address}
	v.doc, _ = c.convert(kind.Type(), value, m, "").(document)
	v.veils = c.veils
	raw, _ := json.Marshal(v.doc) // it came from JSON
	v.parse(kind, raw)
	return v
}

func (v *version) parse(kind spec.Kind, raw []byte) {
	v.def, v.faults = spec.Parse(kind, raw, slices.Collect(maps.Keys(v.veils)))
	v.Ref = spec.Ref{Kind: kind, Name: v.def.Metadata().Name}
}

// String is the definition's selector, or its address if its name is veiled.
func (v *version) String() string {
	if v.Name == "" {
		return v.address
	}
	return v.Ref.String()
}

// managed reports whether the definition is in the plan's own state.
func (v *version) managed() bool { return v.address != "" }

// stepAt returns the id of the step that a location is in, or "".
func (v *version) stepAt(location string) string {
	var i int
	if _, err := fmt.Sscanf(location, "steps[%d]", &i); err != nil {
		return ""
	}
	switch def := v.def.(type) {
	case *spec.JobSet:
		if i < len(def.Steps) {
			return def.Steps[i].ID
		}
	case *spec.Stepset:
		if i < len(def.Steps) {
			return def.Steps[i].ID
		}
	}
	return ""
}

// veiledIn reports whether any part of one of some attributes is veiled.
func (v *version) veiledIn(attributes ...string) bool {
	for at := range v.veils {
		if top := spec.FirstAttribute(at); top == "" || slices.Contains(attributes, top) {
			return true
		}
	}
	return false
}

// An estate is all the definitions that a review can see at one moment.
type estate map[spec.Ref]*version

// Lookup implements spec.Resolver. Nothing is held against what cannot be seen or is faulty itself.
func (e estate) Lookup(kind spec.Kind, name string) spec.Definition {
	ref := spec.Ref{Kind: kind, Name: name}
	if v := e[ref]; v != nil && len(v.faults) == 0 {
		return v.def
	}
	return spec.Opaque(ref)
}

// live lists the definitions of some kinds that are not retired, in order.
func (e estate) live(kinds ...spec.Kind) []*version {
	var found []*version
	for _, v := range e {
		if !v.retired && slices.Contains(kinds, v.Kind) {
			found = append(found, v)
		}
	}
	slices.SortFunc(found, func(a, b *version) int { return compareRefs(a.Ref, b.Ref) })
	return found
}

func compareRefs(a, b spec.Ref) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
}

func selectors(refs []spec.Ref) []string {
	return mapped(refs, spec.Ref.String)
}
