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
			var batch effects
			batch, err = d.consumeBatch(ctx)
			more, alone = batch.events == eventsPerBatch, batch.events == 1 && batch.poked
		}
		d.warn(ctx, "cannot consume events", err)
		// A busy server consumes them in batches. But a trigger's queue makes one at a time, and waits for each.
		if !alone {
			<-rested
		}
	}
}

// effects are what a batch of events leads to.
type effects struct {
	events  int
	poked   bool // some trigger needs a turn
	notices []wire.Notice
	firings []store.Firing
	fired   []string      // the triggers of those
	freed   []string      // the triggers whose runs have ended
	stopped []store.Event // runs of triggers that ended WARNING with steps left
}

func (d *Dispatcher) consumeBatch(ctx context.Context) (batch effects, err error) {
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
				batch.free(e)
				continue
			}
			event := storedEvent(view, e)
			batch.notices = append(batch.notices, d.notices(view, event)...)
			if event.State != "" {
				batch.runEnded(view, e, event, d.now())
			}
		}
		batch.events = len(events)
		return batch.store(ctx, tx, d.now())
	})
	if batch.poked {
		d.Wake()
	}
	if len(batch.notices) > 0 {
		d.Outbox.Wake()
	}
	return batch, err
}

// free has the trigger of a run, if it has one, look at its queue.
func (batch *effects) free(e store.Event) {
	if e.Trigger != "" {
		batch.freed = append(batch.freed, e.Trigger)
	}
}

func (batch *effects) runEnded(view catalog.View, e store.Event, event notify.Event, now time.Time) {
	batch.free(e)
	if e.Trigger != "" && event.State == spec.Warning && e.Failed {
		batch.stopped = append(batch.stopped, e)
	}
	for _, entry := range view.TriggersAfter(event.Ref()) {
		t := Definition(entry)
		wanted := t.After.FiresOn(event.State)
		if wanted && t.IsEnabled() && !e.At.Before(entry.CreatedAt) {
			batch.fired = append(batch.fired, entry.Name)
			firing := store.Firing{Key: fmt.Sprint("run ", e.RunID), Firing: wire.Firing{
				Trigger: entry.Name, Source: wire.ByRun, Cause: fmt.Sprintf("run %d ended %s", e.RunID, event.State),
				ScheduledTime: e.At, BusinessDate: e.BusinessDate, Outcome: wire.FiringPending, At: now,
			}}
			firing.Call = &store.FiringCall{CausedBy: e.Causers()}
			reads := func(caller access.Caller) bool { return view.Policy().Allows(caller, access.Read, event.About) }
			if !reads(RunAs(entry)) && !reads(entry.AuthorCaller()) {
				firing = blindFiring(view, entry, event.About, now)
			}
			batch.firings = append(batch.firings, firing)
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

func (batch *effects) store(ctx context.Context, tx *store.Tx, now time.Time) (err error) {
	batch.poked, err = tx.PokeTriggers(ctx, batch.fired, batch.freed, now)
	if err != nil {
		return err
	}
	for _, e := range batch.stopped {
		if err := tx.NoteStoppedRun(ctx, e.Trigger, e.RunID); err != nil {
			return err
		}
	}
	if err := tx.OfferFirings(ctx, batch.firings); err != nil {
		return err
	}
	return tx.AddDeliveries(ctx, batch.notices, now)
}
