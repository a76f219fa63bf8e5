package service

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/server/trigger"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// admitAgain admits the run that a restart, a resubmit or a rerun makes, afresh for its caller.
func (s *Runs) admitAgain(
	ctx context.Context, caller access.Caller, old *store.StoredRequest, operation wire.Operation, options wire.Options,
) (*scheduler.Admitted, error) {
	if err := checkAgain(old, operation, options); err != nil {
		return nil, err
	}
	if operation != wire.Restart { // the engine refuses a restart
		if err := s.requireNoDoubt(ctx, old.ID, operation); err != nil {
			return nil, err
		}
	}
	if err := s.store.ReadInputs(ctx, old); err != nil {
		return nil, err
	}
	view := s.catalog.Current() // requireOperation has caught up
	header := old.Header.Following(caller.User, caller.Groups)
	header.Force = options.Force
	header.Trigger, header.Gated = old.Header.Trigger, trigger.TakesTurns(view, old.Header.Trigger)
	ref := header.Runnable.Ref()
	mayRaise := operation == wire.Restart || s.allows(caller, access.Operate, runObject(header, old.Category))
	if !mayRaise && raisesPriority(view.Entry(ref.Kind, ref.Name), header.Priority) {
		header.Priority = nil
	}
	var chain []*engine.Run
	var err error
	switch operation {
	case wire.Rerun:
		err = s.useCurrent(ctx, caller, view, header)
	case wire.Resubmit:
		header.Answers = old.Answers()
	default:
		err = s.requireChoice(ctx, view, old, options)
		if err == nil {
			chain, err = s.planRestart(ctx, caller, view, old, header, options)
		}
	}
	if err == nil && options.Force {
		err = s.requireForce(ctx, caller, runObject(old.Header, old.Category), header.Runnable.Ref(), header.Revision)
	}
	if err != nil {
		return nil, err
	}
	admitted, err := s.admitHeader(ctx, caller, header, old.Category, chain)
	if err != nil {
		return nil, err
	}
	admitted.EarlierRun = old.ID
	admitted.Action, admitted.Detail = string(operation), describeAgain(old.ID, options)
	return admitted, nil
}

func checkAgain(old *store.StoredRequest, operation wire.Operation, options wire.Options) error {
	switch {
	case old.Parent != 0:
		return wire.Conflictf("request %d is a step, and is %s; %s its run, %d", old.ID, old.State, operation, old.Run)
	case !old.State.Ended():
		return wire.Conflictf("run %d is %s; %s applies only to a run that has ended", old.ID, old.State, operation)
	case operation == wire.Restart && old.State == spec.Succeeded && options.From == "" && len(options.Only) == 0:
		return wire.Conflictf("run %d is SUCCEEDED, so a restart has nothing to go on from; "+
			"name what is to run again with only or from, or resubmit or rerun it", old.ID)
	case operation == wire.Restart && old.RestartedBy != 0:
		return wire.Conflictf("run %d is %s, and has been restarted as run %d; only the newest run of a chain can be restarted",
			old.ID, old.State, old.RestartedBy)
	}
	return nil
}

// requireNoDoubt keeps a second copy of a task from starting beside one that may still be running.
func (s *Runs) requireNoDoubt(ctx context.Context, run int64, operation wire.Operation) error {
	doubted, err := s.store.InDoubtIn(ctx, run)
	if err != nil || len(doubted) == 0 {
		return err
	}
	return wire.Conflictf("request %d is in doubt: it may still be running. Wait for its agent, "+
		"or make sure that it has stopped and use confirm-stopped; then %s", doubted[0].Request, operation)
}

func describeAgain(old int64, options wire.Options) string {
	parts := []string{fmt.Sprintf("after run %d", old)}
	for _, part := range [][2]string{
		{"from", options.From}, {"skip", strings.Join(options.Skip, " ")}, {"only", strings.Join(options.Only, " ")},
		{"release", strings.Join(options.Release, " ")},
		{"values", strings.Join(slices.Sorted(maps.Keys(engine.GivenValues(options.Values, options.ListValues))), " ")},
		{"definitions", options.Definitions}, {"reason", options.Reason},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+": "+part[1])
		}
	}
	return strings.Join(parts, ", ")
}

// useCurrent moves a header on to today's definitions, if its values and targets suit them.
func (s *Runs) useCurrent(ctx context.Context, caller access.Caller, view catalog.View, header *engine.Header) error {
	if _, err := s.find(ctx, caller, view, access.Execute, header.Runnable.Ref()); err != nil {
		return err
	}
	header.Revision = view.Revision()
	return s.checkValues(ctx, caller, view, header)
}

// checkValues holds the values and targets of a header against the definitions of a view.
func (s *Runs) checkValues(ctx context.Context, caller access.Caller, view catalog.View, header *engine.Header) error {
	root := view.Lookup(header.Runnable.Ref().Kind, header.Runnable.Ref().Name).(spec.Flow).Options()
	for name, value := range header.Values {
		if p := root.Parameter(name); value.Secret && (p == nil || !p.Secret) {
			return wire.Invalidf("values."+name, "was submitted as a secret, and is no longer declared as one; submit the run anew")
		}
	}
	in := spec.Inputs{Targets: header.Targets}
	in.Values, in.ListValues = header.Values.Split(func(sealed string) string {
		plain, _ := s.keyring.Open(sealed) // admission opens it again, and reports a failure
		return plain
	})
	return s.checkInputs(ctx, caller, view, header, in)
}
