package service

import (
	"context"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/server/trigger"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Runs submits, reads and operates on runs and their steps.
type Runs struct {
	*core
	scheduler  *scheduler.Scheduler
	dispatcher *trigger.Dispatcher
	categories categoryCache
}

// waitPoll is how often a wait looks for an end that no server has told this one of.
const waitPoll = time.Second

func runObject(header *engine.Header, category string) access.Object {
	ref := header.Runnable.Ref()
	return access.Object{Kind: ref.Kind, Name: ref.Name, Category: category}
}

// submitted reports whether the run is the caller's own, which they may always read, hold and cancel.
func submitted(caller access.Caller, header *engine.Header) bool {
	return caller.User != "" && access.SameUser(caller.User, header.User)
}

// MayRead reports whether the caller may read a run. It audits nothing.
func (s *Runs) MayRead(caller access.Caller, header *engine.Header, category string) bool {
	return submitted(caller, header) || s.allows(caller, access.Read, runObject(header, category))
}

func (s *Runs) readsAllRuns(caller access.Caller) bool {
	return s.allows(caller, access.Read, access.Object{Kind: spec.Jobs}) &&
		s.allows(caller, access.Read, access.Object{Kind: spec.JobSets})
}

// mayReadOutcome is MayRead for the run of an outcome, which retention may have deleted.
func (s *Runs) mayReadOutcome(caller access.Caller, run store.OutcomeRun) bool {
	return s.MayRead(caller, &engine.Header{Runnable: run.Runnable, User: run.User}, run.Category)
}

// Find returns a request that the caller may read.
func (s *Runs) Find(ctx context.Context, caller access.Caller, id int64) (*store.StoredRequest, error) {
	return s.findBy(ctx, caller, id, s.store.Request)
}

// ReadableByID returns those of some requests that the caller may read, in order of id. It audits nothing.
func (s *Runs) ReadableByID(ctx context.Context, caller access.Caller, ids []int64) ([]store.StoredRequest, error) {
	found, err := s.store.RequestsByID(ctx, ids)
	return slices.DeleteFunc(found, func(r store.StoredRequest) bool { return !s.MayRead(caller, r.Header, r.Category) }), err
}

type requestReader func(ctx context.Context, id int64) (*store.StoredRequest, error)

func (s *Runs) findBy(ctx context.Context, caller access.Caller, id int64, read requestReader) (*store.StoredRequest, error) {
	found, err := read(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return nil, wire.NotFound("request", id)
	case s.MayRead(caller, found.Header, found.Category):
		return found, nil
	}
	if _, err := s.catalog.Fresh(ctx); err != nil {
		return nil, err
	}
	ctx = aboutRun(ctx, found.Run)
	return found, s.requireOr(ctx, caller, access.Read, runObject(found.Header, found.Category), wire.NotFound("request", id))
}

// Get returns a request, as soon as it has ended or else after the wait.
func (s *Runs) Get(ctx context.Context, caller access.Caller, id int64, wait time.Duration) (wire.Request, error) {
	var ended <-chan struct{}
	if wait > 0 {
		var stop func()
		ended, stop = s.scheduler.Watch(id)
		defer stop()
	}
	deadline := time.Now().Add(wait)
	for first := true; ; first = false {
		// The scheduler's memory serves only a submitter's wait, since it may be a moment behind another server.
		recent, found := s.scheduler.Recent(id)
		remembered := found && wait > 0 && submitted(caller, recent.Header)
		if remembered && recent.Succeeded != nil {
			return s.withoutHiddenRuns(ctx, caller, *recent.Succeeded)
		}
		if !remembered || !first {
			stored, err := s.Find(ctx, caller, id)
			if err != nil {
				return wire.Request{}, err
			}
			if stored.State.Ended() || !time.Now().Before(deadline) {
				return s.showWithInherited(ctx, caller, stored)
			}
		}
		select {
		case <-ctx.Done():
			return wire.Request{}, ctx.Err()
		case <-ended:
		case <-time.After(min(time.Until(deadline), waitPoll)):
		}
	}
}

func (s *Runs) showWithInherited(ctx context.Context, caller access.Caller, stored *store.StoredRequest) (wire.Request, error) {
	if err := s.inherit(ctx, stored.Record); err != nil {
		return wire.Request{}, err
	}
	return s.ShowOne(ctx, caller, stored)
}

// inherit gives a request inside a job the values and targets that it works with. A list does
// without, since it would repeat them for every task.
func (s *Runs) inherit(ctx context.Context, request *engine.Record) error {
	for at := request; at.IsPartOfJob(); {
		above, err := s.store.Request(ctx, at.Parent)
		if above == nil {
			return err
		}
		at = above.Record
		request.Inherit(at)
	}
	return nil
}
