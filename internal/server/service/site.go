package service

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/server/telemetry"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Site tells of the site as a whole: its health and its audit log.
type Site struct {
	*core
	scheduler *scheduler.Scheduler
	gauges    gaugesCache

	shares, urgentShares shares
}

// Ready returns an error unless the server has the current definitions, and its commits and timers work.
func (s *Site) Ready(ctx context.Context) error {
	_, err := s.catalog.Fresh(ctx)
	if err == nil {
		err = s.store.Writable(ctx)
	}
	if problem := s.scheduler.Health(); err == nil && problem != nil {
		return wire.Problemf(http.StatusServiceUnavailable, "not ready: %v", problem)
	}
	if errors.Is(err, store.ErrReadOnly) || errors.Is(err, context.DeadlineExceeded) {
		return wire.Problemf(http.StatusServiceUnavailable, "not ready: %v", err)
	}
	return err
}

// gaugesMaxAge is how long a reading is reused, so that callers with no token cannot load the database.
const gaugesMaxAge = time.Second

type gaugesCache struct {
	mu     sync.Mutex
	readAt time.Time
	telemetry.Gauges
}

// Gauges measures the whole cluster. Applications and agents that the caller may not read
// are counted, but not named.
func (s *Site) Gauges(ctx context.Context, caller access.Caller) (telemetry.Gauges, error) {
	c := &s.gauges
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) > gaugesMaxAge {
		gauges, err := s.readGauges(ctx)
		if err != nil {
			return gauges, err
		}
		c.Gauges, c.readAt = gauges, time.Now()
	}
	gauges := c.Gauges
	gauges.Named = func(ref spec.Ref) bool { return s.allowsOn(caller, access.Read, ref) }
	return gauges, nil
}

func (s *Site) readGauges(ctx context.Context) (telemetry.Gauges, error) {
	queues, queuesErr := s.store.QueueLengths(ctx)
	pulses, pulsesErr := s.store.Pulses(ctx)
	overdue, overdueErr := s.store.OverdueFiring(ctx)
	setAside, setAsideErr := s.store.CountSetAside(ctx)
	gauges := telemetry.Gauges{
		Queues: taskQueues(queues, s.store.Now()), AgentsUp: map[string]bool{}, OverdueFiring: overdue, SetAside: setAside,
	}
	for agent := range s.catalog.Current().All(spec.Agents) {
		gauges.AgentsUp[agent.Name] = false
	}
	for _, p := range pulses {
		if _, defined := gauges.AgentsUp[p.Agent]; defined && s.scheduler.TakesTasks(p) {
			gauges.AgentsUp[p.Agent] = true
		}
	}
	return gauges, errors.Join(queuesErr, pulsesErr, overdueErr, setAsideErr)
}

// taskQueues has one entry for each pool of an agent or application, whatever features its tasks need.
func taskQueues(queues []store.QueueLength, now time.Time) (measured []telemetry.Queue) {
	index := map[string]int{}
	for _, q := range queues {
		name, _ := engine.ParseAwaitedUpgrade(q.Queue)
		name, _ = engine.QueueFeatures(name)
		owner, pool, isTask := engine.ParseTaskQueue(name)
		if !isTask {
			continue
		}
		if _, found := index[name]; !found {
			index[name], measured = len(measured), append(measured, telemetry.Queue{Owner: owner, Pool: pool})
		}
		entry := &measured[index[name]]
		entry.Depth, entry.Age = entry.Depth+q.Length, max(entry.Age, now.Sub(q.Oldest.QueuedAt().Time()))
	}
	return measured
}
