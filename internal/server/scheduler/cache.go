package scheduler

import (
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/store"
)

const (
	largeRun      = 256 // requests
	largeRunBytes = 1 << 20
	maxCachedRuns = 20_000
	idleAfter     = time.Minute
	contendedFor  = time.Second // how long a run that another server changed is locked before use

	// A stale commit does not say which of its runs had changed. Small runs are read anew, so they cannot
	// be compared either, and only this many of them are marked as contended: the rest most likely are not.
	maxSuspects = 8
)

// A cache holds copies of unfinished runs.
type cache struct {
	runs      map[int64]*cachedRun
	contended map[int64]time.Time // when each was last found changed by another server
}

// A cachedRun is a run as it was stored at its guard's version, plus the changes of the present batch.
type cachedRun struct {
	*engine.Run
	guard  store.Guard
	next   store.Guard // what the present batch commits
	usedAt time.Time

	alarmSpent bool // the stored alarm has rung, so it must be rewritten even if nothing else changes

	recovered bool // it was set aside until the present batch
	abandoned bool // and that batch ends it, and writes all its signposts anew
	continued bool // the present batch does a slice of it

	// A failed batch has changed the requests in staleSeqs, which must be read again before the run is used.
	rolledBack bool
	staleSeqs  []int
}

// isLarge reports whether a stale copy is to be caught up, and not read anew.
func (c *cachedRun) isLarge() bool {
	return c.Len() >= largeRun || c.Bytes() >= largeRunBytes || c.Header.Restart != nil
}

// nextGuard is the guard that commits the run's changes. An alarm that is stored is left as it is
// until it rings, unless an earlier one is needed, since moving it costs an index entry.
func (c *cachedRun) nextGuard(now engine.Instant) store.Guard {
	next := c.guard
	next.Changed = len(c.Changes.Nodes) > 0
	wanted := c.WakeAt()
	if c.alarmSpent || next.WakeAt <= now || c.Root().State.Ended() || (wanted != 0 && wanted < next.WakeAt) {
		next.WakeAt = wanted
	}
	return next
}

// keep notes that a run's changes are committed, and keeps the copy unless the run has ended.
func (c *cache) keep(run *cachedRun) {
	run.guard = run.next
	if run.guard.Changed {
		run.guard.Version++
	}
	run.Stored()
	run.usedAt, run.alarmSpent, run.recovered = time.Now(), false, false
	if run.Root().State.Ended() {
		delete(c.runs, run.ID())
		delete(c.contended, run.ID())
	} else {
		c.runs[run.ID()] = run
	}
	c.trim()
}

// trim drops copies while there are too many. Large runs go last, since they are slow to read again.
func (c *cache) trim() {
	for id, run := range c.runs {
		if len(c.runs) <= maxCachedRuns {
			return
		}
		if !run.isLarge() || len(c.runs) > 2*maxCachedRuns {
			delete(c.runs, id)
		}
	}
}

// rollBack undoes a failed batch. A large run is kept to be repaired, if the database is known not to have the changes.
func (c *cache) rollBack(run *cachedRun, repairable bool) {
	run.rolledBack, run.staleSeqs = true, run.Discard()
	if !repairable || run.recovered || !run.isLarge() {
		delete(c.runs, run.guard.ID)
	}
}

func (c *cache) evictIdle() {
	for id, run := range c.runs {
		if time.Since(run.usedAt) > idleAfter {
			delete(c.runs, id)
		}
	}
	c.contended = nil
}

func (c *cache) isContended(id int64) bool { return time.Since(c.contended[id]) < contendedFor }

func (c *cache) markContended(id int64) {
	if c.contended == nil {
		c.contended = map[int64]time.Time{}
	}
	c.contended[id] = time.Now()
}

// lock locks runs and brings their copies up to date. It does so after a stale try, whose runs are
// the suspects, and when a run that the batch needs is contended. Otherwise the copies are trusted.
func (b *batch) lock(suspects, needed []int64) {
	if len(suspects) == 0 && b.care == trusting && !slices.ContainsFunc(needed, b.cache.isContended) {
		return
	}
	guards, err := b.session.Lock(b.ctx, slices.Concat(suspects, needed))
	if b.failed(err) {
		return
	}
	suspects = suspects[:min(len(suspects), maxSuspects)]
	for _, guard := range guards {
		if run := b.cache.runs[guard.ID]; run != nil {
			b.catchUp(run, guard)
		} else if guard.ID != store.LockTableID && slices.Contains(suspects, guard.ID) {
			b.cache.markContended(guard.ID)
		}
	}
}

// catchUp brings the copy of a run to the stored version, or drops it.
func (b *batch) catchUp(run *cachedRun, stored store.Guard) {
	if run.guard.Version != stored.Version {
		b.cache.markContended(stored.ID)
	} else if !run.rolledBack {
		run.guard = stored
		return
	}
	delete(b.cache.runs, stored.ID)
	if !run.isLarge() || b.err != nil {
		return
	}
	load := func(n store.RunRow) error { return b.loadRow(run.Run, n) }
	caughtUp, err := b.session.Runs().CatchUp(b.ctx, run.guard, stored.Version, run.Len(), run.staleSeqs, load)
	if b.failed(err) || !caughtUp || b.failed(fillLists(b.ctx, b.session.Runs(), run.Run)) {
		return
	}
	run.guard, run.rolledBack, run.staleSeqs = stored, false, nil
	b.cache.runs[stored.ID] = run
}
