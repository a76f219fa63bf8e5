package view

import (
	"cmp"
	"context"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/lock"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A LockID names a global lock (no target), a named lock on a target, or an exclusive one (no name).
type LockID struct{ Name, Target string }

// A LockRole is what a request has to do with a lock.
type LockRole int

// The roles, in the order in which they are listed.
const (
	HoldsLock  LockRole = iota
	HoldsRival          // another lock on the same target, which keeps this one's waiters out
	AwaitsLock
)

// A Lock has true counts, whoever may read its users.
type Lock struct {
	LockID
	Limit, Used, Waiting int
	Rivals               int
	Users                []LockUser // a page of them; waiters are in order of arrival
	More                 int        // users after that page
}

// A LockUser is a request that bears on a lock.
type LockUser struct {
	Role    LockRole
	ID      int64
	Request *wire.Request // nil if the caller may not read it
}

// A LockQuery chooses a page of the locks or, with Only, of one lock's users.
type LockQuery struct {
	Only         *LockID
	From         int
	Locks, Users int // the most of each
}

// Locks lists the locks that the caller's readable runs hold or await, those for which most wait first.
// more counts the locks after the page.
func (r *Reader) Locks(ctx context.Context, caller access.Caller, query LockQuery) (locks []*Lock, more int, err error) {
	claims, readable, err := r.services.Runs.LockClaims(ctx, caller)
	if err != nil {
		return nil, 0, err
	}
	locks = slices.DeleteFunc(r.locksOf(claims), func(l *Lock) bool {
		return query.Only != nil && l.LockID != *query.Only || !slices.ContainsFunc(l.Users, func(user LockUser) bool {
			_, mayRead := readable[user.ID]
			return mayRead && user.Role != HoldsRival
		})
	})
	firstUser := query.From
	if query.Only == nil {
		firstUser = 0
		locks, more = pageOf(locks, query.From, query.Locks)
	}
	var stored []store.StoredRequest
	var users []*LockUser
	for _, l := range locks {
		l.Users, l.More = pageOf(l.Users, firstUser, query.Users)
		for i, user := range l.Users {
			if request, mayRead := readable[user.ID]; mayRead {
				stored, users = append(stored, request), append(users, &l.Users[i])
			}
		}
	}
	shown, err := r.services.Runs.Show(ctx, caller, stored)
	for i := range shown {
		users[i].Request = &shown[i]
	}
	return locks, more, err
}

func pageOf[T any](items []T, from, size int) (page []T, more int) {
	items = items[min(from, len(items)):]
	size = min(size, len(items))
	return items[:size], len(items) - size
}

// locksOf sorts claims, which are in order of arrival, by their locks.
func (r *Reader) locksOf(claims []lock.Claim) (locks []*Lock) {
	type holding struct {
		LockID
		request int64
	}
	byID, held, holdersOn := map[LockID]*Lock{}, map[holding]bool{}, map[string][]holding{}
	for _, claim := range claims {
		for _, wanted := range claim.Locks {
			id := LockID{wanted.Name, wanted.Target}
			if byID[id] == nil {
				byID[id] = &Lock{LockID: id, Limit: max(wanted.Limit, 1)}
				locks = append(locks, byID[id])
			}
			l := byID[id]
			l.Limit = min(l.Limit, max(wanted.Limit, 1))
			if !claim.Held {
				l.Waiting++
				l.Users = append(l.Users, LockUser{Role: AwaitsLock, ID: claim.Request})
				continue
			}
			l.Users = append(l.Users, LockUser{Role: HoldsLock, ID: claim.Request})
			// A step works under the lock of a request above it.
			if !slices.ContainsFunc(claim.Above, func(above int64) bool { return held[holding{id, above}] }) {
				l.Used += max(wanted.Units, 1)
			}
			held[holding{id, claim.Request}] = true
			holdersOn[id.Target] = append(holdersOn[id.Target], holding{id, claim.Request})
		}
	}
	for _, l := range locks {
		// A claim has the capacity that its pool had when it asked. The lock table goes by the present one.
		if pool, found := r.catalog.Current().Lookup(spec.LockPools, l.Name).(*spec.LockPool); found && l.Target == "" {
			l.Limit = pool.Capacity
		}
		if l.Target != "" && l.Waiting > 0 {
			for _, other := range holdersOn[l.Target] {
				if (other.Name == "") != (l.Name == "") {
					l.Rivals++
					l.Users = append(l.Users, LockUser{Role: HoldsRival, ID: other.request})
				}
			}
		}
		slices.SortStableFunc(l.Users, func(a, b LockUser) int { return cmp.Compare(a.Role, b.Role) })
	}
	slices.SortStableFunc(locks, func(a, b *Lock) int { return cmp.Compare(b.Waiting, a.Waiting) })
	return locks
}
