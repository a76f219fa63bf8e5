package node

import (
	"context"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/notify"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/trigger"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// assembleTriggers builds the loops that fire triggers and deliver notifications.
func (n *node) assembleTriggers() (*trigger.Dispatcher, error) {
	mailer, err := notify.NewMailer(n.config.SMTP)
	if err != nil {
		return nil, err
	}
	outbox := notify.NewOutbox(notify.Config{
		Store: n.store, Catalog: n.catalog, Keyring: n.keyring, Mailer: mailer, PublicURL: n.config.PublicURL, Logger: n.log,
		Addresses: n.config.WebhookAddresses,
	})
	triggers := trigger.New(trigger.Config{
		Store: n.store, Catalog: n.catalog, Scheduler: n.scheduler, Outbox: outbox, Logger: n.log,
		// The service is built on the dispatcher, so it does not exist yet.
		Admit: func(
			ctx context.Context, view catalog.View, user access.Caller, sub wire.Submission, from trigger.Origin,
		) (*scheduler.Admitted, error) {
			return n.services.Triggers.AdmitFiring(ctx, view, user, sub, from)
		},
	})
	n.loops = append(n.loops, outbox.Run, triggers.Run)
	return triggers, nil
}
