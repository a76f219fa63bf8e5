package forecaster

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
	"unique"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/forecast"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/server/trigger"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	recentRuns   = 30
	recentMonths = 3
	runsPerRead  = 16
	// reuseFor is how long a full history serves before it is read again. One more run would hardly move its medians.
	reuseFor = time.Minute
	// keepFor is how long a history stays in memory when no forecast uses it.
	keepFor = 10 * time.Minute
)

// histories are those of the jobs and job sets that have run, by selector.
type histories struct {
	mu     sync.Mutex
	byFlow map[string]*history
}

type history struct {
	durations wire.Durations
	timings   map[int64][]forecast.Timing // by run; an ended one never changes
	readAt    time.Time
}

func (h *history) isFresh(now time.Time) bool {
	return h != nil && len(h.timings) >= recentRuns && now.Sub(h.readAt) < reuseFor
}

// Durations gives the history of those of some jobs and job sets that have one. The caller must not change it.
func (f *Forecaster) Durations(ctx context.Context, view catalog.View, flows []spec.Ref) ([]wire.Durations, error) {
	h := &f.histories
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byFlow == nil {
		h.byFlow = map[string]*history{}
	}
	now, stale := time.Now(), map[string]spec.Ref{}
	for _, ref := range flows {
		if name := ref.String(); !h.byFlow[name].isFresh(now) {
			stale[name] = ref
		}
	}
	runs, err := f.Store.PastRuns(ctx, slices.Collect(maps.Keys(stale)), recentRuns, f.turnsOfMonths(view, stale))
	if err != nil {
		return nil, err
	}
	byFlow := map[string][]store.PastRun{}
	for _, run := range runs {
		byFlow[run.Definition] = append(byFlow[run.Definition], run)
	}
	for name, ref := range stale {
		if len(byFlow[name]) == 0 {
			delete(h.byFlow, name)
			continue
		}
		read, err := f.readHistory(ctx, ref, byFlow[name], h.byFlow[name])
		if err != nil {
			return nil, err
		}
		h.byFlow[name] = read
	}
	var all []wire.Durations
	for _, name := range selectorsOf(flows) {
		if found := h.byFlow[name]; found != nil {
			all = append(all, found.durations)
		}
	}
	maps.DeleteFunc(h.byFlow, func(_ string, kept *history) bool { return now.Sub(kept.readAt) > keepFor })
	return all, nil
}

// turnsOfMonths lists the latest month ends and starts of the flows that triggers run.
// They are too rare to be among the latest runs.
func (f *Forecaster) turnsOfMonths(view catalog.View, flows map[string]spec.Ref) (subjects []store.Subject) {
	today := schedule.DateOf(f.Store.Now().In(f.Store.Zone()))
	turns := map[*spec.Calendar][]schedule.Date{nil: forecast.TurnsOfMonths(today, nil, recentMonths)}
	for entry := range view.All(spec.Triggers) {
		t := trigger.Definition(entry)
		ref := t.Ref()
		if _, wanted := flows[ref.String()]; !wanted {
			continue
		}
		calendar := trigger.DayClockOf(view, t, f.Store.Zone()).Calendar
		if turns[calendar] == nil {
			turns[calendar] = forecast.TurnsOfMonths(today, calendar.Days(), recentMonths)
		}
		for _, date := range turns[calendar] {
			subjects = append(subjects, store.Subject{Ref: ref, BusinessDate: date.String()})
		}
	}
	return subjects
}

// readHistory sums up some runs of a flow. It reads only those that an earlier history, which may be nil, does not have.
func (f *Forecaster) readHistory(ctx context.Context, flow spec.Ref, runs []store.PastRun, earlier *history) (*history, error) {
	h := &history{timings: make(map[int64][]forecast.Timing, len(runs)), readAt: time.Now()}
	var known map[int64][]forecast.Timing
	if earlier != nil {
		known = earlier.timings
	}
	var unread []int64
	for _, run := range runs {
		timings, isKnown := known[run.ID]
		h.timings[run.ID] = timings
		if !isKnown {
			unread = append(unread, run.ID)
		}
	}
	for some := range slices.Chunk(unread, runsPerRead) {
		if err := f.readTimings(ctx, some, h.timings); err != nil {
			return nil, err
		}
	}
	h.durations = wire.Durations{Runnable: forecast.RunnableOf(flow), Steps: []wire.StepDurations{}}
	index := map[string]int{}
	for _, run := range runs {
		past := wire.PastRun{BusinessDate: run.BusinessDate, Trigger: run.Trigger, CreatedAt: run.CreatedAt, Restart: run.Restart}
		forecast.AddRun(&h.durations, index, past, h.timings[run.ID])
	}
	return h, nil
}

func (f *Forecaster) readTimings(ctx context.Context, runs []int64, into map[int64][]forecast.Timing) error {
	records := map[int64][]*engine.Record{}
	err := f.Store.Runs().Records(ctx, runs, func(row store.RunRow) error {
		if row.Unreadable == nil {
			row.Output, row.Detail = nil, nil
			records[row.Run] = append(records[row.Run], row.Record)
		}
		return nil
	})
	for id, ofRun := range records {
		steps := forecast.Timings(ofRun)
		for i := range steps { // every night repeats these
			steps[i].Path, steps[i].Job = unique.Make(steps[i].Path).Value(), unique.Make(steps[i].Job).Value()
		}
		into[id] = steps
	}
	return err
}
