package forecaster

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/forecast"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/server/trigger"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// maxRuns is how many runs a forecast reads.
const maxRuns = 50_000

// A site is one reading of what the forecasts of all dates start from.
type site struct {
	*Forecaster
	view      catalog.View
	present   forecast.Site // its Runs are the unfinished ones
	durations []wire.Durations
	timed     map[spec.Ref]bool // the flows whose durations have been looked for
}

func (f *Forecaster) readSite(ctx context.Context, view catalog.View) (*site, error) {
	s := &site{Forecaster: f, view: view, timed: map[spec.Ref]bool{}}
	s.present = forecast.Site{Estate: f.estateOf(view), Zone: f.Store.Zone(), Keys: f.Keys}

	// A trigger's state is read before its runs, so that a firing in between is not lost.
	var err error
	if s.present.Triggers, err = f.readTriggers(ctx, view); err != nil {
		return nil, err
	}
	unfinished, err := f.Store.UnfinishedRuns(ctx, maxRuns+1)
	if err != nil {
		return nil, err
	}
	if len(unfinished) > maxRuns {
		return nil, wire.Conflictf("there are more unfinished runs than the %d that a forecast reads", maxRuns)
	}
	if s.present.Runs, err = f.readRuns(ctx, unfinished); err != nil {
		return nil, err
	}
	s.present.Now = f.Store.Now()
	if s.present.Agents, err = f.readAgents(ctx); err != nil {
		return nil, err
	}
	freezes, err := f.Store.Runs().Freezes(ctx)
	if err != nil {
		return nil, err
	}
	s.present.Freezes = freezes.Set
	return s, s.addHistory(ctx, s.present.Submitted())
}

// play forecasts a date. Of its ended runs it reads all or, if only is not nil, those of some definitions.
// use gets the forecast, and may play it further.
func (s *site) play(ctx context.Context, date schedule.Date, only []string, use func(*forecast.Forecast) error) error {
	runs, err := s.runsFor(ctx, date, only)
	if err != nil {
		return err
	}
	day := s.present
	day.Runs = runs
	flows := make([]spec.Ref, len(runs))
	for i, run := range runs {
		flows[i] = run.Header.Runnable.Ref()
	}
	if err := s.addHistory(ctx, flows); err != nil {
		return err
	}
	day.History = s.present.History
	stored := newOutcomes(s.Store, day.Estate, date, runs)
	day.Outcome = func(subject need.Subject) (need.Execution, bool) { return stored.latest(ctx, subject) }
	played, err := day.Play(date)
	if err == nil && stored.err == nil {
		err = use(played)
	}
	return cmp.Or(stored.err, err)
}

// runsFor returns the unfinished runs and those of a date, oldest first.
func (s *site) runsFor(ctx context.Context, date schedule.Date, only []string) ([]forecast.StoredRun, error) {
	listed, err := s.Store.RunsOfDate(ctx, date.String(), only, maxRuns+1)
	if err != nil {
		return nil, err
	}
	isRead := make(map[int64]bool, len(s.present.Runs))
	for _, run := range s.present.Runs {
		isRead[run.ID()] = true
	}
	listed = slices.DeleteFunc(listed, func(run store.RunOfDay) bool { return isRead[run.ID] })
	if len(listed)+len(isRead) > maxRuns {
		return nil, wire.Conflictf("with the unfinished runs, %s has more than the %d that a forecast reads", date, maxRuns)
	}
	runs, err := s.readRuns(ctx, listed)
	runs = append(runs, s.present.Runs...)
	slices.SortFunc(runs, func(a, b forecast.StoredRun) int {
		return cmp.Or(cmp.Compare(a.Root().Created, b.Root().Created), cmp.Compare(a.ID(), b.ID()))
	})
	return runs, err
}

// addHistory has the history cover some more flows.
func (s *site) addHistory(ctx context.Context, flows []spec.Ref) error {
	flows = slices.DeleteFunc(flows, func(ref spec.Ref) bool { return s.timed[ref] })
	if len(flows) == 0 {
		return nil
	}
	for _, ref := range flows {
		s.timed[ref] = true
	}
	more, err := s.Durations(ctx, s.view, flows)
	if len(more) > 0 {
		s.durations = append(s.durations, more...)
		s.present.History = forecast.NewHistory(s.durations)
	}
	return err
}

func (f *Forecaster) readTriggers(ctx context.Context, view catalog.View) (map[string]forecast.TriggerState, error) {
	var names []string
	for entry := range view.All(spec.Triggers) {
		names = append(names, entry.Name)
	}
	stored, err := f.Store.TriggerStates(ctx, names...)
	if err != nil {
		return nil, err
	}
	holding := slices.DeleteFunc(slices.Clone(stored), func(state store.TriggerState) bool { return !state.Holds })
	var backlogs map[string]*store.Backlog
	if len(holding) > 0 {
		if backlogs, err = f.Store.Backlogs(ctx, holding); err != nil {
			return nil, err
		}
	}
	states := make(map[string]forecast.TriggerState, len(stored))
	for _, row := range stored {
		entry := view.Entry(spec.Triggers, row.Name)
		if entry == nil {
			continue
		}
		state := forecast.TriggerState{
			Created: entry.CreatedAt, Anchor: row.Anchor, NextAt: row.NextAt,
			Paused: row.PausedBy != "", User: trigger.RunAs(entry).User,
		}
		if row.RetimedAt.After(state.Created) { // its earlier times were not these
			state.Created = row.RetimedAt
		}
		if backlog := backlogs[row.Name]; backlog != nil {
			state.Failed = backlog.FailedRun != 0
			for _, waiting := range backlog.Waiting {
				if waiting.Outcome == wire.FiringHeld {
					state.Held = append(state.Held, waiting.RunID)
				}
			}
		}
		states[row.Name] = state
	}
	return states, nil
}

func (f *Forecaster) readRuns(ctx context.Context, listed []store.RunOfDay) (runs []forecast.StoredRun, err error) {
	if len(listed) == 0 {
		return nil, nil
	}
	ids := make([]int64, len(listed))
	for i, run := range listed {
		ids[i] = run.ID
	}
	read, err := f.Scheduler.ReadToPlay(ctx, ids)
	for _, run := range listed {
		if read[run.ID] != nil {
			runs = append(runs, forecast.StoredRun{Run: read[run.ID], Category: run.Category})
		}
	}
	return runs, err
}

// readAgents takes an agent to be down only once all its processes are lost, so that a restart raises no alarm.
// Its slots are those of the processes that are up. With none of those, or one that has not said, there is no limit.
func (f *Forecaster) readAgents(ctx context.Context) (map[string]forecast.Agent, error) {
	processes, err := f.Store.AgentSlots(ctx)
	agents, unlimited := map[string]forecast.Agent{}, map[string]bool{}
	for _, process := range processes {
		agent, seen := agents[process.Agent]
		agent.Down = process.Lost && (agent.Down || !seen)
		if f.Scheduler.IsUp(process) {
			unlimited[process.Agent] = unlimited[process.Agent] || process.Slots == nil
			slots := map[string]int{}
			maps.Copy(slots, agent.Slots)
			for pool, count := range process.Slots {
				slots[pool] += count
			}
			agent.Slots = slots
		}
		if unlimited[process.Agent] {
			agent.Slots = nil
		}
		agents[process.Agent] = agent
	}
	return agents, err
}
