package notify

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/backoff"
	"github.com/tejun-scheduler/tejun/internal/common/secret"
	"github.com/tejun-scheduler/tejun/internal/common/wake"
	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
)

const (
	attemptTimeout = 15 * time.Second // for a webhook, and for a connection to the mail server
	claimFor       = 30 * time.Second // then another server takes over from one that died
	renewClaimIn   = claimFor / 3
	perReceiver    = 8 // attempts at a time, on each server
	keepFor        = 7 * 24 * time.Hour
	pollInterval   = 2 * time.Second
)

var (
	errDeleted    = finalError{errors.New("the notification was deleted")}
	errUnreadable = finalError{errors.New("the notification was saved again by one who may not read what this is about")}
)

// Config is what an Outbox needs.
type Config struct {
	Store     *store.Store
	Catalog   *catalog.Catalog
	Keyring   *secret.Keyring
	Mailer    *Mailer
	Addresses AddressRule
	PublicURL string
	Logger    *slog.Logger
}

// An Outbox delivers stored notices. Every server runs one. Each notification has a worker of its own,
// so a receiver that is slow or down delays no other.
type Outbox struct {
	Config
	poster poster
	now    func() time.Time
	wake   wake.Signal
	busy   sync.Map // the notifications that have a worker
}

// NewOutbox makes an outbox. Run starts it.
func NewOutbox(config Config) *Outbox {
	return &Outbox{Config: config, poster: newPoster(config.Addresses), now: config.Store.Now, wake: wake.New()}
}

// Wake says that there may be something new to deliver.
func (o *Outbox) Wake() { o.wake.Send() }

// Run delivers until the context ends.
func (o *Outbox) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	tidy := time.NewTicker(time.Hour)
	defer tidy.Stop()
	for {
		rest := o.startWorkers(ctx, &workers)
		select {
		case <-ctx.Done():
			return
		case <-o.wake:
		case <-time.After(rest):
		case <-tidy.C:
			o.warn(ctx, o.Store.ForgetDeliveries(ctx, o.now().Add(-keepFor)))
		}
	}
}

// startWorkers returns how long there is nothing more to start.
func (o *Outbox) startWorkers(ctx context.Context, workers *sync.WaitGroup) (rest time.Duration) {
	pending, err := o.Store.NextDeliveries(ctx)
	o.warn(ctx, err)
	rest = pollInterval
	for name, due := range pending {
		if wait := due.Sub(o.now()); wait > 0 {
			rest = min(rest, wait)
		} else if _, taken := o.busy.LoadOrStore(name, true); !taken {
			workers.Go(func() {
				err := o.drain(ctx, name)
				o.busy.Delete(name)
				o.warn(ctx, err)
				if err == nil {
					o.Wake()
				}
			})
		}
	}
	return rest
}

// drain makes an attempt at each of a notification's due deliveries.
func (o *Outbox) drain(ctx context.Context, name string) error {
	for {
		claimed, err := o.Store.ClaimDeliveries(ctx, name, o.now(), o.now().Add(claimFor), perReceiver)
		if err != nil || len(claimed) == 0 {
			return err
		}
		view, err := o.Catalog.Fresh(ctx) // another server may have made the notification a moment ago
		if err != nil {
			return err
		}
		var attempts sync.WaitGroup
		pauses := make([]time.Duration, len(claimed))
		for i, delivery := range claimed {
			attempts.Go(func() {
				to, failure := o.attempt(ctx, view, delivery)
				o.warn(ctx, o.record(ctx, delivery, to, failure))
				pauses[i] = pauseAskedBy(failure)
			})
		}
		attempts.Wait()
		// A receiver that asks for a pause wants none of the other messages either.
		if !backoff.Sleep(ctx, min(slices.Max(pauses), longestRetry)) {
			return ctx.Err()
		}
	}
}

// attempt sends a delivery, and keeps it claimed for as long as that takes.
func (o *Outbox) attempt(ctx context.Context, view catalog.View, d store.Delivery) (to []string, failure error) {
	var renewing sync.WaitGroup
	defer renewing.Wait() // else a late renewal could overwrite the time of the next attempt
	sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	// A server that is stopping lets an attempt run on for a moment, so that it is not made twice.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })()
	renewing.Go(func() {
		for backoff.Sleep(sending, renewClaimIn) {
			o.warn(sending, o.Store.RenewDeliveryClaim(sending, d, o.now().Add(claimFor)))
		}
	})
	return o.send(sending, view, d)
}

// record stores how an attempt went.
func (o *Outbox) record(ctx context.Context, d store.Delivery, to []string, failure error) error {
	ctx, done := context.WithTimeout(context.WithoutCancel(ctx), attemptTimeout)
	defer done()
	if len(to) > 1 && refusedAnAddress(failure) { // one bad address must not keep it from the others
		return o.Store.SplitDelivery(ctx, d.ID, to)
	}
	d.Delivered, d.NextAttempt, d.Error = failure == nil, time.Time{}, ""
	if failure != nil {
		d.Error, d.NextAttempt = failure.Error(), nextAttempt(d, failure, o.now())
		o.Logger.Warn("a notification was not delivered", "notification", d.Notice.Notification, "id", d.Notice.ID,
			"attempt", d.Attempts, "abandoned", d.NextAttempt.IsZero(), "error", d.Error)
	}
	return o.Store.RecordAttempt(ctx, d)
}

// send returns the addresses, if it was a mail.
func (o *Outbox) send(ctx context.Context, view catalog.View, d store.Delivery) (to []string, err error) {
	entry := view.Entry(spec.Notifications, d.Notice.Notification)
	if !entry.Live() || entry.CreatedAt.After(d.CreatedAt) {
		return nil, errDeleted
	}
	// Else whoever takes a notification over would get what was pending for its last author.
	if about := subjectOf(d.Notice); entry.SavedAt.After(d.CreatedAt) &&
		!view.Policy().Allows(entry.AuthorCaller(), access.Read, view.Object(about.Kind, about.Name)) {
		return nil, errUnreadable
	}
	notification, notice := entry.Definition().(*spec.Notification), d.Notice
	notice.URL = link(o.PublicURL, notice)
	if notification.Email != nil {
		to = notification.Email.To
		if d.Recipient != "" {
			to = []string{d.Recipient}
		}
		return to, o.Mailer.send(ctx, to, notice)
	}
	receiver := webhook{format: notification.Webhook.Format}
	for location, plain := range map[string]*string{"webhook.url_wo": &receiver.url, "webhook.secret_wo": &receiver.secret} {
		if sealed := entry.Secrets[location]; sealed != "" {
			*plain, err = o.Keyring.Open(sealed)
			if err != nil {
				return nil, err
			}
		}
	}
	return nil, o.poster.post(ctx, receiver, notice, o.now())
}

func (o *Outbox) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && !store.Unavailable(err) { // the scheduler tells of an outage
		o.Logger.Warn("the outbox cannot use the database", "error", err)
	}
}
