package scheduler

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A batch is one try at committing some commands.
//
// Its methods do not return the database's errors. The first is kept in err, what follows finds
// no runs to work on, and the try fails before it writes.
type batch struct {
	*Scheduler
	*committer
	ctx context.Context //nolint:containedctx // a batch outlives its callers' contexts, and has its own

	touched    map[int64]*cachedRun
	fresh      map[int64]bool             // read from the database in this batch
	ready      map[string]*[]store.Waiter // the tasks that it has made ready, by queue
	requested  map[string]int             // how many tasks it has asked of each queue
	passedOver []int64                    // the runs whose tasks it does not give out
	commit     store.Commit

	featureQueues map[string][]featureQueue // by their plain queue

	care    care
	current int64 // the stored run that the engine was last set to work on
	aside   map[int64]*asideRun
	latest  *engine.Run // to join it
	changed int         // about how many requests it has changed

	changedClaims []int64 // by request
	locksUsed     bool
	locksToDecide bool // though no run has changed a claim: a pool has changed, or claims were dropped
	err           error
}

func (s *Scheduler) newBatch(ctx context.Context) *batch {
	return &batch{Scheduler: s, committer: &s.committer, ctx: ctx, touched: map[int64]*cachedRun{}}
}

// failed keeps the first error of the try, and reports whether there has been one.
func (b *batch) failed(err error) bool {
	if b.err == nil {
		b.err = err
	}
	return b.err != nil
}

// run returns the copy of a run for the batch to read and change, or nil if there is no such run.
func (b *batch) run(id int64) *engine.Run {
	if b.touched[id] == nil {
		b.load([]int64{id}, loadNow)
		if b.err != nil || b.cache.runs[id] == nil {
			return nil
		}
		b.touched[id] = b.cache.runs[id]
		b.touched[id].SliceAt(b.nextSliceSize())
		b.latest = b.touched[id].Run
	}
	b.current = id
	return b.touched[id].Run
}

// start adds a new run.
func (b *batch) start(run store.NewRun) {
	b.touched[run.ID()] = &cachedRun{Run: run.Run, guard: store.Guard{ID: run.ID()}}
	b.latest = run.Run
	b.commit.NewRuns = append(b.commit.NewRuns, run)
}

// audit records something done to a run or to one of its steps.
func (b *batch) audit(actor, action string, run *engine.Run, detail string) {
	b.auditAfter(0, actor, action, run, detail)
}

// auditAfter is audit for a record that is about an earlier run too.
func (b *batch) auditAfter(earlier int64, actor, action string, run *engine.Run, detail string) {
	b.commit.Audit = append(b.commit.Audit, store.RunAudit{
		Actor: actor, Action: action, Object: run.Header.Runnable.Ref().String(), Detail: detail,
		Run: run.ID(), EarlierRun: earlier,
	})
}

// gather turns the runs' changes into rows. A run that was only read is guarded too, since
// finding nothing to do in a stale copy proves nothing.
func (b *batch) gather() {
	c, now := &b.commit, engine.At(b.store.Now())
	if b.locksUsed {
		c.Guards = append(c.Guards, store.Guard{ID: store.LockTableID, Version: b.locks.version, Changed: true})
		c.Changes = append(c.Changes, store.RunChange{Run: store.LockTableID, Version: b.locks.version + 1, Seqs: b.changedClaims})
	}
	for _, id := range slices.Sorted(maps.Keys(b.touched)) {
		run := b.touched[id]
		b.current = id
		run.next = run.nextGuard(now)
		if run.guard.Version > 0 && (run.next.Changed || run.alarmSpent || run.next.WakeAt != run.guard.WakeAt || !b.fresh[id]) {
			c.Guards = append(c.Guards, run.next)
		}
		b.gatherRequests(run)
		for _, d := range run.Changes.Denied {
			c.Audit = append(c.Audit, store.RunAudit{
				Actor: run.Header.User, Action: d.Privilege, Object: d.Object, Detail: d.Detail, Denied: true, Run: run.ID(),
			})
		}
		for _, event := range run.Changes.Events {
			if run.Header.Trigger != "" || b.anyoneListens() { // a deleted trigger may still have runs queued
				c.Events = append(c.Events, store.RunEvent{Event: event, Run: run.Run})
			}
		}
	}
	b.current = 0
	for id, aside := range b.aside {
		if aside.changed {
			c.Guards = append(c.Guards, store.Guard{ID: id, Version: aside.Version, Changed: true})
		}
	}
	slices.SortFunc(c.Guards, func(a, b store.Guard) int { return cmp.Compare(a.ID, b.ID) })
}

func (b *batch) gatherRequests(run *cachedRun) {
	c, id := &b.commit, run.ID()
	logged := run.guard.Version > 0 && run.next.Changed && run.isLarge()
	change := store.RunChange{Run: id, Version: run.guard.Version + 1}
	for _, n := range run.Changes.Nodes {
		row := store.RunRow{Run: id, Record: run.ToStore(n)}
		if run.IsNew(n) {
			b.failed(b.ids.check(n.ID))
			c.Inserts = append(c.Inserts, row)
			continue
		}
		c.Updates = append(c.Updates, row)
		if n.ID == id {
			c.ChangedRoots = append(c.ChangedRoots, run.Run)
		}
		if logged {
			change.Seqs = append(change.Seqs, int64(n.Seq))
		}
	}
	for _, list := range run.Changes.Lists {
		c.Lists = append(c.Lists, store.RunList{Run: id, LongList: list})
	}
	if logged {
		c.Changes = append(c.Changes, change)
	}
	c.ChangedRuns = append(c.ChangedRuns, run.Run)
	if run.abandoned {
		return
	}
	added, removed := run.Signposts()
	c.AddedSignposts = append(c.AddedSignposts, added...)
	c.RemovedSignposts = append(c.RemovedSignposts, removed...)
}

func (b *batch) anyoneListens() bool {
	for _, kind := range []spec.Kind{spec.Notifications, spec.Triggers} {
		for range b.catalog.Current().All(kind) {
			return true
		}
	}
	return false
}

// finish does what follows a commit: it updates the copies, and wakes whoever waits for the changes.
func (b *batch) finish(commands []*command) {
	if b.locksUsed {
		b.locks.version++
	}
	for _, cmd := range commands {
		if cmd.committed != nil && cmd.err == nil {
			cmd.committed(b)
		}
	}
	left := map[string][]store.Waiter{}
	for _, run := range b.touched {
		b.announce(run.Run, left)
		b.alarms.set(run.next.WakeAt)
		b.cache.keep(run)
		b.continueLater(run)
	}
	for queue, waiters := range left {
		slices.SortFunc(waiters, store.InTurn)
		b.queues.add(queue, waiters)
		b.store.Publish(topicQueue, queue)
		b.offer(queue, len(waiters))
	}
	if len(b.commit.Events) > 0 {
		b.events.Send()
	}
}

// announce acts on a run's committed changes. It adds the tasks that are still unclaimed to left.
func (b *batch) announce(run *engine.Run, left map[string][]store.Waiter) {
	for _, n := range run.Changes.Nodes {
		switch {
		case engine.IsTaskQueue(n.Queue):
			left[n.Queue] = append(left[n.Queue], waiter(run, n))
		case need.IsQueue(n.Queue):
			b.needs.heardOf(n.Queue)
			b.store.Publish(topicNeeds, n.Queue)
		case n.Queue != "":
			b.awaited.Send()
		}
	}
	b.needs.committed(run)
	b.endings.tell(run)
	b.config.Observe(run)
	if run.Root().State.Ended() && len(run.Changes.Nodes) > 0 {
		b.store.Publish(topicEnded, strconv.FormatInt(run.ID(), 10))
	}
	if restarted := run.Header.RestartOf(); restarted != 0 && run.IsNew(run.Root()) {
		b.store.Publish(topicEnded, strconv.FormatInt(restarted, 10)) // so that other servers forget it
	}
	for _, process := range run.Changes.Stops {
		b.agents.askToCheck(process)
		b.store.Publish(topicProcess, process)
	}
	for _, ask := range run.Changes.Asks {
		b.evaluateSource(run.ID(), ask)
	}
}

// discard undoes a failed try in memory, and returns the guards that it had relied on. Large
// copies are kept to be repaired, if the database is known not to have the changes.
func (b *batch) discard(err error) (used []int64) {
	fault, blamed := errors.AsType[*runFault](err)
	repairable := !store.Unavailable(err)
	for id, run := range b.touched {
		if run.guard.Version > 0 {
			if blamed && fault.run == id {
				delete(b.cache.runs, id)
			} else {
				b.cache.rollBack(run, repairable)
			}
			used = append(used, id)
		}
	}
	b.freezes.doubted.Store(true)
	for queue := range b.requested {
		b.queues.invalidate(queue)
	}
	if b.locksUsed {
		b.locks.rollBack(b.changedClaims, store.Stale(err))
		used = append(used, store.LockTableID)
	}
	return used
}

func waiter(run *engine.Run, n *engine.Node) store.Waiter {
	return store.Waiter{Run: run.ID(), Request: n.ID, Priority: n.Priority}
}
