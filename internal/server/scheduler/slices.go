package scheduler

import "time"

// sliceRequests is how many requests of one run a commit changes, at about 30 microseconds each.
// Every other call may have to wait that long.
const sliceRequests = 300

// leastSlice is what is left to each run of a batch that has changed batchWeight requests already.
const leastSlice = 32

// sharedClaims is the most tasks of large runs in one exchange while there are small runs too.
// With their results, they make about a slice.
const sharedClaims = 150

// largeRunClaims is the most tasks of large runs that one exchange takes. Large commits cost less for each
// request, so they are allowed once no small run has moved for a second. The next may wait for one of them.
func (b *batch) largeRunClaims() int {
	if time.Since(b.backlogs.smallRunAt) < time.Second {
		return sharedClaims
	}
	return maxClaims
}

// makeReady goes on with a run's backlog for an agent that has room for more tasks than were waiting.
// Those are then claimed before they are first stored, which saves a write of each.
func (b *batch) makeReady(id int64, count int) {
	run := b.run(id)
	changed := len(run.Changes.Nodes)
	run.SliceAt(changed + count)
	b.touched[id].doSlice()
	b.addReady(run, run.Changes.Nodes[changed:])
	b.sortReady()
	b.backlogs.drained = true
}

// agentIsBack gives an agent that has drained the only backlog a moment to call for more, and reports whether a call
// came. That call does the next slice, more cheaply than one of its own would.
func (c *committer) agentIsBack() bool {
	const moment = 5 * time.Millisecond
	drained := c.backlogs.drained
	c.backlogs.drained = false
	if !drained || len(c.backlogs.runs) > 1 {
		return false
	}
	select {
	case <-c.arrived:
		return true
	case <-time.After(moment):
		return false
	}
}

// nextSliceSize is that of a run which joins the batch.
func (b *batch) nextSliceSize() int {
	if b.latest != nil {
		b.changed += len(b.latest.Changes.Nodes)
	}
	return min(sliceRequests, max(leastSlice, batchWeight-b.changed))
}

// backlogs are the runs that this server has more slices to do of, in turn. Only the committer touches them.
type backlogs struct {
	runs   []int64
	queued map[int64]bool

	drained    bool      // an agent has just had room for more of one than was ready
	smallRunAt time.Time // when a commit last changed a run that is not large
}

func (b *batch) continueLater(run *cachedRun) {
	q, id := &b.backlogs, run.ID()
	if !q.queued[id] && (run.HasBacklog() || run.continued && run.Unsettled()) {
		q.runs, q.queued[id] = append(q.runs, id), true
	}
	run.continued = false
	if run.next.Changed && !run.isLarge() {
		q.smallRunAt = run.usedAt
	}
}

// nextSlice is the command for one slice of the run whose turn it is. If it fails, the run's alarm takes over.
func (q *backlogs) nextSlice() *command {
	id := q.runs[0]
	q.runs = q.runs[1:]
	delete(q.queued, id)
	return &command{runs: []int64{id}, weight: sliceRequests, done: make(chan struct{}), apply: func(b *batch) error {
		if b.run(id) != nil {
			b.touched[id].doSlice()
		}
		return nil
	}}
}

// doSlice also puts off the run's alarm, so that no other server takes over while this one is at work.
func (c *cachedRun) doSlice() {
	c.Continue()
	c.alarmSpent, c.continued = true, true
}
