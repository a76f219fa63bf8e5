package service

import (
	"context"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/trigger"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// WatchLogin tells an agent how to reach the host or the bucket of a file trigger that it is to watch for.
func (s *Triggers) WatchLogin(ctx context.Context, agent access.Caller, watch wire.WatchName) (*wire.Remote, error) {
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	entry := view.Entry(spec.Triggers, watch.Trigger)
	if !watches(view, agent.Agent, entry, s.store.Now()) || watch.Remote == "" || watch.Remote != watchedRemote(view, entry) {
		return nil, wire.Conflictf("the agent %s is not to watch %.200s for a trigger %.128s just now",
			agent.Agent, watch.Remote, watch.Trigger)
	}
	return s.scheduler.Login(ctx, view.Revision(), watchedTarget(view, entry), trigger.RunAs(entry).User)
}

// watchedTarget is for a trigger that watches has accepted.
func watchedTarget(view catalog.View, entry *catalog.Entry) *spec.Target {
	return view.Lookup(spec.Targets, trigger.Definition(entry).File.Target).(*spec.Target)
}

// watchedRemote names the host or the bucket on which a trigger looks for files, or is "" for its agent's own host.
func watchedRemote(view catalog.View, entry *catalog.Entry) string {
	return watchedTarget(view, entry).Place()
}
