package service

import (
	"context"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/server/trigger"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Order makes a business date's runs ahead of their times, and returns those that the caller may read. A repeat returns the same runs.
func (s *Triggers) Order(ctx context.Context, caller access.Caller, name string, order wire.Order) (
	page wire.Page[wire.Request], err error,
) {
	view, entry, err := s.findTrigger(ctx, caller, access.Execute, name)
	if err != nil {
		return page, err
	}
	if err := s.requireOpenly(ctx, caller, access.Operate, entry.Object()); err != nil {
		return page, err
	}
	if order.BusinessDate == "" {
		return page, wire.Invalidf("business_date", "is required")
	}
	if err := checkDate("business_date", order.BusinessDate); err != nil {
		return page, err
	}
	if !trigger.Definition(entry).Timed() {
		return page, wire.Conflictf("the trigger %s fires on events, so it has no times to order", name)
	}
	lasting := context.WithoutCancel(ctx) // the transaction may be others' too
	ids, err := s.dispatcher.Order(ctx, view, entry, order.BusinessDate, func(tx *store.Tx) error {
		return auditTrigger(lasting, tx, caller, "order", entry, "%s", order.BusinessDate)
	})
	if err != nil {
		return page, err
	}
	roots, err := s.runs.ReadableByID(ctx, caller, ids)
	if err != nil {
		return page, err
	}
	slices.SortFunc(roots, func(a, b store.StoredRequest) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	page.Items, err = s.runs.Show(ctx, caller, roots)
	return page, err
}
