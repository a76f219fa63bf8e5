package scheduler

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// see notes a call from a process. That is stored with the next poll, but at once if the database
// may not know the process as live: a claim whose holder is not on record could never be found lost.
func (s *Scheduler) see(ctx context.Context, e *exchange) error {
	a := &s.agents
	a.mu.Lock()
	p := a.process(e.agent, e.process)
	returned := !p.SeenAt.After(p.LeftAt)
	changed := p.Draining != e.Draining || (p.Unable == "") != (e.Unable == "")
	p.root, p.instance, p.SeenAt, p.unsaved = e.Root, e.Instance, s.store.Now(), true
	p.Features, p.Draining, p.Unable = e.Features, e.Draining, wire.Storable(e.Unable)
	if e.Check {
		p.Host, p.Pools = wire.Storable(e.Host), poolsOf(e.Free)
		p.Slots = maps.Clone(e.Slots)
		maps.DeleteFunc(p.Slots, func(pool string, _ int) bool { return !spec.IsName(pool) })
	}
	if e.Gone {
		p.LeftAt = p.SeenAt
	}
	seen, urgent := p.AgentProcess, returned || changed || e.Gone || time.Since(p.recorded) > s.config.AgentLostAfter/2
	a.mu.Unlock()
	if !urgent {
		return nil
	}
	if err := s.store.SeeProcesses(ctx, []store.AgentProcess{seen}); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	p.recorded = time.Now()
	if s.TakesTasks(seen) && !a.up[e.agent] {
		a.up[e.agent] = true
		s.awaited.Send()
	}
	return nil
}

func poolsOf(free map[string]int) (pools []string) {
	for _, pool := range slices.Sorted(maps.Keys(free)) {
		if pool != wire.NoSlot {
			pools = append(pools, wire.Storable(pool))
		}
	}
	return pools
}

// IsUp reports whether a process has checked in lately, and not hung up since.
func (s *Scheduler) IsUp(p store.AgentProcess) bool {
	return !p.Lost && p.SeenAt.After(p.LeftAt) && s.store.Now().Sub(p.SeenAt) < 3*s.config.heartbeat()+2*s.config.pollInterval()
}

// TakesTasks reports whether a process is up, and neither draining nor unable.
func (s *Scheduler) TakesTasks(p store.AgentProcess) bool {
	return s.IsUp(p) && !p.Draining && p.Unable == ""
}

// noteCondition stores what a call says of its process beyond that it lives. It follows the call's commit.
func (s *Scheduler) noteCondition(ctx context.Context, e *exchange) error {
	switch {
	case e.Gone && e.Instance != "":
		return s.store.ReleaseProcess(ctx, e.process, e.Instance)
	case e.Check && e.Unable != "":
		defer s.events.Send()
		return s.store.TellOfInability(ctx, e.process)
	}
	return nil
}

// A silence is how long this server has watched a process not check in.
type silence struct {
	since  time.Time // its last call, by the database's clock
	length time.Duration
}

// watchAgents stores what this server has heard, learns what the others have, and gives up on
// processes that stay silent. Only time between two polls that both succeeded counts as silence,
// and at most two intervals of it, so neither an outage nor a frozen server loses an agent.
func (s *Scheduler) watchAgents(ctx context.Context) error {
	a := &s.agents
	last := a.watched
	a.watched = time.Time{}
	if err := s.saveProcesses(ctx); err != nil {
		return err
	}
	asked := time.Now()
	pulses, err := s.store.Pulses(ctx)
	if err != nil {
		return err
	}
	var elapsed time.Duration
	a.watched = time.Now()
	if !last.IsZero() {
		elapsed = min(a.watched.Sub(last), 2*s.config.pollInterval())
	}
	s.setUp(pulses, asked)
	silences := make(map[string]silence, len(pulses))
	defer func() { a.silences = silences }()
	for _, p := range pulses {
		quiet := silence{since: p.SeenAt}
		if before := a.silences[p.Key]; before.since.Equal(p.SeenAt) {
			quiet.length = before.length + elapsed
		}
		silences[p.Key] = quiet
		if quiet.length >= s.config.AgentLostAfter && err == nil {
			err = s.lose(ctx, p)
		}
	}
	return err
}

func (s *Scheduler) saveProcesses(ctx context.Context) error {
	a := &s.agents
	a.mu.Lock()
	var unsaved []store.AgentProcess
	for key, p := range a.processes {
		if p.unsaved {
			unsaved, p.unsaved = append(unsaved, p.AgentProcess), false
		} else if p.stream == nil && time.Since(p.recorded) > s.config.AgentLostAfter {
			delete(a.processes, key)
		}
	}
	a.mu.Unlock()
	if len(unsaved) == 0 {
		return nil
	}
	err := s.store.SeeProcesses(ctx, unsaved)
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, saved := range unsaved {
		if p := a.processes[saved.Key]; err != nil {
			p.unsaved = true
		} else {
			p.recorded = time.Now()
		}
	}
	return err
}

func (s *Scheduler) setUp(pulses []store.AgentProcess, asked time.Time) {
	a := &s.agents
	up, connected := map[string]bool{}, map[string][]store.AgentProcess{}
	for _, p := range pulses {
		if s.IsUp(p) {
			connected[p.Agent] = append(connected[p.Agent], p)
		}
		up[p.Agent] = up[p.Agent] || s.TakesTasks(p)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, p := range a.processes {
		if p.recorded.After(asked) && s.TakesTasks(p.AgentProcess) {
			up[p.Agent] = true // it came while the others were being read
		}
	}
	a.up, a.connected = up, connected
}

// lose ends the attempts of a process that has fallen silent.
func (s *Scheduler) lose(ctx context.Context, p store.AgentProcess) error {
	held, err := s.store.HeldInSilence(ctx, p)
	if err != nil {
		return err
	}
	silent := fmt.Sprintf("the agent %s has been silent for %s", p.Agent, s.config.AgentLostAfter)
	if err := s.abandon(ctx, p.Key, held, reason.AgentLost.With(p.Agent, s.config.AgentLostAfter)); err != nil {
		return err
	}
	s.config.Logger.Warn("an agent process is lost", "process", p.Key, "attempts", len(held))
	defer s.events.Send()
	return s.store.LoseProcess(ctx, p, silent)
}

// abandon ends attempts that their process will never report. A wait for a file is handed out again.
func (s *Scheduler) abandon(ctx context.Context, process string, claims []store.HeldAttempt, why *reason.Reason) error {
	e := &exchange{Exchange: &wire.Exchange{}, process: process}
	cmd := &command{weight: len(claims), apply: e.report}
	for _, claim := range claims {
		cmd.runs = append(cmd.runs, claim.Run)
		e.Results = append(e.Results, wire.Result{
			AttemptID: claim.AttemptID, State: spec.Aborted, Released: true, InDoubt: true, Why: why,
		})
	}
	return s.do(ctx, cmd)
}
