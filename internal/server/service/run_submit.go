package service

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/server/trigger"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Submit starts a run. A call that repeats a key gets the run of the first.
func (s *Runs) Submit(ctx context.Context, caller access.Caller, submission wire.Submission, key string) (wire.Request, error) {
	return s.startOnce(ctx, caller, key, submission, func() (*scheduler.Admitted, error) {
		view, err := s.catalog.Fresh(ctx)
		if err != nil {
			return nil, err
		}
		return s.admit(ctx, caller, view, submission, trigger.Origin{})
	})
}

// startOnce starts the run that admit makes, unless the caller's key has made one already.
func (s *Runs) startOnce(
	ctx context.Context, caller access.Caller, key string, call any, admit func() (*scheduler.Admitted, error),
) (wire.Request, error) {
	if err := checkKey(key); err != nil {
		return wire.Request{}, err
	}
	var fingerprint string
	if key != "" {
		fingerprint = s.fingerprint(call)
		if first, found, err := s.runOfKey(ctx, caller, key, fingerprint); found || err != nil {
			return first, err
		}
	}
	var roots []wire.Request
	admitted, err := admit()
	if err == nil {
		admitted.Key, admitted.Fingerprint = key, fingerprint
		roots, err = s.start(ctx, admitted)
	}
	if err == nil {
		return s.withoutHiddenRuns(ctx, caller, roots[0])
	}
	if key != "" { // the same call may have come in beside this one
		if first, found, err := s.runOfKey(ctx, caller, key, fingerprint); found {
			return first, err
		}
	}
	if errors.Is(err, store.ErrRestarted) {
		return wire.Request{}, wire.Conflictf(
			"the run has just been restarted by another call; only the newest run of a chain can be restarted")
	}
	return wire.Request{}, err
}

// start stores a run that a user has asked for. One that waits for its trigger's turn joins that trigger's queue.
func (s *Runs) start(ctx context.Context, admitted *scheduler.Admitted) ([]wire.Request, error) {
	var joinQueue func(*store.Tx) error
	if admitted.Header().Gated {
		defer s.dispatcher.Wake()
		lasting := context.WithoutCancel(ctx) // the transaction may be others' too
		joinQueue = func(tx *store.Tx) error { return s.dispatcher.QueueAgain(lasting, tx, admitted) }
	}
	return s.scheduler.Start(ctx, []*scheduler.Admitted{admitted}, joinQueue)
}

func (s *Runs) runOfKey(
	ctx context.Context, caller access.Caller, key, fingerprint string,
) (root wire.Request, found bool, err error) {
	id, first, err := s.store.RunOfKey(ctx, caller.User, key)
	switch {
	case err != nil || id == 0:
		return root, false, err
	case first != fingerprint:
		return root, true, wire.Conflictf("this Idempotency-Key made run %d, with another body", id)
	}
	root, err = s.Get(ctx, caller, id, 0)
	return root, true, err
}

// admit makes every check of a submission, and returns a run that the scheduler can start.
func (s *Runs) admit(
	ctx context.Context, caller access.Caller, view catalog.View, sub wire.Submission, from trigger.Origin,
) (*scheduler.Admitted, error) {
	startAt, err := checkSubmission(&sub)
	if err != nil {
		return nil, err
	}
	entry := view.Entry(sub.Ref().Kind, sub.Ref().Name)
	if !serves(entry, from.Trigger) {
		return nil, wire.NotFound(sub.Ref().Kind.Noun(), sub.Ref().Name)
	}
	if err := s.require(ctx, caller, access.Execute, entry.Object()); err != nil {
		return nil, err
	}
	if raisesPriority(entry, sub.Priority) {
		if err := s.requireOpenly(ctx, caller, access.Operate, entry.Object()); err != nil {
			return nil, err
		}
	}
	if sub.Force {
		if err := s.requireForce(ctx, caller, entry.Object(), sub.Ref(), view.Revision()); err != nil {
			return nil, err
		}
	}
	if sub.BusinessDate == "" {
		sub.BusinessDate = trigger.Today(view, sub.Runnable, s.store.Now(), s.store.Zone())
	}
	header := &engine.Header{
		Revision: view.Revision(), Runnable: sub.Runnable, Name: sub.Name, Priority: sub.Priority, Hold: sub.Hold,
		Inputs: engine.Inputs{Values: engine.GivenValues(sub.Values, sub.ListValues), Targets: sub.Targets, Input: sub.InputList},
		User:   caller.User, Groups: caller.Groups, BusinessDate: sub.BusinessDate, Force: sub.Force || from.Force,
		Trigger: from.Trigger, ScheduledTime: engine.At(from.ScheduledTime), Due: engine.At(from.Due), Gated: from.Gated,
		CausedBy: from.CausedBy, Ordered: from.Ordered, Release: from.Release,
	}
	if !startAt.IsZero() {
		header.Due = engine.At(startAt)
	}
	if err := s.checkInputs(ctx, caller, view, header, sub.Inputs); err != nil {
		return nil, err
	}
	return s.admitHeader(ctx, caller, header, entry.Category, nil)
}

// raisesPriority reports whether a run's priority is above its definition's. That puts it ahead of other teams' work.
func raisesPriority(entry *catalog.Entry, priority *int) bool {
	defined := spec.DefaultPriority
	if entry != nil && !entry.Gone {
		defined = *cmp.Or(entry.Definition().(spec.Flow).Options().Priority, &defined)
	}
	return priority != nil && *priority > defined
}

// serves reports whether a submission may name a definition. A retired one still serves the triggers that name it.
func serves(entry *catalog.Entry, trigger string) bool {
	return entry.Live() || entry != nil && trigger != ""
}

func checkSubmission(sub *wire.Submission) (startAt time.Time, err error) {
	if (sub.Job == "") == (sub.JobSet == "") {
		return startAt, wire.Invalidf("job", "give one of job and job_set")
	}
	err = cmp.Or(checkLength("name", sub.Name, maxRunNameBytes), checkList("input_list", sub.InputList),
		checkList("targets", sub.Targets), checkDate("business_date", sub.BusinessDate))
	if err != nil {
		return startAt, err
	}
	return parseInstant("start_at", sub.StartAt)
}

// checkInputs holds values and targets against today's definitions.
func (s *Runs) checkInputs(ctx context.Context, caller access.Caller, view catalog.View, header *engine.Header, in spec.Inputs) error {
	for _, name := range in.Targets {
		// Before the tree looks at its type, which would tell of a target that the caller may not use.
		if err := s.requireOpenly(ctx, caller, access.Use, view.Object(spec.Targets, name)); err != nil {
			return err
		}
		if !serves(view.Entry(spec.Targets, name), header.Trigger) {
			return wire.Invalidf("targets", "there is no target %.128q", name)
		}
	}
	tree, err := s.scheduler.Tree(ctx, header.Revision, header.Runnable.Ref())
	if err != nil {
		return err
	}
	if faults := tree.CheckInputs(in); len(faults) > 0 {
		return wire.Invalid(faults...)
	}
	return nil
}

// admitHeader evaluates a run's sources and privileges, and makes sure that someone can run it.
func (s *Runs) admitHeader(
	ctx context.Context, caller access.Caller, header *engine.Header, category string, chain []*engine.Run,
) (*scheduler.Admitted, error) {
	admitted, err := s.scheduler.Admit(ctx, header, chain)
	if problem := wire.RefusalWith(err, http.StatusForbidden); problem != nil {
		return nil, s.deny(ctx, caller, "submit", header.Runnable.Ref().String(), problem)
	} else if err != nil {
		return nil, err
	}
	name := admitted.Application()
	application, _ := s.catalog.Current().Lookup(spec.Applications, name).(*spec.Application)
	if application == nil || len(application.Agents) == 0 {
		return nil, wire.Invalidf("application",
			"the application %s has no agents, so nothing would run this; define it with some", name)
	}
	admitted.Category = category
	return admitted, nil
}
