package spec

import (
	"fmt"
	"strings"
)

// A Fault is one thing wrong with a definition or a request body.
type Fault struct {
	Location string `json:"location" doc:"The attribute, such as steps[2].on_error or values.region."`
	Message  string `json:"message" doc:"What is wrong with it."`
}

func (f Fault) Error() string {
	if f.Location == "" {
		return f.Message
	}
	return strings.TrimSuffix(f.Location, ":") + ": " + f.Message
}

// A place is a location in a definition.
type place struct {
	in Ref
	at string
}

func (p place) String() string { return p.in.String() + ":" + p.at }

func (p place) faultf(format string, args ...any) Fault {
	return Fault{p.String(), fmt.Sprintf(format, args...)}
}

// Place splits the location of a fault in a tree, such as jobs/load:command.args[0], into the
// definition and the location in it. For any other fault, the Ref is zero.
func (f Fault) Place() (Ref, string) {
	selector, at, _ := strings.Cut(f.Location, ":")
	if kind, name, _ := strings.Cut(selector, "/"); Kind(kind).Known() && IsName(name) {
		return Ref{Kind(kind), name}, at
	}
	return Ref{}, f.Location
}

// Fault makes a fault in a definition one that names the definition. See Fault.Place.
func (r Ref) Fault(fault Fault) Fault {
	if in, _ := fault.Place(); in == (Ref{}) {
		fault.Location = place{r, fault.Location}.String()
	}
	return fault
}

// A faultList gathers the faults of several definitions, each once, up to maxFaults.
type faultList struct {
	faults []Fault
	seen   map[Fault]bool
}

func (l *faultList) full() bool { return len(l.faults) >= maxFaults }

func (l *faultList) failf(at place, format string, args ...any) { l.fail(at.faultf(format, args...)) }

func (l *faultList) fail(fault Fault) {
	if l.full() || l.seen[fault] {
		return
	}
	if l.seen == nil {
		l.seen = map[Fault]bool{}
	}
	l.seen[fault] = true
	l.faults = append(l.faults, fault)
}
