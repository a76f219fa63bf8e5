package service

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/lock"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Locks lists, in order of arrival, the requests that hold or await locks and that the caller may read.
func (s *Runs) Locks(ctx context.Context, caller access.Caller, paging wire.Paging) (page wire.Page[wire.LockClaim], err error) {
	var after int64
	if paging.Cursor != "" {
		after, err = strconv.ParseInt(paging.Cursor, 10, 64)
		if err != nil {
			return page, errCursor
		}
	}
	table, err := s.scheduler.Locks(ctx)
	if err != nil {
		return page, err
	}
	size := pageSize(paging)
	var readable []store.StoredRequest
	remaining := slices.DeleteFunc(table.Claims(), func(c lock.Claim) bool { return c.Arrival <= after })
	for claims := range slices.Chunk(remaining, size+1) {
		found, err := s.readableLockUsers(ctx, caller, claims)
		if err != nil {
			return page, err
		}
		readable = append(readable, found...)
		if len(readable) > size {
			readable, page.NextCursor = readable[:size], strconv.FormatInt(readable[size-1].Claim().Arrival, 10)
			break
		}
	}
	shown, err := s.Show(ctx, caller, readable)
	page.Items = make([]wire.LockClaim, len(shown))
	for i, request := range shown {
		page.Items[i] = wire.LockClaim{Request: request, Held: readable[i].Claim().Held}
		for _, l := range readable[i].Claim().Locks {
			page.Items[i].Locks = append(page.Items[i].Locks, wire.ClaimedLock(l))
		}
	}
	return page, err
}

// readableLockUsers returns the requests behind some entries of the lock table that the caller may read.
func (s *Runs) readableLockUsers(ctx context.Context, caller access.Caller, claims []lock.Claim) ([]store.StoredRequest, error) {
	ids := make([]int64, len(claims))
	for i, claim := range claims {
		ids[i] = claim.Request
	}
	found, err := s.ReadableByID(ctx, caller, ids)
	found = slices.DeleteFunc(found, func(r store.StoredRequest) bool { return r.Claim() == nil })
	slices.SortFunc(found, func(a, b store.StoredRequest) int { return cmp.Compare(a.Claim().Arrival, b.Claim().Arrival) })
	return found, err
}

// LockClaims returns every claim in order of arrival, so that counts are true, and the requests of those that the
// caller may read. Of the others, nothing but their number may be shown.
func (s *Runs) LockClaims(ctx context.Context, caller access.Caller) ([]lock.Claim, map[int64]store.StoredRequest, error) {
	table, err := s.scheduler.Locks(ctx)
	if err != nil {
		return nil, nil, err
	}
	claims, readable := table.Claims(), map[int64]store.StoredRequest{}
	found, err := s.readableLockUsers(ctx, caller, claims)
	for _, request := range found {
		readable[request.ID] = request
	}
	return claims, readable, err
}
