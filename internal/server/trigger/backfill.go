package trigger

import (
	"context"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const maxBackfill = 10_000

// A bound is one end of a backfill's range.
type bound struct {
	at   time.Time // no time of the range is beyond it
	date string    // if it was given as a business date
}

// parseBound takes direction -1 for the start of a range and 1 for its end.
func parseBound(s *schedule.Schedule, location, text string, direction schedule.Date) (bound, error) {
	if date, err := schedule.ParseDate(text); err == nil {
		// The day that the rule matched; then room for any zone, and for times up to 47:59.
		matched := s.Calendar.AddOpenDays(date, -s.Offset)
		return bound{(matched + 3*direction).Midnight(), text}, nil
	}
	at, err := spec.Instant(text).Parse()
	if err != nil || text == "" {
		return bound{}, wire.Invalidf(location,
			"%.40q is neither a date such as 2027-03-01 nor a time such as 2027-03-01T09:00:00+09:00", text)
	}
	return bound{at: at}, nil
}

// pastTimes lists a schedule's times in a range, up to latest.
func pastTimes(s *schedule.Schedule, request wire.Backfill, latest time.Time) (fires []schedule.Fire, err error) {
	from, err := parseBound(s, "from", request.From, -1)
	if err != nil {
		return nil, err
	}
	to := bound{at: latest}
	if request.To != "" {
		if to, err = parseBound(s, "to", request.To, 1); err != nil {
			return nil, err
		}
		if to.at.Before(from.at) || to.date != "" && to.date < from.date {
			return nil, wire.Invalidf("to", "is before from")
		}
	}
	for fire := range s.After(from.at.Add(-1)) {
		if fire.At.After(to.at) || fire.At.After(latest) {
			break
		}
		if fire.BusinessDate < from.date || to.date != "" && fire.BusinessDate > to.date {
			continue
		}
		fires = append(fires, fire)
		if len(fires) > maxBackfill {
			return nil, wire.Invalidf("from", "the range has more times than the limit of %d in one backfill; split it", maxBackfill)
		}
	}
	return fires, nil
}

// A BackfillCall is a backfill whose caller has been checked.
type BackfillCall struct {
	wire.Backfill
	User    string
	Key     string // the same for each try of one call
	MayRead func(store.OutcomeRun) bool
	Audit   func(tx *store.Tx, queued int) error
}

// Backfill stores a pending firing for each past time of a range whose work is known not to have been done or, with
// force, for them all. It returns those times, and why it has left out the others.
func (d *Dispatcher) Backfill(ctx context.Context, view catalog.View, entry *catalog.Entry, s *schedule.Schedule, call BackfillCall) (
	missing []schedule.Fire, leftOut []wire.LeftOut, err error,
) {
	now := d.now()
	fires, err := pastTimes(s, call.Backfill, now)
	if err != nil {
		return nil, nil, err
	}
	onlyTime := map[string]bool{}
	var dates []store.TriggerDate
	h := history{view: view, trigger: Definition(entry), mayRead: call.MayRead, times: map[string]*firedTimes{}}
	for _, fire := range fires {
		if _, known := onlyTime[fire.BusinessDate]; !known && !call.Force {
			onlyTime[fire.BusinessDate] = s.OnlyTimeOfItsDate(fire)
			dates = append(dates, store.TriggerDate{
				Trigger: entry.Name, Definition: h.trigger.Ref().String(), BusinessDate: fire.BusinessDate,
			})
		}
	}
	// This can take a while, and the trigger's turns wait for the lock, so it comes first.
	if err := d.readOutcomes(ctx, &h, entry, onlyTime); err != nil {
		return nil, nil, err
	}
	defer d.Wake()
	err = d.Store.InTx(ctx, func(tx *store.Tx) error {
		state, err := OneState(tx.LockTriggerStates(ctx, entry.Name))
		if err != nil {
			return err
		}
		h.retimedAt = state.RetimedAt
		if h.fired, err = tx.Runs().FiredRuns(ctx, dates); err != nil {
			return err
		}
		for _, fire := range fires {
			if !state.NextAt.IsZero() && !fire.At.Before(state.NextAt) {
				break // from there on they are the schedule's to fire
			}
			if left := h.judge(fire, onlyTime[fire.BusinessDate]); left != nil && !call.Force {
				leftOut = append(leftOut, *left)
			} else {
				missing = append(missing, fire)
			}
		}
		if call.DryRun {
			return nil
		}
		if err := d.offerBackfill(ctx, tx, entry.Name, missing, call); err != nil {
			return err
		}
		return call.Audit(tx, len(missing))
	})
	return missing, leftOut, err
}

// readOutcomes reads what has been done, however it was started, on each date that has only one time.
func (d *Dispatcher) readOutcomes(ctx context.Context, h *history, entry *catalog.Entry, onlyTime map[string]bool) error {
	var dates []string
	for date, only := range onlyTime {
		if only {
			dates = append(dates, date)
		}
	}
	// These come first, so that a run which reaches the job meanwhile is among the outcomes.
	if err := d.readRunsUnderWay(ctx, h, dates); err != nil {
		return err
	}
	runs := h.trigger.Ref()
	outcomes, err := d.Store.Runs().AllOutcomes(ctx, runs, dates...)
	if err != nil {
		return err
	}
	h.outcomes = map[string][]store.Outcome{}
	for _, outcome := range outcomes {
		h.outcomes[outcome.BusinessDate] = append(h.outcomes[outcome.BusinessDate], outcome)
	}
	gap, err := d.Store.HistoryGap(ctx)
	definition := h.view.Entry(runs.Kind, runs.Name)
	if entry.CreatedAt.Before(gap) || definition != nil && definition.CreatedAt.Before(gap) {
		h.gapUntil = gap
	}
	return err
}

// readRunsUnderWay finds, for each date, an unfinished run that may yet come to what the trigger runs.
func (d *Dispatcher) readRunsUnderWay(ctx context.Context, h *history, dates []string) error {
	const runsPerRead = 100
	unfinished, err := d.Store.UnfinishedOfOthers(ctx, h.trigger.Ref(), dates)
	if err != nil {
		return err
	}
	h.underWay = map[string]store.OutcomeRun{}
	for ids := range slices.Chunk(unfinished, runsPerRead) {
		runs, err := d.Scheduler.ReadToPlay(ctx, ids)
		if err != nil {
			return err
		}
		described, err := d.Store.DescribeRuns(ctx, ids)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if run := runs[id]; run != nil && run.MayStillRun(h.trigger.Ref()) {
				h.underWay[run.Header.BusinessDate] = described[id]
			}
		}
	}
	return nil
}

func (d *Dispatcher) offerBackfill(ctx context.Context, tx *store.Tx, name string, fires []schedule.Fire, call BackfillCall) error {
	firings, keys := make([]store.Firing, len(fires)), make([]string, len(fires))
	for i, fire := range fires {
		f := timedFiring(name, wire.ByBackfill, fire, d.now())
		f.Cause = "asked for by " + call.User
		f.Call = &store.FiringCall{CausedBy: []string{call.User}, Force: call.Force, Release: call.Release}
		if call.Force { // it may run again, but only once for this call
			f.Cause, f.Key = "forced by "+call.User, f.Key+" "+call.Key
		}
		firings[i], keys[i] = f, f.Key
	}
	if !call.Force {
		if err := tx.FreeKeys(ctx, name, keys); err != nil {
			return err
		}
	}
	return d.Offer(ctx, tx, name, firings)
}

// Offer stores pending firings of one trigger, but for those that have fired before. Wake the dispatcher after the commit.
func (d *Dispatcher) Offer(ctx context.Context, tx *store.Tx, name string, firings []store.Firing) error {
	if _, err := tx.PokeTriggers(ctx, []string{name}, nil, d.now()); err != nil {
		return err
	}
	return tx.OfferFirings(ctx, firings)
}
