package service

import (
	"context"
	"net/http"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// An Offer is a request with what the caller can do to it now. A step whose turn has not come has no ID.
type Offer struct {
	wire.Request
	Operations     []wire.Operation
	MayGiveOptions bool // to a restart
	MayNote        bool
	MayAcknowledge bool
	Unfit          bool   // it is on hold because its earlier result does not fit
	Objection      string // why the caller cannot decide the approval that it waits for
}

// Offer says what the caller can do to a request.
func (s *Runs) Offer(ctx context.Context, caller access.Caller, id int64) (Offer, error) {
	return s.OfferAt(ctx, caller, id, "")
}

// OfferAt is Offer for the step at a path below a request, whether or not it has started.
func (s *Runs) OfferAt(ctx context.Context, caller access.Caller, id int64, path string) (Offer, error) {
	request, err := s.Find(ctx, caller, id)
	if err != nil {
		return Offer{}, err
	}
	if path != "" {
		step, err := s.stepAt(ctx, caller, request, path)
		if wire.RefusalWith(err, http.StatusConflict) != nil || err == nil && step.Superseded() {
			return s.offerAhead(ctx, caller, request, path)
		} else if err != nil {
			return Offer{}, err
		}
		request = step
	}
	if err := s.inherit(ctx, request.Record); err != nil {
		return Offer{}, err
	}
	offers, err := s.Offers(ctx, caller, []store.StoredRequest{*request})
	return offers[0], err
}

// offerAhead describes a step that had no request a moment ago.
func (s *Runs) offerAhead(ctx context.Context, caller access.Caller, top *store.StoredRequest, path string) (Offer, error) {
	runs, err := s.scheduler.Read(ctx, top.Run)
	if err != nil {
		return Offer{}, err
	}
	step, err := runs[0].Target(engine.Call{Request: top.ID, Path: path})
	if err != nil {
		return Offer{}, err
	} else if step.ID != 0 {
		return s.Offer(ctx, caller, step.ID)
	}
	offer := Offer{Request: runs[0].Request(step)}
	for _, operation := range wire.Operations {
		if runs[0].InvitesAhead(step, operation) && s.mayOperate(caller, top, operation, wire.Options{}) {
			offer.Operations = append(offer.Operations, operation)
		}
	}
	return offer, nil
}

// Offers is Offer for requests that the caller may read.
func (s *Runs) Offers(ctx context.Context, caller access.Caller, stored []store.StoredRequest) ([]Offer, error) {
	shown, err := s.ShowExplained(ctx, caller, stored)
	offers := make([]Offer, len(stored))
	for i := range stored {
		request := &stored[i]
		operates := s.allows(caller, access.Operate, runObject(request.Header, request.Category))
		troubled := request.CountsAsFailed() || slices.Contains(store.Acknowledgeable, request.State)
		offers[i] = Offer{
			Request: shown[i], Operations: s.operationsOn(caller, request), Unfit: request.Unfit(),
			MayGiveOptions: s.mayOperate(caller, request, wire.Restart, anyRestartOptions),
			MayNote:        operates || submitted(caller, request.Header),
			MayAcknowledge: operates && troubled && request.Parent == 0 && request.Acknowledged == nil && request.RestartedBy == 0,
		}
		if problem := s.approvalProblem(caller, request); problem != nil && request.ApprovalRole() != "" {
			offers[i].Objection = problem.Detail
		}
		// A run is not started again while one of its steps may still be running.
		if err == nil && slices.ContainsFunc(offers[i].Operations, wire.Operation.StartsRun) {
			var doubted []store.HeldAttempt
			doubted, err = s.store.InDoubtIn(ctx, request.Run)
			if len(doubted) > 0 {
				offers[i].Operations = slices.DeleteFunc(offers[i].Operations, wire.Operation.StartsRun)
			}
		}
	}
	return offers, err
}

// anyRestartOptions is for asking whether a caller may restart with options, whichever they are.
var anyRestartOptions = wire.Options{From: "a step"}

// SkipEffect says what else a skip of a step would change.
func (s *Runs) SkipEffect(ctx context.Context, caller access.Caller, run int64, path string) (wire.Effect, error) {
	if _, err := s.findBy(ctx, caller, run, s.store.BareRequest); err != nil {
		return wire.Effect{}, err
	}
	return s.scheduler.SkipEffect(ctx, run, path)
}

// operationsOn lists the operations that suit a request's state and that the caller may use.
func (s *Runs) operationsOn(caller access.Caller, request *store.StoredRequest) []wire.Operation {
	return slices.DeleteFunc(slices.Clone(wire.Operations), func(operation wire.Operation) bool {
		suits := request.Invites(operation) && (!request.RunEnded || operation == wire.ConfirmStopped)
		switch {
		case decidesApproval(operation):
			suits = s.approvalProblem(caller, request) == nil
		case operation == wire.Restart && s.mayOperate(caller, request, operation, anyRestartOptions):
			suits = checkAgain(request, operation, anyRestartOptions) == nil
		case operation.StartsRun():
			suits = checkAgain(request, operation, wire.Options{}) == nil
		}
		return !suits || !s.mayOperate(caller, request, operation, wire.Options{})
	})
}

func (s *Runs) mayOperate(caller access.Caller, request *store.StoredRequest, operation wire.Operation, options wire.Options) bool {
	return !slices.ContainsFunc(privilegesFor(caller, request, operation, options), func(privilege string) bool {
		return !s.allows(caller, privilege, runObject(request.Header, request.Category))
	})
}
