package service

import (
	"context"
	"slices"
	"strconv"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Deliveries lists how a notification's messages have fared, newest first. It leaves out what they say,
// which is for their author to read, and perhaps not for the caller.
func (s *Definitions) Deliveries(
	ctx context.Context, caller access.Caller, name string, paging wire.Paging,
) (page wire.Page[wire.Delivery], err error) {
	_, entry, err := s.findFresh(ctx, caller, access.Read, spec.Ref{Kind: spec.Notifications, Name: name})
	if err != nil {
		return page, err
	}
	before, err := cursorBefore(paging)
	if err != nil {
		return page, err
	}
	deliveries, err := s.store.Deliveries(ctx, name, before, pageSize(paging)+1)
	deliveries = slices.DeleteFunc(deliveries, func(d store.Delivery) bool { return !s.maySeePast(caller, entry, d.CreatedAt) })
	cursor := func(d store.Delivery) string { return strconv.FormatInt(d.ID, 10) }
	return pageOf(deliveries, pageSize(paging), cursor, showDelivery), err
}

func showDelivery(d store.Delivery) wire.Delivery {
	state := "pending"
	if d.Delivered {
		state = "delivered"
	} else if d.NextAttempt.IsZero() {
		state = "abandoned"
	}
	return wire.Delivery{
		ID: d.Notice.ID, Event: d.Notice.Event, Recipient: d.Recipient, State: state,
		Attempts: d.Attempts, Error: d.Error, CreatedAt: d.CreatedAt, NextAttempt: d.NextAttempt,
	}
}
