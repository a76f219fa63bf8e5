package engine

import (
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// The size of a run is that of all the text in it that users and tasks control. What each request
// takes beside that is bounded by the limit on their number.

// Bytes is the size of the run.
func (r *Run) Bytes() int { return r.bytes }

func (r *Run) grow(bytes int) {
	r.bytes += bytes
	r.Changes.Bytes += bytes
}

// weigh counts a request anew in the size of the run.
func (r *Run) weigh(n *Node) {
	size := n.textSize()
	n.eachList(func(list []string) {
		if r.longList(list) == nil {
			size += sizeOf(list)
		}
	})
	r.grow(size - n.size)
	n.size = size
}

// textSize is the size of a record, other than the lists that can be stored apart.
func (r *Record) textSize() int {
	size := len(r.Path) + len(r.Item) + len(r.Message) + reasonSize(r.Reason)
	d := r.Detail
	if d == nil {
		return size
	}
	size += sizeOf(d.Targets) + reasonSize(d.Cause)
	d.eachValue(func(value Value) { size += itemOverhead + len(value.Text) })
	for _, n := range d.Needs {
		size += itemOverhead + len(n.Name) + len(n.Step)
	}
	for _, attempt := range d.Attempts {
		size += len(attempt.Message) + reasonSize(attempt.Reason)
	}
	for _, sub := range d.Subrequests {
		size += len(sub.Job)
		for _, text := range sub.Values {
			size += itemOverhead + len(text)
		}
		for _, list := range sub.ListValues {
			size += sizeOf(list)
		}
	}
	if d.Choice != nil {
		size += len(*d.Choice)
	}
	if d.Claim != nil {
		for _, l := range d.Claim.Locks {
			size += itemOverhead + len(l.Name) + len(l.Target)
		}
	}
	return size
}

func reasonSize(why *reason.Reason) (size int) {
	if why == nil {
		return 0
	}
	for _, arg := range why.Args {
		size += len(arg.Text) + reasonSize(arg.Reason)
	}
	return size
}

// errRunTooLarge is why a run that has passed its limit ends.
var errRunTooLarge = reason.RunTooLarge.With(spec.MaxRunBytes >> 20)

// checkSize stops a run that has passed its limit, and reports whether it is within it.
func (r *Run) checkSize() bool {
	if r.bytes <= spec.MaxRunBytes {
		return true
	}
	r.abortRun(errRunTooLarge)
	return false
}

func (r *Run) abortRun(why *reason.Reason) {
	if root := r.Root(); root.Order != OrderAbort && root.Phase != PhaseEnded {
		r.order(root, OrderAbort, why)
	}
}

// checkValueSize refuses a value or a list that is over its limit.
func checkValueSize(value spec.Value) error {
	switch {
	case len(value.Text) > spec.MaxValueBytes:
		return reason.ValueTooLarge.With(spec.MaxValueBytes >> 20)
	case len(value.List) > spec.MaxListItems:
		return reason.ListTooLong.With(len(value.List), spec.MaxListItems)
	case spec.ListBytes(value.List) > spec.MaxListBytes:
		return reason.ListTooLarge.With(spec.MaxListBytes >> 20)
	}
	return nil
}

// checkResultSize refuses what a task has written, if it is too much for one task or for what is left to its run.
func (r *Run) checkResultSize(result *wire.Result) *reason.Reason {
	written := Record{Message: result.Message, Output: result.Output}
	if len(result.Set)+len(result.SealedSet)+len(result.Subrequests) > 0 {
		written.Detail = &Detail{
			Scope:     Scope{Values: GivenValues(nil, result.Set)},
			TaskState: TaskState{Set: GivenValues(nil, result.SealedSet), Subrequests: result.Subrequests},
		}
	}
	size := written.textSize()
	written.eachList(func(list []string) { size += sizeOf(list) })
	switch {
	case spec.ListBytes(written.Output) > spec.MaxListBytes:
		return reason.OutputTooLarge.With(spec.MaxListBytes >> 20)
	case r.bytes+size > spec.MaxRunBytes && size >= longListBytes:
		r.abortRun(errRunTooLarge)
		return errRunTooLarge
	}
	return nil
}

// checkBinding holds one of a step's values to its limit, and all of them together to that of a list.
// A list that the run has already adds nothing.
func (r *Run) checkBinding(value spec.Value, total *int) error {
	if len(value.List) > 0 && r.lists.byIdentity[listIdentity{&value.List[0], len(value.List)}] != nil {
		return nil
	}
	*total += len(value.Text) + spec.ListBytes(value.List)
	if err := checkValueSize(value); err != nil || *total <= spec.MaxListBytes {
		return err
	}
	return reason.ValuesTooLarge.With(spec.MaxListBytes >> 20)
}

// checkInputSize refuses an input list that is joined from several outputs, if it is over a limit.
func checkInputSize(items []string) *reason.Reason {
	switch {
	case len(items) > spec.MaxListItems:
		return reason.InputTooLong.With(len(items), spec.MaxListItems)
	case spec.ListBytes(items) > spec.MaxListBytes:
		return reason.InputTooLarge.With(spec.MaxListBytes >> 20)
	}
	return nil
}
