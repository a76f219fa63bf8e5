package scheduler

import (
	"strconv"
	"sync"

	"github.com/tejun-scheduler/tejun/internal/common/wake"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	maxRecentRuns  = 4096
	maxRecentItems = 100
)

// endings wake those who wait for requests to end.
type endings struct {
	mu      sync.Mutex
	waiters map[int64]map[wake.Signal]bool // by request
	recent  map[int64]RecentRun
}

// A RecentRun is one that this server has lately started, or seen succeed.
type RecentRun struct {
	Header    *engine.Header
	Succeeded *wire.Request // its root; nil if the run is not known to have ended
}

// Recent spares the database the reads with which most submitters wait for their runs.
// A run that another server has ended may still be given as unfinished.
func (s *Scheduler) Recent(id int64) (RecentRun, bool) {
	s.endings.mu.Lock()
	defer s.endings.mu.Unlock()
	run, found := s.endings.recent[id]
	return run, found
}

// Watch signals when a request may have ended. Of another server's doings it hears only the ends
// of whole runs, and may miss those, so the caller polls as well.
func (s *Scheduler) Watch(id int64) (ended <-chan struct{}, stop func()) {
	e, own := &s.endings, wake.New()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.waiters == nil {
		e.waiters = map[int64]map[wake.Signal]bool{}
	}
	if e.waiters[id] == nil {
		e.waiters[id] = map[wake.Signal]bool{}
	}
	e.waiters[id][own] = true
	return own, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.waiters[id], own)
		if len(e.waiters[id]) == 0 {
			delete(e.waiters, id)
		}
	}
}

func (e *endings) tell(run *engine.Run) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.remember(run)
	for i := 0; i < len(run.Changes.Nodes) && len(e.waiters) > 0; i++ {
		if n := run.Changes.Nodes[i]; n.State.Ended() {
			e.wake(n.ID)
		}
	}
}

func (e *endings) remember(run *engine.Run) {
	if len(e.recent) >= maxRecentRuns || e.recent == nil {
		e.recent = map[int64]RecentRun{}
	}
	root := run.Root()
	delete(e.recent, run.Header.RestartOf()) // that one now has a restarted_by
	if root.State.Ended() {
		delete(e.recent, root.ID)
	} else if run.IsNew(root) {
		e.recent[root.ID] = RecentRun{Header: run.Header}
	}
	if root.State != spec.Succeeded {
		return
	}
	request := run.Request(root)
	if len(request.InputList)+len(request.OutputList)+len(request.Targets) <= maxRecentItems && len(request.ListValues) == 0 {
		e.recent[root.ID] = RecentRun{run.Header, &request}
	}
}

func (e *endings) wake(id int64) {
	for waiter := range e.waiters[id] {
		waiter.Send()
	}
}

func (e *endings) forget() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.recent = nil
}

func (s *Scheduler) heardOfEnd(payload string) {
	id, _ := strconv.ParseInt(payload, 10, 64)
	s.endings.mu.Lock()
	defer s.endings.mu.Unlock()
	delete(s.endings.recent, id)
	s.endings.wake(id)
}
