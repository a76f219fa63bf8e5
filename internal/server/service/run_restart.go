package service

import (
	"context"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// planRestart makes header that of a restart of old, and returns the chain of runs up to old.
func (s *Runs) planRestart(
	ctx context.Context, caller access.Caller, view catalog.View, old *store.StoredRequest,
	header *engine.Header, options wire.Options,
) ([]*engine.Run, error) {
	header.Trigger, header.Release = old.Header.Trigger, old.Header.Release
	options.Release = header.ReleaseWhole(options.Release)
	if err := s.chooseInputs(ctx, caller, view, header, options); err != nil {
		return nil, err
	}
	ids := []int64{old.ID}
	if old.Header.Restart != nil {
		ids = slices.Concat(old.Header.Restart.Chain, ids)
	}
	chain, err := s.scheduler.Read(ctx, ids...)
	if err != nil {
		return nil, err
	}
	plan, _, err := s.scheduler.Plan(ctx, header.Revision)
	if err == nil {
		header.Restart, err = engine.NewRestart(chain, plan, caller.User, options)
	}
	return chain, err
}

// chooseInputs gives the header of a restart the definitions and the values that its options ask for.
func (s *Runs) chooseInputs(
	ctx context.Context, caller access.Caller, view catalog.View, header *engine.Header, options wire.Options,
) error {
	values := engine.GivenValues(options.Values, options.ListValues)
	if len(values) > 0 {
		header.Values = header.Values.With(values)
	}
	if options.Definitions == "current" {
		return s.useCurrent(ctx, caller, view, header)
	} else if len(values) == 0 {
		return nil
	}
	pinned, err := s.catalog.At(ctx, header.Revision)
	if err != nil {
		return err
	}
	return s.checkValues(ctx, caller, pinned, header)
}

// PreviewRestart says what a restart would run and keep. It changes nothing.
func (s *Runs) PreviewRestart(ctx context.Context, caller access.Caller, id int64, options wire.Options) (wire.Preview, error) {
	old, err := s.Find(ctx, caller, id)
	if err == nil {
		err = checkAgain(old, wire.Restart, options)
	}
	if err != nil {
		return wire.Preview{}, err
	}
	preview, _, err := s.previewRestart(ctx, caller, old, options)
	return preview, err
}

// previewRestart also returns the run that it has read.
func (s *Runs) previewRestart(
	ctx context.Context, caller access.Caller, old *store.StoredRequest, options wire.Options,
) (preview wire.Preview, run *engine.Run, err error) {
	view, err := s.catalog.Fresh(ctx)
	if err == nil {
		err = s.store.ReadInputs(ctx, old)
	}
	if err != nil {
		return preview, nil, err
	}
	// As its submitter, so that one who may only read sees it too.
	header := old.Header.Following(old.Header.User, old.Header.Groups)
	header.Force = options.Force
	chain, err := s.planRestart(ctx, caller, view, old, header, options)
	if err != nil {
		return preview, nil, err
	}
	plan, world, err := s.scheduler.Plan(ctx, header.Revision)
	if err == nil {
		preview, err = engine.Preview(header, plan, world, chain, func(definition spec.Ref) ([]need.Execution, error) {
			return s.scheduler.Executions(ctx, definition, header.BusinessDate)
		})
	}
	if err == nil {
		preview.Revision = view.Revision()
		preview.Changed, err = s.changedSince(ctx, view, old.Header)
	}
	return preview, chain[len(chain)-1], err
}
