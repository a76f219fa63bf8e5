package spec

import (
	"strconv"
	"strings"
)

// Within is the location of an attribute, or a key, of what is at parent.
func Within(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}

// ItemAt is the location of an item of the list at parent.
func ItemAt(parent string, i int) string { return parent + "[" + strconv.Itoa(i) + "]" }

// FirstAttribute is the attribute that a location starts with: steps, of steps[2].on_error.
func FirstAttribute(location string) string { return location[:strings.IndexAny(location+".", ".[")] }

// A trail is a location that grows and shrinks in place during a walk.
type trail []byte

func (t trail) within(name string) trail {
	if len(t) > 0 {
		t = append(t, '.')
	}
	return append(t, name...)
}

func (t trail) item(i int) trail {
	return append(strconv.AppendInt(append(t, '['), int64(i), 10), ']')
}

// unknowns are the places in a definition whose values are not known until apply. Such a value
// reads as empty, and may turn out to be anything, absent included. The value is true for the place
// itself, and false for one that only contains it.
type unknowns map[string]bool

func newUnknowns(locations []string) unknowns {
	if len(locations) == 0 {
		return nil
	}
	u := unknowns{"": false}
	for _, location := range locations {
		for i := range len(location) {
			if startsSegment(location[i]) && !u[location[:i]] {
				u[location[:i]] = false
			}
		}
		u[location] = true
	}
	return u
}

func startsSegment(c byte) bool { return c == '.' || c == '[' }

// hides reports whether the value at a location is unknown, or is part of one that is.
func (u unknowns) hides(location string) bool {
	if len(u) == 0 {
		return false
	}
	for i := range len(location) {
		if startsSegment(location[i]) && u[location[:i]] {
			return true
		}
	}
	return u[location] || u[""]
}

// touches reports whether any part of the value at a location is unknown.
func (u unknowns) touches(location string) bool {
	_, contains := u[location]
	return contains || u.hides(location)
}
