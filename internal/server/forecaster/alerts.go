package forecaster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/backoff"
	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/forecast"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/notify"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	// A server rests restFactor times as long as a look at the deadlines took, so looks take a small share of its time.
	restFactor  = 30
	leastRest   = time.Second
	longestRest = 2 * time.Minute
	// watchedDays is how far back dates with no unfinished run are looked at: a deadline may be on the next open day.
	watchedDays = 10
)

// A watch is what one server remembers between its looks.
type watch struct {
	told   map[store.DeadlineAlert]bool
	over   map[schedule.Date]bool
	tidied time.Time
}

// Watch raises at_risk and deadline_missed until the context ends. With no deadline defined, it reads nothing.
func (f *Forecaster) Watch(ctx context.Context) {
	w := &watch{}
	for failing := false; ; {
		started := time.Now()
		next, err := f.look(ctx, w)
		if err != nil && !failing && ctx.Err() == nil {
			f.Logger.Warn("cannot look at the deadlines", "error", err)
		}
		failing = err != nil
		took := time.Since(started)
		rest := min(max(restFactor*took, leastRest), longestRest)
		if next != 0 {
			left := next.Time().Sub(f.Store.Now()) // looks come closer together as a deadline nears, and one follows it at once
			rest = min(rest, max(left/4, 5*took, leastRest), max(left, 2*took))
		}
		if !backoff.Sleep(ctx, rest) {
			return
		}
	}
}

// look tells of what is new, and returns the next deadline, or 0.
func (f *Forecaster) look(ctx context.Context, w *watch) (next engine.Instant, err error) {
	defer func() {
		if cause := recover(); cause != nil { // one odd run must not take the server down
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	view := f.Catalog.Current()
	var current *forecast.Forecast
	defer func() { f.latest.set(current, view) }()
	dated := f.withDeadlines(view)
	if len(dated) == 0 {
		return 0, nil
	}
	if time.Since(w.tidied) > 24*time.Hour {
		*w = watch{told: map[store.DeadlineAlert]bool{}, over: map[schedule.Date]bool{}, tidied: time.Now()}
		if err := f.Store.ForgetAlerts(ctx); err != nil {
			return 0, err
		}
	}
	today := schedule.DateOf(f.Store.Now().In(f.Store.Zone()))
	dates, err := f.watchedDates(ctx, w, today, dated)
	if err != nil {
		return 0, err
	}
	site, err := f.readSite(ctx, view)
	if err != nil {
		return 0, err
	}
	inProgress := f.Today(view)
	for _, date := range dates {
		err := site.play(ctx, date, dated, func(played *forecast.Forecast) error {
			alerts, due := played.Alerts(func(alert forecast.Alert) bool { return w.told[keyOf(alert)] })
			if due != 0 && (next == 0 || due < next) {
				next = due
			}
			if err := f.tell(ctx, w, view, played, alerts); err != nil {
				return err
			}
			w.over[date] = date < today-1 && played.IsOver()
			if date == inProgress {
				current = played
			}
			return nil
		})
		if err != nil {
			return next, err
		}
	}
	return next, nil
}

// withDeadlines lists the definitions that have a deadline in them. It prepares no estate for a site that has none.
func (f *Forecaster) withDeadlines(view catalog.View) []string {
	if f.noDeadlinesAt.Load() == view.Revision() {
		return nil
	}
	for _, kind := range []spec.Kind{spec.Jobs, spec.JobSets} {
		for entry := range view.All(kind) {
			if forecast.DeclaresDeadline(entry.Definition()) {
				return selectorsOf(f.estateOf(view).WithDeadlines())
			}
		}
	}
	f.noDeadlinesAt.Store(view.Revision())
	return nil
}

// watchedDates are those around today, and the near ones of unfinished runs.
func (f *Forecaster) watchedDates(ctx context.Context, w *watch, today schedule.Date, dated []string) ([]schedule.Date, error) {
	unfinished, err := f.Store.UnfinishedDates(ctx, dated)
	watched := map[schedule.Date]bool{}
	for date := today - watchedDays; date <= today+1; date++ {
		watched[date] = !w.over[date]
	}
	const reach = 150 // the days that +99 can span
	for _, text := range unfinished {
		date, _ := schedule.ParseDate(text)
		watched[date] = date >= today-watchedDays || date >= today-reach && !w.over[date]
	}
	maps.DeleteFunc(watched, func(_ schedule.Date, isWatched bool) bool { return !isWatched })
	return slices.Sorted(maps.Keys(watched)), err
}

func keyOf(alert forecast.Alert) store.DeadlineAlert {
	h := alert.Header
	return store.DeadlineAlert{
		BusinessDate: h.BusinessDate, Definition: h.Runnable.Ref().String(), Path: alert.Path(), Event: alert.Event,
	}
}

func (f *Forecaster) tell(ctx context.Context, w *watch, view catalog.View, played *forecast.Forecast, alerts []forecast.Alert) error {
	if len(alerts) == 0 {
		return nil
	}
	fresh := map[store.DeadlineAlert]forecast.Alert{}
	for _, alert := range alerts {
		fresh[keyOf(alert)] = alert
	}
	err := f.Store.InTx(ctx, func(tx *store.Tx) error {
		claimed, err := tx.ClaimAlerts(ctx, slices.Collect(maps.Keys(fresh)))
		if err != nil {
			return err
		}
		events := make([]notify.Event, len(claimed))
		for i, key := range claimed {
			events[i] = eventOf(view, played, fresh[key])
		}
		return f.Dispatcher.Tell(ctx, tx, view, events)
	})
	if err != nil {
		return err
	}
	f.Dispatcher.Outbox.Wake()
	for key := range fresh {
		w.told[key] = true
	}
	return nil
}

func eventOf(view catalog.View, played *forecast.Forecast, alert forecast.Alert) notify.Event {
	h := alert.Header
	objectOf := func(h *engine.Header, category string) access.Object {
		return access.Object{Kind: h.Runnable.Ref().Kind, Name: h.Runnable.Ref().Name, Category: category}
	}
	event := notify.Event{
		About: objectOf(h, alert.Category()), Submitter: h.User,
		Notice: wire.Notice{
			Event: alert.Event, At: played.Now.UTC(), Runnable: h.Runnable, RunID: alert.StoredID(), Step: alert.Path(),
			BusinessDate: h.BusinessDate, Trigger: h.Trigger, ScheduledTime: h.ScheduledTime.Time(), Deadline: alert.Deadline.Time(),
		},
		Explain: func(author access.Caller) (string, string) {
			why, blame := played.Risk(alert.Step, func(other *engine.Header, category string) bool {
				return access.SameUser(author.User, other.User) || view.Policy().Allows(author, access.Read, objectOf(other, category))
			})
			return why.Error(), blame
		},
	}
	if alert.EndsWell() {
		event.ExpectedEnd = alert.End.Time()
	}
	if h.Trigger != "" {
		event.Related = view.Object(spec.Triggers, h.Trigger)
	}
	return event
}
