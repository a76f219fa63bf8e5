package scheduler

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Operate applies an operation that makes no new run, and returns the step as it then is.
// Of calls with the same key, if it is not empty, only the first has an effect.
func (s *Scheduler) Operate(ctx context.Context, runID int64, call engine.Call, key string) (wire.Request, error) {
	var request wire.Request
	waiting, err := s.waitingOnNeeds(ctx, call)
	if err != nil {
		return request, err
	}
	err = s.do(ctx, &command{
		runs: []int64{runID},
		apply: func(b *batch) error {
			run := b.run(runID)
			if run == nil {
				return wire.NotFound("request", call.Request)
			}
			step, err := run.Target(call)
			if err != nil || run.Node(call.Request).Applied(key) {
				return err
			}
			if err := run.Operate(call); err != nil {
				return err
			}
			if key != "" {
				run.NoteApplied(run.Node(call.Request), key)
			}
			b.audit(call.User, string(call.Operation), run, describeCall(step, call))
			return nil
		},
		committed: func(b *batch) {
			run := b.run(runID)
			request = run.Outcome(call)
			if request.Effect != nil {
				request.Effect.Releases = countReleased(run, request.Path, waiting)
			}
		},
	})
	if err != nil {
		return wire.Request{}, err
	}
	return request, nil
}

// waitingOnNeeds lists the runs in each queue for needs, if the call is a skip. It is read
// first, since they go on as soon as that is committed.
func (s *Scheduler) waitingOnNeeds(ctx context.Context, call engine.Call) (map[string][]int64, error) {
	if call.Operation != wire.Skip {
		return nil, nil
	}
	return s.store.RunsByQueue(ctx, need.QueuePrefix)
}

// countReleased counts the other runs in which a request waits for nothing but what a skip passes.
func countReleased(run *engine.Run, path string, waiting map[string][]int64) int {
	step, err := run.Target(engine.Call{Request: run.ID(), Path: path})
	released := map[int64]bool{}
	for queue, runs := range waiting {
		if err != nil || slices.ContainsFunc(need.ParseQueue(queue), func(n need.Need) bool { return !run.MeetsBySkip(step, n) }) {
			continue
		}
		for _, id := range runs {
			released[id] = true
		}
	}
	delete(released, run.ID())
	return len(released)
}

// describeCall is what the audit log says of an operation. It names the values, which may be secret, and no more.
func describeCall(step *engine.Node, call engine.Call) string {
	var parts []string
	if step.ID != 0 {
		parts = append(parts, fmt.Sprint("request ", step.ID))
	}
	if step.Path != "" {
		parts = append(parts, "step "+step.Path)
	}
	if len(call.Values) > 0 {
		parts = append(parts, "with other values of "+strings.Join(slices.Sorted(maps.Keys(call.Values)), " "))
	}
	return strings.TrimSuffix(strings.Join(parts, ", ")+": "+call.Reason, ": ")
}

// Release lets a gated run start or, given a reason, puts it on hold. It does nothing to any other run.
func (s *Scheduler) Release(ctx context.Context, id int64, holdReason string) error {
	return s.do(ctx, commandOn(id, func(run *engine.Run) { run.Release(holdReason) }))
}
