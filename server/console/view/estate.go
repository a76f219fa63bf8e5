package view

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// tasksOfEach is how many of an agent process's tasks are named.
const tasksOfEach = 10

// ProcessKey tells a process from all others.
func ProcessKey(p wire.AgentProcess) string { return engine.ProcessKey(p.Agent, p.Process) }

// Tasks lists, by ProcessKey, the first tasks that some processes hold and that the caller may read.
func (r *Reader) Tasks(ctx context.Context, caller access.Caller, processes []wire.AgentProcess) (map[string][]wire.Request, error) {
	var keys []string
	for _, p := range processes {
		keys = append(keys, ProcessKey(p))
	}
	stored, err := r.store.ClaimedBy(ctx, keys, tasksOfEach)
	if err != nil {
		return nil, err
	}
	stored = slices.DeleteFunc(stored, func(task store.StoredRequest) bool {
		return !r.services.Runs.MayRead(caller, task.Header, task.Category)
	})
	shown, err := r.services.Runs.Show(ctx, caller, stored)
	tasks := map[string][]wire.Request{}
	for i, task := range shown {
		tasks[stored[i].Process] = append(tasks[stored[i].Process], task)
	}
	return tasks, err
}

// Deletions lists the times that a name was deleted or retired, newest first, for one who may read its versions.
func (r *Reader) Deletions(ctx context.Context, ref spec.Ref) (records []wire.AuditRecord, err error) {
	const most = 1000
	for _, action := range []string{"delete", "retire"} {
		query := store.AuditQuery{Action: action, Object: ref.String(), Denied: new(false), Before: math.MaxInt64, Limit: most}
		found, err := r.store.AuditRecords(ctx, query)
		if err != nil {
			return nil, err
		}
		records = append(records, found...)
	}
	slices.SortFunc(records, func(a, b wire.AuditRecord) int { return cmp.Compare(b.ID, a.ID) })
	return records, nil
}
