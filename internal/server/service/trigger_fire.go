package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/server/trigger"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	firingWait = 10 * time.Second
	firingPoll = 50 * time.Millisecond // another server may take the turn
)

// AdmitFiring checks a firing as a submission of the trigger's run_as user, with the grants that they have now.
func (s *Triggers) AdmitFiring(
	ctx context.Context, view catalog.View, user access.Caller, sub wire.Submission, from trigger.Origin,
) (*scheduler.Admitted, error) {
	admitted, err := s.runs.admit(ctx, user, view, sub, from)
	if problem := wire.Refusal(err); problem != nil {
		who := user.User
		if view.Policy().Disabled(who) {
			who += ", who is disabled"
		} else if len(user.Groups) == 0 && !view.Entry(spec.Users, who).Live() {
			who += ", who is not a user"
		}
		return nil, wire.Problemf(problem.Status, "as %s: %s", who, problem.Detail)
	}
	return admitted, err
}

// Fire fires a webhook trigger, and waits a moment for the outcome.
// A call that repeats a key and its body gets the firing of the first.
func (s *Triggers) Fire(ctx context.Context, caller access.Caller, name string, call wire.Fire, key string) (wire.Firing, error) {
	_, entry, err := s.findTrigger(ctx, caller, access.Execute, name)
	switch {
	case err != nil:
		return wire.Firing{}, err
	case trigger.Definition(entry).Webhook == nil:
		return wire.Firing{}, wire.Conflictf(
			"the trigger %s has no webhook block, so it is not fired by a call; submit its job instead", name)
	}
	if err := cmp.Or(checkKey(key), checkList("input_list", call.InputList)); err != nil {
		return wire.Firing{}, err
	}
	firing := s.eventFiring(name, wire.ByWebhook, "called by "+caller.User, call.InputList, caller.User, cmp.Or(key, rand.Text()))
	firing.Fingerprint, firing.Call = s.fingerprint(call), &store.FiringCall{CausedBy: []string{caller.User}}
	err = s.changeTrigger(ctx, name, func(tx *store.Tx, _ store.TriggerState) error {
		switch first, err := tx.FiringFingerprint(ctx, name, firing.Key); {
		case err != nil || first == firing.Fingerprint:
			return err
		case first != "":
			return wire.Conflictf("this Idempotency-Key has fired the trigger %s already, with another body", name)
		}
		if err := s.dispatcher.Offer(ctx, tx, name, []store.Firing{firing}); err != nil {
			return err
		}
		return auditTrigger(ctx, tx, caller, "fire", entry, "")
	})
	if err == nil {
		firing, err = s.awaitOutcome(ctx, name, firing.Key)
	}
	if err == nil && firing.RunID == 0 && firing.Outcome != wire.FiringPending {
		err = wire.Conflictf("the firing was %s: %s", firing.Outcome, firing.Reason)
	}
	return firing.Firing, err
}

// eventFiring is pending. Two of one source with the same identity are the same event.
func (s *Triggers) eventFiring(name string, source wire.Source, cause string, input []string, identity ...string) store.Firing {
	now := s.store.Now()
	digest := sha256.Sum256([]byte(strings.Join(identity, "\x00")))
	return store.Firing{Key: fmt.Sprintf("%s %x", source, digest[:16]), Input: input, Firing: wire.Firing{
		Trigger: name, Source: source, Cause: cause, ScheduledTime: now, Outcome: wire.FiringPending, At: now,
	}}
}

func (s *Triggers) awaitOutcome(ctx context.Context, name, key string) (store.Firing, error) {
	for timeout := time.After(firingWait); ; {
		turned := s.dispatcher.Turned()
		firing, err := s.store.FiringByKey(ctx, name, key)
		if err != nil || firing.Outcome != wire.FiringPending {
			return firing, err
		}
		select {
		case <-turned:
		case <-time.After(firingPoll):
		case <-timeout:
			return firing, nil
		case <-ctx.Done():
			return firing, ctx.Err()
		}
	}
}
