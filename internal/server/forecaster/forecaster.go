// Package forecaster reads the site as it is for the forecast, and tells of deadlines that are at risk or missed.
package forecaster

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tejun-scheduler/tejun/internal/rules/forecast"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/server/trigger"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// Config is what a Forecaster is built on.
type Config struct {
	Store      *store.Store
	Catalog    *catalog.Catalog
	Scheduler  *scheduler.Scheduler
	Dispatcher *trigger.Dispatcher
	Keys       forecast.Keys
	Logger     *slog.Logger
}

// A Forecaster makes one server's forecasts.
type Forecaster struct {
	Config
	// turns lets few callers forecast at a time, so that they cannot take the processors from the scheduler.
	turns chan struct{}

	mu       sync.Mutex
	estate   *forecast.Estate
	revision int64

	histories histories
	latest    latestPlay

	noDeadlinesAt atomic.Int64 // a revision that has none
}

// New makes a Forecaster.
func New(config Config) *Forecaster {
	return &Forecaster{Config: config, turns: make(chan struct{}, 2)}
}

// PlayEach forecasts each business date of a range from all that has happened so far, and gives it to use.
func (f *Forecaster) PlayEach(ctx context.Context, from, to schedule.Date, use func(*forecast.Forecast) error) error {
	select {
	case f.turns <- struct{}{}:
		defer func() { <-f.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	view, err := f.Catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	site, err := f.readSite(ctx, view)
	for date := from; date <= to && err == nil; date++ {
		err = site.play(ctx, date, nil, use)
	}
	return err
}

// selectorsOf names definitions as the store does, each once and in order.
func selectorsOf(refs []spec.Ref) []string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.String()
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var estateKinds = []spec.Kind{spec.Jobs, spec.JobSets, spec.Stepsets, spec.Triggers, spec.LockPools}

// estateOf prepares the definitions once for each revision.
func (f *Forecaster) estateOf(view catalog.View) *forecast.Estate {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.estate == nil || f.revision != view.Revision() {
		live := map[spec.Ref]spec.Definition{}
		for _, kind := range estateKinds {
			for entry := range view.All(kind) {
				live[entry.Ref()] = entry.Definition()
			}
		}
		f.estate, f.revision = forecast.NewEstate(view, live, nil), view.Revision()
	}
	return f.estate
}

// Today is the business date in progress: the one that has started for most of the triggers whose calendars have
// day_starts_at. With none it is the date in the site's zone.
func (f *Forecaster) Today(view catalog.View) schedule.Date {
	now, zone := f.Store.Now(), f.Store.Zone()
	today, votes := schedule.DateOf(now.In(zone)), map[schedule.Date]int{}
	for entry := range view.All(spec.Triggers) {
		t := trigger.Definition(entry)
		clock := trigger.DayClockOf(view, t, zone)
		if !t.IsEnabled() || !clock.HasDayStart() {
			continue
		}
		date := clock.DayAt(now)
		votes[date]++
		if votes[date] > votes[today] {
			today = date
		}
	}
	return today
}
