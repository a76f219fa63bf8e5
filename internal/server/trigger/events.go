package trigger

import (
	"context"
	"fmt"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/notify"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	eventsPerBatch = 2000
	eventsPoll     = 2 * time.Second // for those that another server wrote just before it died
	eventsRest     = 20 * time.Millisecond
)

// consumeEvents turns each stored event into deliveries and firings, in the transaction that deletes it.
func (d *Dispatcher) consumeEvents(ctx context.Context) {
	poll := time.NewTicker(eventsPoll)
	defer poll.Stop()
	for {
		var err error
		more, alone := true, false
		select {
		case <-ctx.Done():
			return
		case <-d.Scheduler.Events():
		case <-poll.C:
			more, err = d.Store.AnyEvents(ctx)
		}
		rested := time.After(eventsRest)
		for more && err == nil {
			var h harvest
			h, err = d.consumeBatch(ctx)
			more, alone = h.events == eventsPerBatch, h.events == 1 && h.poked
		}
		d.warn(ctx, "cannot consume events", err)
		// A busy server consumes them in batches. But a trigger's queue makes one at a time, and waits for each.
		if !alone {
			<-rested
		}
	}
}

// A harvest is what a batch of events leads to.
type harvest struct {
	events  int
	poked   bool // some trigger needs a turn
	notices []wire.Notice
	firings []store.Firing
	fired   []string      // the triggers of those
	freed   []string      // the triggers whose runs have ended
	stopped []store.Event // runs of triggers that ended WARNING with steps left
}

func (d *Dispatcher) consumeBatch(ctx context.Context) (h harvest, err error) {
	err = d.Store.InTx(ctx, func(tx *store.Tx) error {
		events, err := tx.TakeEvents(ctx, eventsPerBatch)
		if err != nil || len(events) == 0 {
			return err
		}
		view, err := d.Catalog.Fresh(ctx) // has every trigger and notification that was saved before an event
		if err != nil {
			return err
		}
		for _, e := range events {
			if e.Type == engine.EventSettled {
				h.free(e)
				continue
			}
			event := storedEvent(view, e)
			h.notices = append(h.notices, d.notices(view, event)...)
			if event.State != "" {
				h.runEnded(view, e, event, d.now())
			}
		}
		h.events = len(events)
		return h.store(ctx, tx, d.now())
	})
	if h.poked {
		d.Wake()
	}
	if len(h.notices) > 0 {
		d.Outbox.Wake()
	}
	return h, err
}

// free has the trigger of a run, if it has one, look at its queue.
func (h *harvest) free(e store.Event) {
	if e.Trigger != "" {
		h.freed = append(h.freed, e.Trigger)
	}
}

func (h *harvest) runEnded(view catalog.View, e store.Event, event notify.Event, now time.Time) {
	h.free(e)
	if e.Trigger != "" && event.State == spec.Warning && e.Failed {
		h.stopped = append(h.stopped, e)
	}
	for _, entry := range view.TriggersAfter(event.Ref()) {
		t := Definition(entry)
		wanted := t.After.FiresOn(event.State)
		if wanted && t.IsEnabled() && !e.At.Before(entry.CreatedAt) {
			h.fired = append(h.fired, entry.Name)
			firing := store.Firing{Key: fmt.Sprint("run ", e.RunID), Firing: wire.Firing{
				Trigger: entry.Name, Source: wire.ByRun, Cause: fmt.Sprintf("run %d ended %s", e.RunID, event.State),
				ScheduledTime: e.At, BusinessDate: e.BusinessDate, Outcome: wire.FiringPending, At: now,
			}}
			firing.Call = &store.FiringCall{CausedBy: e.Causers()}
			if p := view.Policy(); !p.Allows(RunAs(entry), access.Read, event.About) && !p.Allows(entry.AuthorCaller(), access.Read, event.About) {
				firing = blindFiring(view, entry, event.About, now)
			}
			h.firings = append(h.firings, firing)
		}
	}
}

// blindFiring is refused, and says nothing of the run that it follows. There is one for each state of the
// grants, so that a trigger neither stops in silence nor marks the end of every run that it may not read.
func blindFiring(view catalog.View, entry *catalog.Entry, followed access.Object, now time.Time) store.Firing {
	since := max(entry.Revision, view.Changed(spec.Users), view.Changed(spec.Roles), view.Changed(spec.Grants))
	return store.Firing{Key: fmt.Sprint("blind ", since), Firing: wire.Firing{
		Trigger: entry.Name, Source: wire.ByRun, ScheduledTime: now, Outcome: wire.FiringPending, At: now,
		Reason: wire.Forbidden(RunAs(entry).User, access.Read, followed.String()).Detail + ", so the trigger follows none of its runs",
	}}
}

func (h *harvest) store(ctx context.Context, tx *store.Tx, now time.Time) (err error) {
	h.poked, err = tx.PokeTriggers(ctx, h.fired, h.freed, now)
	if err != nil {
		return err
	}
	for _, e := range h.stopped {
		if err := tx.NoteStoppedRun(ctx, e.Trigger, e.RunID); err != nil {
			return err
		}
	}
	if err := tx.OfferFirings(ctx, h.firings); err != nil {
		return err
	}
	return tx.AddDeliveries(ctx, h.notices, now)
}
