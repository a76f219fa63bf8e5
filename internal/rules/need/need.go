// Package need decides what one run's work means for another's: whether it meets a need, and whether it
// forbids a second execution for a business date. It does no I/O.
package need

import (
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Subject is a job, a job set or a job set's step, for one business date.
type Subject struct {
	spec.Ref
	Step         string // a path from the job set, or empty
	BusinessDate string
}

// Whole is the subject without its step.
func (s Subject) Whole() Subject { return Subject{Ref: s.Ref, BusinessDate: s.BusinessDate} }

// A Need is a declared one, for the business date of its waiter.
type Need struct {
	Subject
	States []spec.State
}

var defaultStates = []spec.State{spec.Succeeded, spec.Skipped}

// On returns what a declared need asks of other runs, for a waiter with a business date and a calendar.
func On(declared spec.Need, date schedule.Date, calendar *schedule.Calendar) Need {
	date = calendar.AddOpenDays(date, declared.BusinessDateOffset)
	n := Need{Subject{Ref: declared.Ref(), Step: declared.Step, BusinessDate: date.String()}, defaultStates}
	if len(declared.States) > 0 {
		n.States = spec.StatesWhere(func(state spec.State) bool { return slices.Contains(declared.States, state) })
	}
	return n
}

// An Execution is how a subject stands in one run. The zero one says that there has been none.
type Execution struct {
	Run, Request int64
	Chain        int64 // the first run of its restart chain
	Path         string
	State        spec.State // empty for a step that its job set has not reached
	Created      int64      // orders executions
	Started      bool       // so its work may have been done
	Superseded   bool       // by a retry or a skip, of it or of a step above it
}

// MetBy reports whether the latest execution of the need's subject meets it.
func (n Need) MetBy(latest Execution) bool { return slices.Contains(n.States, latest.State) }

// A request's queue names its needs that are not met, with a space between them. Each is
// run/KIND/NAME/DATE/STATE,STATE and then /PATH if it has a step.
const (
	// QueuePrefix starts the name of every such queue.
	QueuePrefix = "run/"
	// longestQueue is what an index can hold. The needs that do not fit are waited for when the others are met.
	longestQueue = 2000
)

// Queue names the queue of those who wait for some needs.
func Queue(needs []Need) string {
	var queue strings.Builder
	for i, n := range needs {
		name := QueuePrefix + string(n.Kind) + "/" + n.Name + "/" + n.BusinessDate + "/" + n.JoinStates(",")
		if n.Step != "" {
			name += "/" + n.Step
		}
		if i > 0 {
			name = " " + name
		}
		if queue.Len()+len(name) > longestQueue {
			break
		}
		queue.WriteString(name)
	}
	return queue.String()
}

// JoinStates writes the states that meet the need.
func (n Need) JoinStates(separator string) string {
	names := make([]string, len(n.States))
	for i, state := range n.States {
		names[i] = string(state)
	}
	return strings.Join(names, separator)
}

// IsQueue reports whether those in a queue wait for needs.
func IsQueue(queue string) bool { return strings.HasPrefix(queue, QueuePrefix) }

// ParseQueue returns the needs that those in a queue wait for.
func ParseQueue(queue string) (needs []Need) {
	for name := range strings.FieldsSeq(queue) {
		parts := append(strings.SplitN(name, "/", 6), "")
		if !IsQueue(name) || len(parts) < 6 {
			return nil
		}
		n := Need{Subject: Subject{Ref: spec.Ref{Kind: spec.Kind(parts[1]), Name: parts[2]}, BusinessDate: parts[3], Step: parts[5]}}
		for state := range strings.SplitSeq(parts[4], ",") {
			n.States = append(n.States, spec.State(state))
		}
		needs = append(needs, n)
	}
	return needs
}
