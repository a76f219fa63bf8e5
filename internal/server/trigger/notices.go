package trigger

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/notify"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// subscriptions are the live notifications, listed once for each change to them.
type subscriptions struct {
	mu      sync.Mutex
	changed int64
	all     []notify.Subscription
}

func (d *Dispatcher) notices(view catalog.View, event notify.Event) []wire.Notice {
	s := &d.subscriptions
	s.mu.Lock()
	if changed := view.Changed(spec.Notifications); changed != s.changed {
		s.changed, s.all = changed, nil
		for entry := range view.All(spec.Notifications) {
			notification := entry.Definition().(*spec.Notification)
			s.all = append(s.all, notify.Subscription{Notification: notification, Author: entry.AuthorCaller()})
		}
	}
	all := s.all
	s.mu.Unlock()
	return notify.Notices(event, all, view.Policy())
}

// Tell puts the notices of some events in the outbox. Wake that after the commit.
func (d *Dispatcher) Tell(ctx context.Context, tx *store.Tx, view catalog.View, events []notify.Event) error {
	var notices []wire.Notice
	for _, event := range events {
		notices = append(notices, d.notices(view, event)...)
	}
	return tx.AddDeliveries(ctx, notices, d.now())
}

// events tells of a turn's firings that were late, skipped or refused: one event of each kind, about the latest,
// so that a night's outage is one message and not hundreds. Whoever pauses a trigger knows what it skips.
func (t *turn) events(view catalog.View, entry *catalog.Entry) (events []notify.Event) {
	byKind := map[string][]store.Firing{"misfire": t.late}
	for _, f := range slices.Concat(t.added, t.updated) {
		if f.RunID == 0 && !strings.HasPrefix(f.Reason, pausedBy) {
			byKind[string(f.Outcome)] = append(byKind[string(f.Outcome)], f)
		}
	}
	for kind, firings := range byKind {
		if len(firings) == 0 || t.trigger == nil {
			continue
		}
		event := firingEvent(view, entry, kind, firings[len(firings)-1])
		if len(firings) > 1 {
			event.Reason += fmt.Sprintf(" (the latest of %d, from %s on)", len(firings), store.TimeKey(firings[0].ScheduledTime))
		}
		events = append(events, event)
	}
	return events
}

func firingEvent(view catalog.View, entry *catalog.Entry, kind string, f store.Firing) notify.Event {
	runs := Definition(entry).Runnable
	failed := kind == string(wire.FiringRefused) || kind == string(wire.FiringSkipped) && strings.HasSuffix(f.Reason, hasStepInDoubt)
	return notify.Event{
		About: entry.Object(), Related: view.Object(runs.Ref().Kind, runs.Ref().Name),
		Notice: wire.Notice{
			Event: kind, Failed: failed, At: f.At, Runnable: runs, Reason: f.Reason,
			Trigger: f.Trigger, ScheduledTime: f.ScheduledTime, BusinessDate: f.BusinessDate,
		},
	}
}

// storedEvent is about a run or an agent.
func storedEvent(view catalog.View, e store.Event) notify.Event {
	kind, name, _ := strings.Cut(e.Object, "/")
	event := notify.Event{
		About: view.Object(spec.Kind(kind), name), Submitter: e.SubmittedBy,
		Notice: wire.Notice{
			Event: e.Type, Failed: e.Failed, At: e.At, RunID: e.RunID, Step: e.Path, Reason: e.Reason,
			Trigger: e.Trigger, ScheduledTime: e.ScheduledTime, BusinessDate: e.BusinessDate,
		},
	}
	switch spec.Kind(kind) {
	case spec.Jobs:
		event.Job = name
	case spec.JobSets:
		event.JobSet = name
	default:
		event.Agent = name
	}
	if e.RunID != 0 {
		event.About.Category = e.Category // which outlasts the definition
	}
	if e.Trigger != "" {
		event.Related = view.Object(spec.Triggers, e.Trigger)
	}
	if state := spec.State(strings.ToUpper(e.Type)); state.Ended() {
		event.State = state
	}
	return event
}
