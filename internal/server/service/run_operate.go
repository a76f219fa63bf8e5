package service

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Operate applies an operation. It returns the request or, for restart, resubmit and rerun, the new
// root. A call that repeats a key does nothing more, and gets the request or the run of the first.
func (s *Runs) Operate(
	ctx context.Context, caller access.Caller, id int64, operation wire.Operation, options wire.Options, key string,
) (wire.Request, error) {
	request, err := s.Find(ctx, caller, id)
	if err != nil {
		return wire.Request{}, err
	}
	ctx = aboutRun(ctx, request.Run)
	if err := cmp.Or(checkKey(key), checkOptions(operation, options)); err != nil {
		return wire.Request{}, err
	}
	if options.Path != "" && decidesApproval(operation) {
		request, err = s.stepAt(ctx, caller, request, options.Path)
		if err != nil {
			return wire.Request{}, err
		}
		id, options.Path = request.ID, ""
	}
	mark := s.markOf(caller, operation, key)
	if request.Applied(mark) && options.Path == "" && !request.Superseded() {
		return s.Get(ctx, caller, id, 0)
	}
	if err := s.requireOperation(ctx, caller, request, operation, options); err != nil {
		return wire.Request{}, err
	}
	if operation.StartsRun() {
		return s.startOnce(ctx, caller, key, []any{id, operation, options}, func() (*scheduler.Admitted, error) {
			return s.admitAgain(ctx, caller, request, operation, options)
		})
	}
	call := engine.Call{
		Request: id, Path: options.Path, Operation: operation, Reason: options.Reason,
		Values: engine.GivenValues(options.Values, options.ListValues), User: caller.User, Groups: caller.Groups,
		MayExecute: s.allows(caller, access.Execute, runObject(request.Header, request.Category)),
	}
	if operation == wire.Retry {
		if err := s.checkAsSubmitter(ctx, caller, request); err != nil {
			return wire.Request{}, err
		}
	}
	step, err := s.scheduler.Operate(ctx, request.Run, call, mark)
	if errors.Is(err, scheduler.ErrSetAside) && options.Path == "" {
		return s.recoverRun(ctx, caller, request, operation, options.Reason)
	}
	if problem := wire.RefusalWith(err, http.StatusForbidden); problem != nil {
		return step, s.deny(ctx, caller, string(operation), request.Header.Runnable.Ref().String(), problem)
	}
	if err != nil {
		return step, err
	}
	return s.withoutHiddenRuns(ctx, caller, step)
}

func decidesApproval(operation wire.Operation) bool {
	return operation == wire.Approve || operation == wire.Reject
}

// stepAt finds the newest request at a path below another.
func (s *Runs) stepAt(ctx context.Context, caller access.Caller, top *store.StoredRequest, path string) (*store.StoredRequest, error) {
	id, err := s.store.RequestAt(ctx, top.Run, strings.Trim(top.Path+"/"+path, "/"))
	if err != nil {
		return nil, err
	} else if id != 0 {
		return s.Find(ctx, caller, id)
	}
	runs, err := s.scheduler.Read(ctx, top.Run)
	if err != nil {
		return nil, err
	}
	step, err := runs[0].Target(engine.Call{Request: top.ID, Path: path})
	if err != nil {
		return nil, err
	}
	return nil, wire.Conflictf("step %s has not started in run %d", step.Path, top.Run)
}

// checkAsSubmitter makes the checks of a run's submission for one who has more of its work run.
func (s *Runs) checkAsSubmitter(ctx context.Context, caller access.Caller, request *store.StoredRequest) error {
	root, err := s.store.Request(ctx, request.Run)
	if err == nil && root == nil {
		err = wire.NotFound("request", request.ID)
	}
	if err == nil {
		err = s.store.ReadInputs(ctx, root)
	}
	if err != nil {
		return err
	}
	header := root.Header.Following(caller.User, caller.Groups)
	header.Trigger, header.Answers = root.Header.Trigger, root.Answers()
	_, err = s.admitHeader(ctx, caller, header, root.Category, nil)
	return err
}

// markOf is what a request remembers of an Idempotency-Key.
func (s *Runs) markOf(caller access.Caller, operation wire.Operation, key string) string {
	if key == "" {
		return ""
	}
	return hex.EncodeToString(s.keyring.Digest(fmt.Appendf(nil, "%s %s %s", caller.User, operation, key))[:8])
}

func checkOptions(operation wire.Operation, options wire.Options) error {
	restart, takesValues := operation == wire.Restart, operation == wire.Restart || operation == wire.Retry
	for _, option := range []struct {
		name, of     string
		given, suits bool
	}{
		{"from", "restart", options.From != "", restart},
		{"skip", "restart", len(options.Skip) > 0, restart},
		{"only", "restart", len(options.Only) > 0, restart},
		{"release", "restart", len(options.Release) > 0, restart},
		{"definitions", "restart", options.Definitions != "", restart},
		{"revision", "restart", options.Revision != 0, restart},
		{"values", "restart and retry", len(options.Values) > 0, takesValues},
		{"list_values", "restart and retry", len(options.ListValues) > 0, takesValues},
		{"path", "the operations on a step", options.Path != "", !operation.StartsRun()},
	} {
		if option.given && !option.suits {
			return wire.Invalidf(option.name, "is an option of %s, not of %s", option.of, operation)
		}
	}
	if options.Force && !operation.StartsRun() {
		return wire.Invalidf("force", "is an option of restart, resubmit and rerun, not of %s", operation)
	}
	return checkLength("reason", options.Reason, maxReasonBytes)
}

// privilegesFor lists what the caller needs on a run's definition for an operation, beyond reading it.
func privilegesFor(caller access.Caller, request *store.StoredRequest, operation wire.Operation, options wire.Options) []string {
	switch {
	case decidesApproval(operation):
		return nil
	case (operation == wire.Hold || operation == wire.Cancel) && submitted(caller, request.Header):
		return nil
	case operation == wire.Skip || operation == wire.Retry || operation == wire.Release:
		return []string{access.Operate, access.Execute}
	case !operation.StartsRun():
		return []string{access.Operate}
	case options.From != "" || options.Definitions == "current",
		len(options.Skip)+len(options.Only)+len(options.Release)+len(options.Values)+len(options.ListValues) > 0:
		return []string{access.Execute, access.Operate}
	}
	return []string{access.Execute}
}

func (s *Runs) requireOperation(
	ctx context.Context, caller access.Caller, request *store.StoredRequest, operation wire.Operation, options wire.Options,
) error {
	if _, err := s.catalog.Fresh(ctx); err != nil {
		return err
	}
	object := runObject(request.Header, request.Category)
	for _, privilege := range privilegesFor(caller, request, operation, options) {
		if err := s.requireOpenly(ctx, caller, privilege, object); err != nil {
			return err
		}
	}
	if !decidesApproval(operation) {
		return nil
	}
	if problem := s.approvalProblem(caller, request); problem != nil && problem.Status == http.StatusForbidden {
		return s.deny(ctx, caller, string(operation), object.String(), problem)
	} else if problem != nil {
		return problem
	}
	return nil
}

// approvalProblem says why the caller cannot decide an approval, or is nil.
func (s *Runs) approvalProblem(caller access.Caller, request *store.StoredRequest) *wire.Problem {
	switch role := request.ApprovalRole(); {
	case role == "":
		return wire.Conflictf("request %d is %s, and does not wait for an approval", request.ID, request.State)
	case !s.catalog.Current().Policy().InRole(caller, role):
		return wire.Problemf(http.StatusForbidden,
			"%s is not a member of roles/%s, whose approval request %d needs", caller, role, request.ID)
	case request.BarsApprover(request.Header, caller.User):
		return wire.Problemf(http.StatusForbidden,
			"%s submitted this run, or caused it or one that it follows from, so another member of roles/%s must decide", caller, role)
	}
	return nil
}
