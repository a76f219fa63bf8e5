package store

import (
	"context"
	"slices"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/lock"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// LockTableVersion changes whenever a lock claim does.
func (r RunReader) LockTableVersion(ctx context.Context) (int64, error) {
	return only(collect(ctx, r.q, single[int64], `SELECT version FROM run_guards WHERE id = 0`))
}

// Claims reads the lock table, and a version that it is no older than.
func (r RunReader) Claims(ctx context.Context) (version int64, claims []lock.Claim, err error) {
	if version, err = r.LockTableVersion(ctx); err != nil {
		return 0, nil, err
	}
	claims, err = r.claims(ctx, `signposted r WHERE kind = 'locks'`)
	return version, claims, err
}

// ClaimChanges are what a copy of the lock table lacks.
type ClaimChanges struct {
	Version  int64
	Requests []int64      // whose claims may have changed
	Claims   []lock.Claim // those that they have now
}

// ClaimsSince reads the changes to the lock table since a version, and the claims of some more requests.
// It returns nil if the changes are no longer on record.
func (r RunReader) ClaimsSince(ctx context.Context, copied int64, also []int64) (*ClaimChanges, error) {
	version, err := r.LockTableVersion(ctx)
	if err != nil {
		return nil, err
	}
	requests, complete, err := r.changesBetween(ctx, LockTableID, copied, version)
	if err != nil || !complete {
		return nil, err
	}
	changes := &ClaimChanges{Version: version, Requests: slices.Concat(requests, also)}
	changes.Claims, err = r.claims(ctx, `requests r WHERE id = ANY($1) AND locking`, pq.Int64Array(changes.Requests))
	return changes, err
}

// claims leaves out the waits of runs that are set aside, which could not take a lock that was granted.
// Those runs keep what they hold, since their tasks may be running.
func (r RunReader) claims(ctx context.Context, from string, args ...any) (claims []lock.Claim, err error) {
	aside, err := collect(ctx, r.q, single[int64], `SELECT id FROM runs_set_aside`)
	if err != nil {
		return nil, err
	}
	err = r.eachRecord(ctx, func(n RunRow) {
		switch claim := n.Claim(); {
		case n.Unreadable != nil && !looksLikeLockWaiter(n):
			claims = append(claims, lock.Claim{Request: n.ID, Run: n.Run, Held: true, Unknown: true})
		case claim != nil && (claim.Held || !slices.Contains(aside, n.Run)):
			claims = append(claims, *claim)
		}
	}, `SELECT `+recordColumns+` FROM `+from, args...)
	return claims, err
}

// looksLikeLockWaiter goes by a request's columns alone. A holder that is BLOCKED has made an attempt, or is in a queue.
func looksLikeLockWaiter(n RunRow) bool {
	return n.State == spec.Blocked && n.Attempt == 0 && n.Queue == ""
}
