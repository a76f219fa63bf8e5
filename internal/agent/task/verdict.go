package task

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/agent/remote"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// longestNote is the most bytes kept of a reason or a message.
const longestNote = 64 << 10

// A Verdict is an end other than SUCCEEDED.
type Verdict struct {
	State   spec.State
	Reason  string
	InDoubt bool // the work may still be going on
}

func (v *Verdict) Error() string { return v.Reason }

// Stopped is the cause with which to stop an attempt on the server's order.
var Stopped = &Verdict{State: spec.Cancelled}

func failed(format string, args ...any) error {
	return &Verdict{State: spec.Error, Reason: fmt.Sprintf(format, args...)}
}

func aborted(format string, args ...any) error {
	return &Verdict{State: spec.Aborted, Reason: fmt.Sprintf(format, args...)}
}

// inDoubt is aborted, for work that could not be seen to stop.
func inDoubt(format string, args ...any) error {
	return &Verdict{State: spec.Aborted, Reason: fmt.Sprintf(format, args...), InDoubt: true}
}

func stateOf(err error) spec.State {
	if verdict, ok := errors.AsType[*Verdict](err); ok {
		return verdict.State
	} else if remote.KindOf(err) != 0 {
		return spec.Aborted
	} else if err != nil {
		return spec.Error
	}
	return spec.Succeeded
}

func isInDoubt(err error) bool {
	verdict, isVerdict := errors.AsType[*Verdict](err)
	return (isVerdict && verdict.InDoubt) || remote.KindOf(err) == remote.InDoubt
}

// conclude completes the result, and makes each of its texts fit to leave the agent.
func (t *run) conclude(err error) wire.Result {
	result := t.result
	result.SealedSet = t.sealSet(result.Set)
	result.AttemptID, result.State = t.AttemptID, stateOf(err)
	result.InDoubt = isInDoubt(err)
	if err != nil {
		result.Reason = t.note(strings.TrimPrefix(err.Error(), "; "))
	}
	result.Message = t.note(result.Message)
	if result.Hold != nil {
		*result.Hold = t.note(*result.Hold)
	}
	t.cleanList(result.Output)
	result.Set = t.cleanLists(result.Set)
	for i, sub := range result.Subrequests {
		values := map[string]string{}
		for name, value := range sub.Values {
			values[t.clean(name)] = t.clean(value)
		}
		result.Subrequests[i] = wire.Subrequest{Job: t.clean(sub.Job), Values: values, ListValues: t.cleanLists(sub.ListValues)}
	}
	return result
}

// clean masks secrets, and replaces what a text column cannot hold.
func (t *run) clean(text string) string { return wire.Storable(t.mask.Text(text)) }

// note cuts after masking, since half a secret would not be found.
func (t *run) note(text string) string {
	text = t.clean(text)
	if len(text) > longestNote {
		return strings.ToValidUTF8(text[:longestNote], "") + "…"
	}
	return text
}

func (t *run) cleanList(items []string) {
	for i, item := range items {
		items[i] = t.clean(item)
	}
}

func (t *run) cleanLists(lists map[string][]string) map[string][]string {
	if lists == nil {
		return nil
	}
	cleaned := make(map[string][]string, len(lists))
	for name, items := range lists {
		t.cleanList(items)
		cleaned[t.clean(name)] = items
	}
	return cleaned
}
