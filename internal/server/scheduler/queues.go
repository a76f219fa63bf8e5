package scheduler

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/store"
)

const (
	frontLimit = 20_000
	manyTasks  = 256 // what is offered of a queue whose length is not known
)

// queues are what a server knows of the tasks that wait for a slot. They are hints: the run
// decides whether a task can still be claimed. A queue with no front is taken to be empty.
type queues struct {
	fronts map[string]*front

	mu    sync.Mutex
	hints map[string]bool // from other goroutines, by queue: true if it has changed, false if it is just not empty

	polled atomic.Bool
}

// A front is the first tasks of a queue, in turn.
type front struct {
	waiters []store.Waiter
	more    bool // the database may have others behind them
}

// invalidate has a queue read again before its next task is given out.
func (q *queues) invalidate(queue string) { q.hint(queue, true) }

func (q *queues) hint(queue string, changed bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.hints == nil {
		q.hints = map[string]bool{}
	}
	q.hints[queue] = q.hints[queue] || changed
}

func (q *queues) takeHints() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for queue, changed := range q.hints {
		if changed || q.fronts[queue] == nil {
			q.fronts[queue] = &front{more: true}
		}
	}
	q.hints = nil
}

// add notes tasks, in turn, that this server has left in a queue.
func (q *queues) add(queue string, waiters []store.Waiter) {
	f := q.fronts[queue]
	if f == nil {
		f = &front{}
		q.fronts[queue] = f
	}
	known := len(f.waiters)
	if f.more { // those behind the last that is known are read with the others there
		ahead := 0
		if known > 0 {
			ahead, _ = slices.BinarySearchFunc(waiters, f.waiters[known-1], store.InTurn)
		}
		waiters = waiters[:ahead]
	}
	f.waiters = append(f.waiters, waiters...)
	if known > 0 && len(waiters) > 0 && store.InTurn(f.waiters[known-1], waiters[0]) > 0 {
		slices.SortFunc(f.waiters, store.InTurn)
	}
	if len(f.waiters) > frontLimit {
		f.waiters, f.more = slices.Clone(f.waiters[:frontLimit/2]), true
	}
}

// dequeue claims up to count tasks of some queues for a process, in turn, whether they were
// waiting or this batch has made them ready.
func (b *batch) dequeue(names []string, count int, process string, claimed func(*engine.Run, *engine.Node) (room bool)) {
	var open []string
	for _, name := range names {
		if b.fill(name, count) {
			open = append(open, name)
		}
	}
	for refilled := false; count > 0 && b.err == nil; {
		best, queue := b.firstInTurn(open)
		if best == nil {
			break
		}
		next := (*best)[0]
		*best = (*best)[1:]
		passedOver := len(b.passedOver)
		if run, n := b.claim(next, queue, process); n != nil {
			count--
			if !claimed(run, n) {
				break
			}
		}
		refilled = refilled && len(b.passedOver) == passedOver
		// Hints that were stale must not let a later task pass those that are only in the database.
		if f := b.queues.fronts[queue]; count > 0 && len(f.waiters) == 0 && f.more && !refilled {
			refilled = b.fill(queue, count)
		}
	}
	for _, name := range open {
		if f := b.queues.fronts[name]; len(f.waiters) == 0 && !f.more {
			delete(b.queues.fronts, name)
		}
	}
}

// firstInTurn finds the list of waiters, among those of some queues, whose first task comes before all others.
func (b *batch) firstInTurn(names []string) (best *[]store.Waiter, queue string) {
	for _, name := range names {
		for _, list := range [...]*[]store.Waiter{&b.queues.fronts[name].waiters, b.ready[name]} {
			if list != nil && len(*list) > 0 && (best == nil || store.InTurn((*list)[0], (*best)[0]) < 0) {
				best, queue = list, name
			}
		}
	}
	return best, queue
}

// claim claims a task if it still waits. It passes over, for the rest of the batch, a run that is still being
// read, or whose order has yet to reach its tasks. Those may be thousands, and must not hide the ones behind them.
func (b *batch) claim(w store.Waiter, queue, process string) (*engine.Run, *engine.Node) {
	if slices.Contains(b.passedOver, w.Run) {
		return nil, nil
	}
	if b.touched[w.Run] == nil {
		b.load([]int64{w.Run}, loadSoon)
	}
	if b.touched[w.Run] != nil || !b.isLoading(w.Run) {
		run := b.run(w.Run)
		if run == nil {
			return nil, nil
		}
		if !run.OrderIsOnItsWay(w.Request) {
			return run, run.Claim(w.Request, queue, process)
		}
	}
	b.passedOver = append(b.passedOver, w.Run)
	b.queues.invalidate(queue)
	return nil, nil
}

// fill makes sure that a queue's front has count tasks if there are so many, with their runs at
// hand. It reports whether there is anything to claim.
func (b *batch) fill(name string, count int) bool {
	f := b.queues.fronts[name]
	if f == nil && b.ready[name] == nil {
		return false
	} else if f == nil {
		f = &front{}
		b.queues.fronts[name] = f
	}
	// What the batch has claimed already is still in the queue that the database shows.
	b.requested[name] += count
	if f.more && len(f.waiters) < count && b.err == nil {
		var err error
		f.waiters, f.more, err = b.session.Runs().Waiters(b.ctx, name, b.requested[name], b.passedOver...)
		b.failed(err)
	}
	runs := make([]int64, min(count, len(f.waiters)))
	for i := range runs {
		runs[i] = f.waiters[i].Run
	}
	b.load(slices.Compact(runs), loadSoon)
	return true
}

// findReady sorts the tasks that the batch has made ready into their queues.
func (b *batch) findReady() {
	if b.ready != nil {
		return
	}
	b.queues.takeHints()
	b.ready, b.requested = map[string]*[]store.Waiter{}, map[string]int{}
	for _, run := range b.touched {
		b.addReady(run.Run, run.Changes.Nodes)
	}
	b.sortReady()
	b.findFeatureQueues()
}

func (b *batch) addReady(run *engine.Run, changed []*engine.Node) {
	for _, n := range changed {
		if !engine.IsTaskQueue(n.Queue) {
			continue
		}
		if b.ready[n.Queue] == nil {
			b.ready[n.Queue] = new([]store.Waiter)
		}
		*b.ready[n.Queue] = append(*b.ready[n.Queue], waiter(run, n))
	}
}

func (b *batch) sortReady() {
	for _, waiters := range b.ready {
		slices.SortFunc(*waiters, store.InTurn)
	}
}

func (s *Scheduler) heardOfQueue(queue string) {
	if queue == "" {
		s.awaited.Send()
		return
	}
	s.committer.queues.invalidate(queue)
	s.offer(queue, manyTasks)
}

// pollQueues offers agents the tasks that nobody told this server of, and ends waits that are over.
func (s *Scheduler) pollQueues(ctx context.Context) error {
	if err := s.pollFreezes(ctx); err != nil {
		return err
	}
	names, err := s.store.Runs().Queues(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		if engine.IsTaskQueue(name) {
			s.committer.queues.hint(name, false)
			s.offer(name, manyTasks)
		}
	}
	s.committer.queues.polled.Store(true)
	if err := s.awaitUpgrades(ctx, names); err != nil {
		return err
	}
	return s.endWaits(ctx, names)
}
