// Package forecast says what will happen on a business date. It plays the real engine on a virtual clock, and
// itself does only the part of what is around the engine: triggers, agents, the lock table and other runs. It does no I/O.
package forecast

import (
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/freeze"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Site is all that a forecast starts from. It needs only an Estate and a Zone. It is not safe for concurrent use.
type Site struct {
	*Estate
	Zone *time.Location

	// Now is zero for a site that has no present, as in a plan. Each of its triggers then fires on every date that it has.
	Now      time.Time
	Triggers map[string]TriggerState
	Runs     []StoredRun
	// Outcome gives the latest execution of a subject among the runs that have been made, or the zero one.
	// It reports false if it cannot tell.
	Outcome func(need.Subject) (need.Execution, bool)
	Keys    Keys

	Freezes *freeze.Set
	Agents  map[string]Agent // one that is not here is taken to be up, with no limit
	History *History
	WhatIf  WhatIf

	// TrustsHands takes it that someone will submit in time what no trigger ever runs.
	TrustsHands bool

	firings      map[firingsKey][]firing
	mostSubjects int // that a play has had executions of, so that the next has room for them from the start
}

// A TriggerState is where a trigger has got to.
type TriggerState struct {
	Created time.Time
	Anchor  time.Time // what a repeat counts from
	NextAt  time.Time // its earlier times have been dealt with
	Paused  bool
	Failed  bool    // under after_failure = hold, its last run has failed
	Held    []int64 // the runs that are on hold for that
	User    string  // who submits
}

// A StoredRun is a run that has been made. A forecast does not change it.
type StoredRun struct {
	*engine.Run
	Category string
}

// Keys are those of the site, which a restart needs to tell whether a kept result still fits.
type Keys interface {
	Seal(plain string) string
	Open(sealed string) (string, error)
	Digest(data []byte) []byte
}

// An Agent is what all the processes of one can take.
type Agent struct {
	Down  bool
	Slots map[string]int // by pool; nil for no limit
}

// A WhatIf is a departure from the usual. A step is named by a job set above it and its path from there, or by its job.
type WhatIf struct {
	Fail      []string
	Durations map[string]time.Duration
}

// unshared returns a copy that has to itself all that a play remembers.
func (s *Site) unshared() *Site {
	copied := *s
	copied.firings, copied.Freezes = nil, s.Freezes.Clone()
	return &copied
}

func (s *Site) hasPresent() bool { return !s.Now.IsZero() }

func (s *Site) agentsOf(owner spec.Ref) []string {
	if owner.Kind == spec.Agents {
		return []string{owner.Name}
	}
	if application, found := s.defs.Lookup(spec.Applications, owner.Name).(*spec.Application); found {
		return application.Agents
	}
	return nil
}
