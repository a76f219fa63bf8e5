package scheduler

import (
	"context"
	"errors"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/server/store"
)

// From these sizes, to read a run takes longer than other calls should wait.
const (
	slowRequests = 2000
	slowBytes    = 4 << 20
)

// A loadMode says whether a batch may leave a large run to be read in the background.
type loadMode bool

const loadNow, loadSoon loadMode = false, true

// load reads those of some runs that have no copy fit for use.
func (b *batch) load(ids []int64, mode loadMode) {
	var missing []int64
	for _, id := range ids {
		if b.touched[id] != nil || b.aside[id] != nil || (mode == loadSoon && b.isLoading(id)) {
			continue
		}
		if run := b.cache.runs[id]; run != nil && run.rolledBack {
			b.repair(run)
		}
		if b.cache.runs[id] == nil {
			missing = append(missing, id)
		}
	}
	if len(missing) == 0 || b.err != nil {
		return
	}
	heads, err := b.session.Runs().Heads(b.ctx, missing)
	if b.failed(err) {
		return
	}
	heads = slices.DeleteFunc(heads, func(head store.RunHead) bool {
		switch {
		case head.SetAside != "":
			b.noteAside(head)
		case mode == loadSoon && (head.Requests >= slowRequests || head.ListBytes >= slowBytes):
			b.loadInBackground(head)
		default:
			return false
		}
		return true
	})
	together := max(1, len(heads))
	if b.care == careful {
		together = 1
	}
	for some := range slices.Chunk(heads, together) {
		b.readIntoCache(some)
	}
}

func (b *batch) readIntoCache(heads []store.RunHead) {
	if b.err != nil {
		return
	}
	runs, err := b.read(b.ctx, b.session.Runs(), heads)
	if _, blamed := errors.AsType[*runFault](err); blamed && len(heads) == 1 {
		runs, err = b.readIfAbandoned(heads[0], err)
	}
	if b.failed(err) {
		return
	}
	if b.fresh == nil {
		b.fresh = map[int64]bool{}
	}
	for id, run := range runs {
		b.cache.runs[id], b.fresh[id] = run, true
	}
}

// repair brings up to date, or drops, a copy that a failed batch has left changed.
func (b *batch) repair(run *cachedRun) {
	stored, err := b.session.Runs().Guard(b.ctx, run.guard.ID)
	if b.failed(err) || stored == nil {
		delete(b.cache.runs, run.guard.ID)
		return
	}
	b.catchUp(run, *stored)
}

func (c *committer) isLoading(id int64) bool {
	_, loading := c.loading[id]
	return loading && c.cache.runs[id] == nil
}

// loadInBackground reads a run through the pool, and then puts it in the cache, and the commands that wait for it
// back in line. If it fails, they read it themselves and so find out why.
func (b *batch) loadInBackground(head store.RunHead) {
	s, c := b.Scheduler, b.committer
	c.loading[head.ID] = nil
	go func() {
		c.loadSlots <- struct{}{}
		run, err := s.readWhole(context.Background(), s.store.Runs(), head)
		<-c.loadSlots
		c.mu.Lock()
		defer c.mu.Unlock()
		c.loaded = append(c.loaded, func() []*command { return s.install(head.ID, run, err) })
		if !c.busy {
			c.busy = true
			go s.commitAll()
		}
	}()
}

// install returns the commands that have waited for a run.
func (s *Scheduler) install(id int64, run *cachedRun, err error) []*command {
	c := &s.committer
	waiting := c.loading[id]
	delete(c.loading, id)
	if err == nil && c.cache.runs[id] == nil {
		c.cache.runs[id] = run
	}
	for queue := range c.queues.fronts {
		c.queues.invalidate(queue) // its tasks have been passed over
	}
	s.awaited.Send()
	return append(waiting, &command{runs: []int64{id}, waited: true, done: make(chan struct{}), apply: doNothing})
}

// park takes out of a batch the commands whose runs are being read in the background, and returns the others.
func (b *batch) park(commands []*command) []*command {
	return slices.DeleteFunc(slices.Clone(commands), func(cmd *command) bool {
		if at := slices.IndexFunc(cmd.runs, b.isLoading); at >= 0 && !cmd.waited {
			b.loading[cmd.runs[at]] = append(b.loading[cmd.runs[at]], cmd)
			cmd.parked, cmd.waited = true, true
		}
		return cmd.parked
	})
}
