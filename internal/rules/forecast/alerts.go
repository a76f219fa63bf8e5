package forecast

import (
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	// warnAhead is how long before its deadline a run that is yet to be made is warned of. An alert comes once, so it
	// must not be spent on something that is put right long before the night, such as a short freeze.
	warnAhead = 12 * time.Hour
	// comfortable is the time to spare that makes a warning a false one.
	comfortable = 10 * time.Minute
	// stale is how long after a deadline it is no longer news.
	stale = 24 * time.Hour
)

// An Alert is a step to tell of.
type Alert struct {
	*Step
	Event string
}

// Alerts lists the steps at risk and those that have missed, but for those that have been told of.
// It says when the next deadline is due, or 0.
func (f *Forecast) Alerts(told func(Alert) bool) (alerts []Alert, next engine.Instant) {
	now := engine.At(f.Now)
	for _, r := range f.Runs {
		for i := range r.Steps {
			t := &r.Steps[i]
			if t.Deadline > now && !t.hasEnded() && (next == 0 || t.Deadline < next) {
				next = t.Deadline
			}
			switch {
			case !t.AtRisk || t.WouldBeSkipped() || now.Sub(t.Deadline) > stale:
			case f.hasMissed(t):
				alerts = append(alerts, Alert{t, wire.DeadlineMissed})
			case r.stored != nil && !r.stored.Header.Ordered || t.Deadline.Sub(now) <= warnAhead:
				alerts = append(alerts, Alert{t, wire.AtRisk})
			}
		}
	}
	return f.withoutUncertain(slices.DeleteFunc(alerts, told)), next
}

// withoutUncertain holds back the warning for a step that, on one night in ten, would still end with time to spare.
// That becomes clear as the steps before it end.
func (f *Forecast) withoutUncertain(alerts []Alert) []Alert {
	mayRecover := func(a Alert) bool { return a.Event == wire.AtRisk && a.EndsWell() }
	if !slices.ContainsFunc(alerts, mayRecover) || f.AddLateEnds() != nil {
		return alerts
	}
	return slices.DeleteFunc(alerts, func(a Alert) bool {
		return mayRecover(a) && a.earlyEnd != 0 && a.Deadline.Sub(a.earlyEnd) > comfortable
	})
}

// IsOver reports whether the date has nothing more to tell of, unless a new run is made for it.
func (f *Forecast) IsOver() bool {
	for _, r := range f.Runs {
		for i := range r.Steps {
			if r.Steps[i].Deadline > engine.At(f.Now) || r.stored == nil && r.Steps[i].isToEnd() {
				return false
			}
		}
	}
	return true
}
