package service

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Steps lists the executions in the runs that the caller may read, newest first.
func (s *Runs) Steps(ctx context.Context, caller access.Caller, filter wire.StepFilter) (page wire.Page[wire.Request], err error) {
	f, err := parseStepFilter(filter)
	if err != nil {
		return page, err
	}
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return page, err
	}
	f.Readable, err = s.Readable(ctx, caller, view)
	if err != nil {
		return page, err
	}
	found, next, err := s.store.Steps(ctx, f)
	if err != nil {
		return page, err
	}
	if size := withinBudget(found, len(found)); size < len(found) {
		found, next = found[:size], store.PositionOf(found[size].RunRow)
	}
	if next != (store.StepPosition{}) {
		page.NextCursor = fmt.Sprintf("%d-%d-%d", next.Created, next.Run, next.Seq)
	}
	page.Items, err = s.Show(ctx, caller, found)
	return page, err
}

func parseStepFilter(filter wire.StepFilter) (store.StepFilter, error) {
	f := store.StepFilter{
		Definitions: definitionsNamed(filter.Job, filter.JobSet), BusinessDate: filter.BusinessDate,
		Agent: filter.Agent, Target: filter.Target, Application: filter.Application, Limit: pageSize(filter.Paging),
	}
	states, statesErr := statesNamed(filter.State)
	for _, state := range states {
		f.States = append(f.States, spec.State(state))
	}
	since, until, err := parseSpan(filter.Since, filter.Until)
	if err := cmp.Or(err, statesErr, checkDate("business_date", filter.BusinessDate)); err != nil {
		return f, err
	}
	f.Since = engine.At(since)
	if !until.IsZero() {
		f.Until = max(engine.At(until), 2) // nothing is from 1970 or before, and zero would mean no bound
	}
	if filter.Cursor != "" {
		from := &f.From
		_, err := fmt.Sscanf(filter.Cursor, "%16d-%d-%d", &from.Created, &from.Run, &from.Seq)
		if err != nil || from.Created <= 0 || from.Seq < 0 || from.Seq > math.MaxInt32 {
			return f, errCursor
		}
	}
	return f, nil
}
