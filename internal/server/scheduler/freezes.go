package scheduler

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/freeze"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
)

const topicFreezes = "freezes"

// freezes are this server's copy of the freezes. Like a run's, it may be stale: each commit names the
// version that it went by, so no task starts under a freeze that another server has stored.
type freezes struct {
	current atomic.Pointer[store.Freezes] // only batches replace it, so it stays the same throughout one
	doubted atomic.Bool                   // the next batch is to compare its version with the stored one
}

// Freezes returns the freezes as this server last read them.
func (s *Scheduler) Freezes() *freeze.Set {
	if current := s.freezes.current.Load(); current != nil {
		return current.Set
	}
	return nil
}

// FreezesChanged has every server read the freezes again, so that a thaw does not wait for their next poll.
func (s *Scheduler) FreezesChanged() {
	s.store.Publish(topicFreezes, "")
	s.heardOfFreezes("")
}

func (s *Scheduler) heardOfFreezes(string) { s.awaited.Send() }

// pollFreezes brings the copy up to date.
func (s *Scheduler) pollFreezes(ctx context.Context) error {
	version, err := s.store.Runs().FreezeVersion(ctx)
	if current := s.freezes.current.Load(); err != nil || current != nil && current.Version == version {
		return err
	}
	s.freezes.doubted.Store(true)
	return s.do(ctx, &command{apply: doNothing})
}

// readFreezes reads the freezes if the copy is known, or suspected, to be stale.
func (b *batch) readFreezes() {
	current := b.freezes.current.Load()
	if !b.freezes.doubted.Swap(false) && current != nil {
		return
	}
	version, err := b.session.Runs().FreezeVersion(b.ctx)
	if b.failed(err) || current != nil && current.Version == version {
		return
	}
	current, err = b.session.Runs().Freezes(b.ctx)
	if !b.failed(err) {
		b.freezes.current.Store(current)
	}
}

// guardFreezes makes a commit that changes requests depend on the freezes that the batch went by.
func (b *batch) guardFreezes() {
	if current := b.freezes.current.Load(); current != nil && len(b.commit.Inserts)+len(b.commit.Updates) > 0 {
		b.commit.FreezeVersion = []int64{current.Version}
	}
}

// unfrozenFor leaves out the applications whose tasks an agent must leave to others, since it is frozen and they are not.
// Where all are, it takes the tasks from their queue, and so each finds out that it is frozen.
func (b *batch) unfrozenFor(agent string, applications []string) []string {
	for _, f := range b.Freezes().Active(b.store.Now()) {
		view := b.catalog.Current()
		spared := func(agent string) bool { return !f.SelectsObject(view.Object(spec.Agents, agent)) }
		if !spared(agent) {
			applications = slices.DeleteFunc(slices.Clone(applications), func(name string) bool {
				return slices.ContainsFunc(b.AgentsOf(spec.Ref{Kind: spec.Applications, Name: name}), spared)
			})
		}
	}
	return applications
}

func (r *revision) Freezes() *freeze.Set { return r.s.Freezes() }
func (r *revision) Zone() *time.Location { return r.s.store.Zone() }
