package spec

import (
	"fmt"
	"reflect"
	"slices"
)

// maxFaults bounds a reply, and the work of finding hints, whatever the input.
const maxFaults = 100

// Parse reads a definition and checks all that it can show by itself.
//
// unknown lists the locations whose values are not known yet; raw has null, or nothing, there.
// Whatever depends on one goes unchecked, here and in NewTree. With faults, the definition is as
// much as could be read.
func Parse(kind Kind, raw []byte, unknown []string) (Definition, []Fault) {
	def := kind.New()
	c := &checker{unknown: newUnknowns(unknown)}
	def.Metadata().unknown = c.unknown
	c.decode(raw, def)
	if len(c.faults) > 0 {
		return def, c.faults
	}
	c.meta(def.Metadata())
	c.referenceNames(def)
	if own, found := def.(interface{ check(c *checker) }); found {
		own.check(c)
	}
	return def, c.faults
}

// A checker gathers the faults of one definition. A kind with rules of its own has a method
// check(*checker), which Parse calls once the types and the tags' rules are known to hold.
type checker struct {
	unknown unknowns
	faults  []Fault
}

func (c *checker) full() bool { return len(c.faults) >= maxFaults }

// failf records a fault, unless the value at that location is unknown.
func (c *checker) failf(location, format string, args ...any) {
	if !c.full() && !c.unknown.hides(location) {
		c.faults = append(c.faults, Fault{location, fmt.Sprintf(format, args...)})
	}
}

// known reports whether the values at some locations are known, in every part.
func (c *checker) known(locations ...string) bool {
	return !slices.ContainsFunc(locations, c.unknown.touches)
}

// given returns those of the named attributes that a struct, which object points to, has.
func given(object any, names ...string) []string {
	value := reflect.ValueOf(object).Elem()
	shape := shapeOf(value.Type())
	var found []string
	for _, name := range names {
		i, exists := shape.index[name]
		if !exists {
			panic(fmt.Sprintf("%s has no attribute %s", value.Type(), name))
		}
		if !isEmpty(value.FieldByIndex(shape.attributes[i].Index)) {
			found = append(found, name)
		}
	}
	return found
}

// atMostOne checks that the object at a location has no two of the named attributes. It returns
// the one that it has, or "".
func (c *checker) atMostOne(at string, object any, names ...string) string {
	found := given(object, names...)
	if len(found) == 1 {
		return found[0]
	}
	if len(found) > 1 {
		c.failf(Within(at, found[1]), "cannot be given with %s; give only one of %s", found[0], either(names))
	}
	return ""
}

// exactlyOne is atMostOne where one is needed.
func (c *checker) exactlyOne(at string, object any, names ...string) string {
	one := c.atMostOne(at, object, names...)
	mayBeGiven := func(name string) bool { return !c.known(Within(at, name)) }
	if one == "" && len(given(object, names...)) == 0 && !slices.ContainsFunc(names, mayBeGiven) {
		c.failf(at, "needs one of %s", either(names))
	}
	return one
}

// forbid refuses each of the named attributes that the object at a location has.
func (c *checker) forbid(at string, object any, message string, names ...string) {
	for _, name := range given(object, names...) {
		c.failf(Within(at, name), "%s", message)
	}
}

// refuse records an error, if there is one.
func (c *checker) refuse(at string, err error) {
	if err != nil {
		c.failf(at, "%v", err)
	}
}

func (c *checker) failAll(faults []Fault) {
	for _, fault := range faults {
		c.failf(fault.Location, "%s", fault.Message)
	}
}
