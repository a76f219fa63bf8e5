package forecast

import (
	"container/heap"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/lock"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	// maxRequests is how many requests one simulation may make.
	maxRequests = 1_000_000
	// horizonDays is how long after its business date work is followed.
	horizonDays = 60
	// usual is the night on which every task takes its usual time.
	usual = -1
)

// A simulation is one play of a business date, and of those around it.
type simulation struct {
	*Site
	world *world

	first, date schedule.Date // it has the firings from first on, and is about date
	opened      schedule.Date // the last date whose firings are among the events
	neededUpTo  schedule.Date // the last date that a need of its own dates names
	busyUntil   engine.Instant
	nextAfter   firing // as nextFiringAfter last found it
	unfinished  int    // runs and firings, up to date
	night       int    // the past night whose luck it has, or usual
	varies      bool
	requests    int

	events  events
	planned int
	runs    []*run
	byID    map[int64]*run
	changed []*run
	// cause is the step whose end is being dealt with, or none for a time that has come.
	cause step

	lines   map[string]*line
	unmade  map[string]*reason.Reason // why a trigger made no run for date
	locks   *lock.Table
	agents  agents
	needs   needs
	matched map[string]bool // the names of WhatIf
}

// A run is one in a simulation.
type run struct {
	*engine.Run
	stored   *engine.Run // as it really is; nil if it is yet to be made
	category string
	date     schedule.Date
	days     *schedule.Calendar
	zone     *time.Location
	kind     dayKind
	history  *pastFlow // nil if it has none

	guessed, truncated bool
	replaces           bool // its firing has cancelled the trigger's earlier runs
	// opaque says that it may have executions which could not be played.
	opaque bool

	changed, ended bool
	wakeAt         engine.Instant
	notes          []note // by Seq
	paths          pathIndex
	needers        []*engine.Node // its requests that have come to wait for needs
	watchers       []step         // wait for a job that it may still run
}

// A note is what a simulation knows of a request, beside what the engine does.
type note struct {
	indexed, begun, ended, guessed bool

	attempt  int            // the one whose end is among the events, plus one
	started  engine.Instant // of one that is undecided, which the engine does not start
	anchor   engine.Instant // when its first task started, if it shares a duration out
	usual    time.Duration  // of a task with a history or an expected_duration
	agent    string         // whose slot it has
	pool     string
	queued   string       // the queue that it is in
	awaiting engine.Phase // in which it joined the waiters for needs

	startedBy, endedBy step
}

// A step is a request of a run. The zero one is none.
type step struct {
	*run
	node *engine.Node
}

func (r *run) note(n *engine.Node) *note {
	if missing := r.Len() - len(r.notes); missing > 0 {
		r.notes = append(r.notes, make([]note, missing)...)
	}
	return &r.notes[n.Seq]
}

// An event is a firing, the end of a task's attempt, or with no node a run's alarm.
type event struct {
	at    engine.Instant
	order int
	step
	attempt int
	verdict spec.State
	firing  *firing
}

type events []*event

func (e events) Len() int      { return len(e) }
func (e events) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e *events) Push(x any)   { *e = append(*e, x.(*event)) }

func (e events) Less(i, j int) bool {
	return e[i].at < e[j].at || e[i].at == e[j].at && e[i].order < e[j].order
}

func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}

// simulate plays a date, with the firings of the dates from first on.
func (s *Site) simulate(first, date schedule.Date, night int) (*simulation, error) {
	played := s.newSimulation(first, date, night)
	played.start()
	horizon := max(engine.At((date + horizonDays).Midnight()), engine.At(s.Now.AddDate(0, 0, horizonDays)))
	err := played.playUntil(horizon)
	s.mostSubjects = max(s.mostSubjects, len(played.needs.executions))
	return played, err
}

func (s *Site) newSimulation(first, date schedule.Date, night int) *simulation {
	return &simulation{
		Site: s, world: newWorld(s), first: first, date: date, opened: first - 1, night: night,
		byID: map[int64]*run{}, lines: map[string]*line{}, unmade: map[string]*reason.Reason{}, matched: map[string]bool{},
	}
}

func (s *simulation) start() {
	s.world.now = engine.At(s.Now)
	s.takeStoredRuns()
	for s.opened < s.date {
		s.openNextDate()
	}
	s.settle()
}

func (s *simulation) playUntil(horizon engine.Instant) error {
	for s.dispatch(); s.unfinished > 0 && s.findEvent() && s.events[0].at <= horizon; s.dispatch() {
		s.world.now = max(s.world.now, s.events[0].at)
		for len(s.events) > 0 && s.events[0].at <= s.world.now {
			s.happen(heap.Pop(&s.events).(*event))
			s.settle()
			if s.requests > maxRequests {
				return wire.Conflictf("the forecast of %s would pass the limit of %d requests", s.date, maxRequests)
			}
		}
	}
	return nil
}

// findEvent reports whether anything is still to happen. It opens later dates as long as they matter: their
// runs may meet a need, or take a lock or a slot while the date's own are at work.
func (s *simulation) findEvent() bool {
	for s.opened < s.date+horizonDays {
		next, awaited := s.nextFiringAfter(s.opened), s.opened < s.neededUpTo
		comesFirst := len(s.events) == 0 || next <= s.events[0].at
		if !comesFirst || !awaited && next > s.busyUntil {
			break
		}
		s.openNextDate()
	}
	return len(s.events) > 0
}

func (s *simulation) schedule(e *event, date schedule.Date) {
	s.planned++
	e.order = s.planned
	if date <= max(s.date, s.neededUpTo) {
		s.busyUntil = max(s.busyUntil, e.at)
	}
	heap.Push(&s.events, e)
}

func (s *simulation) happen(e *event) {
	s.cause = step{}
	switch {
	case e.firing != nil:
		s.fire(e.firing)
		if e.firing.date <= s.date {
			s.unfinished--
		}
	case e.node != nil:
		s.endTask(e)
	case e.at == e.wakeAt:
		e.wakeAt = 0
		e.Tick()
		s.touch(e.run)
	}
}

// takeStoredRuns copies the runs that have been made, with their locks, their slots and their places in line.
func (s *simulation) takeStoredRuns() {
	var claims []lock.Claim
	for _, stored := range s.Runs {
		date, _ := schedule.ParseDate(stored.Header.BusinessDate)
		if date < s.first && !s.startsFromPresent() {
			continue
		}
		played := stored.Run
		if !stored.Root().State.Ended() {
			played = stored.CopyInto(s.world)
		}
		r := s.add(played)
		r.stored, r.category, r.ended = stored.Run, stored.Category, stored.Root().State.Ended()
		for _, n := range r.Nodes() {
			if claim := n.Claim(); claim != nil {
				claims = append(claims, *claim)
			}
			note := r.note(n)
			note.begun, note.ended = n.Started != 0, n.State.Ended()
			s.index(r, n)
		}
	}
	s.locks = lock.NewTable(claims)
	s.locks.SetCapacities(s.pools)
	for _, r := range s.runs {
		s.joinLine(r)
	}
	for _, r := range s.runs {
		if r.ended {
			continue
		}
		for _, n := range r.Nodes() {
			s.attend(r, n)
		}
		r.Tick()
		s.touch(r)
	}
	s.resumeTriggers()
}

func (s *simulation) add(played *engine.Run) *run {
	r := &run{Run: played, category: s.category(played.Header.Runnable.Ref())}
	r.date, _ = schedule.ParseDate(played.Header.BusinessDate)
	r.days, r.zone = played.Calendar()
	r.kind, r.history = kindOf(r.date, r.days), s.History.ofFlow(played.Header.Runnable.Ref())
	r.opaque = s.partlyUnseen[played.Header.Runnable.Ref()]
	s.runs, s.byID[r.ID()] = append(s.runs, r), r
	if r.date <= s.date && (!r.Root().State.Ended() || len(r.Changes.Nodes) > 0) {
		s.unfinished++
	}
	return r
}

// touch lists a run whose changes have yet to be looked at.
func (s *simulation) touch(r *run) {
	if !r.changed {
		r.changed, s.changed = true, append(s.changed, r)
	}
}

// settle passes changes between the runs, the lock table and those who wait for needs, until none has more to say.
func (s *simulation) settle() {
	for len(s.changed) > 0 || len(s.needs.toCheck) > 0 {
		for i := 0; i < len(s.changed); i++ { //nolint:intrange // the list grows meanwhile
			s.changed[i].changed = false
			s.takeChanges(s.changed[i])
		}
		s.changed = s.changed[:0]
		for _, verdict := range s.locks.Decide() {
			if r := s.byID[verdict.Run]; r != nil {
				r.Decided(verdict)
				s.touch(r)
			}
		}
		if len(s.changed) == 0 {
			s.meetNeeds()
		}
	}
}

func (s *simulation) takeChanges(r *run) {
	changes := r.Changes
	r.Stored()
	for _, n := range changes.Locks {
		if claim := n.Claim(); claim != nil {
			s.locks.Put(*claim)
		} else {
			s.locks.Remove(n.ID)
		}
	}
	for _, n := range changes.Nodes {
		s.index(r, n)
		s.attend(r, n)
	}
	for _, ask := range changes.Asks {
		r.AssumeAnswer(ask)
	}
	for _, n := range changes.Once {
		r.DecideOnce(n, s.executionsOf(need.Subject{Ref: n.Definition(), BusinessDate: r.Header.BusinessDate}))
	}
	s.needs.toCheck, r.watchers = append(s.needs.toCheck, r.watchers...), nil

	if len(r.Changes.Nodes) > 0 {
		s.touch(r)
	} else if r.Root().State.Ended() && !r.ended {
		s.endRun(r)
	} else if at := r.WakeAt(); at != 0 && at != r.wakeAt {
		r.wakeAt = at
		s.schedule(&event{at: at, step: step{run: r}}, r.date)
	}
}

// attend does for a request what the scheduler, an agent or a person would.
func (s *simulation) attend(r *run, n *engine.Node) {
	note := r.note(n)
	if !note.begun && (n.Started != 0 || n.Undecided()) {
		note.begun, note.startedBy = true, s.cause
	}
	if n.Phase != engine.PhaseClaimed {
		s.freeSlot(step{r, n})
	}
	switch {
	case n.Phase == engine.PhaseEnded:
		if !note.ended {
			note.ended, note.endedBy = true, s.cause
			s.wakeWaiters(r, n)
		}
	case len(n.Unmet()) > 0:
		s.awaitNeeds(step{r, n})
	case n.Phase == engine.PhaseQueued:
		s.enqueue(step{r, n})
	case n.Phase == engine.PhaseClaimed, n.Undecided(), n.ApprovalRole() != "":
		s.startTask(step{r, n})
	}
}

func (s *simulation) endRun(r *run) {
	r.ended = true
	if r.date <= s.date {
		s.unfinished--
	}
	if r.opaque {
		s.wakeAllWaiters()
	}
	s.leaveLine(r)
	s.fireFollowers(r)
}
