package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/forecast"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// maxReportDays is a quarter.
const maxReportDays = 93

// Report says how some business dates have gone, in the runs that the caller may read.
func (s *Days) Report(ctx context.Context, caller access.Caller, filter wire.ReportFilter) (wire.Report, error) {
	to, err := s.parseDate(ctx, "to", cmp.Or(filter.To, "today"))
	if err != nil {
		return wire.Report{}, err
	}
	from, err := s.parseDate(ctx, "from", cmp.Or(filter.From, (to-6).String()))
	if err != nil {
		return wire.Report{}, err
	}
	if from > to || to-from >= maxReportDays {
		return wire.Report{}, wire.Invalidf("from", "a report covers 1 to %d days, and %s to %s is not that", maxReportDays, from, to)
	}
	report := wire.Report{
		From: from.String(), To: to.String(), TimeZone: s.store.Zone().String(),
		Days: []wire.ReportDay{}, Deadlines: []wire.ReportDeadline{},
		Failures: []wire.ReportFailure{}, Operations: []wire.ReportOperation{}, Growing: []wire.ReportGrowth{},
	}
	var flows []spec.Ref
	err = s.forecaster.PlayEach(ctx, from, to, func(played *forecast.Forecast) error {
		var ids []int64
		for _, run := range played.Runs {
			ids, flows = append(ids, run.StoredID()), append(flows, run.Header.Runnable.Ref())
		}
		operations, err := s.store.Operations(ctx, ids)
		played.AddTo(&report, operations, s.reader(caller))
		return err
	})
	if err != nil {
		return report, err
	}
	all, err := s.durationsOf(ctx, caller, flows)
	for _, durations := range all {
		for _, growth := range forecast.Growth(durations, report.To) {
			growth.Category = s.catalog.Current().Object(durations.Ref().Kind, durations.Ref().Name).Category
			report.Growing = append(report.Growing, growth)
		}
	}
	slices.SortStableFunc(report.Growing, func(a, b wire.ReportGrowth) int {
		return cmp.Compare(b.Lately-b.Before, a.Lately-a.Before)
	})
	return report, err
}

// Durations lists the history that forecasts go by, for the jobs and job sets that the caller may read.
func (s *Days) Durations(ctx context.Context, caller access.Caller, paging wire.Paging) (page wire.Page[wire.Durations], err error) {
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return page, err
	}
	var flows []spec.Ref
	for _, kind := range []spec.Kind{spec.JobSets, spec.Jobs} { // in the order of their selectors
		for entry := range view.All(kind) {
			if entry.Ref().String() > paging.Cursor && s.allows(caller, access.Read, entry.Object()) {
				flows = append(flows, entry.Ref())
			}
		}
	}
	if size := pageSize(paging); len(flows) > size {
		flows, page.NextCursor = flows[:size], flows[size-1].String()
	}
	page.Items, err = s.durationsOf(ctx, caller, flows)
	return page, err
}

func (s *Days) durationsOf(ctx context.Context, caller access.Caller, flows []spec.Ref) ([]wire.Durations, error) {
	flows = slices.DeleteFunc(flows, func(ref spec.Ref) bool { return !s.allowsOn(caller, access.Read, ref) })
	found, err := s.forecaster.Durations(ctx, s.catalog.Current(), flows)
	return append([]wire.Durations{}, found...), err
}

// WatchDeadlines raises at_risk and deadline_missed until the context ends.
func (s *Days) WatchDeadlines(ctx context.Context) { s.forecaster.Watch(ctx) }
