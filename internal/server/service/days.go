package service

import (
	"context"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/forecast"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/internal/server/forecaster"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Days forecasts business dates, and reports on those that have passed.
type Days struct {
	*core
	runs       *Runs
	forecaster *forecaster.Forecaster
}

// Day gives the runs of a business date that the caller may read, made or to come. The date may be "today".
func (s *Days) Day(ctx context.Context, caller access.Caller, text string) (day wire.Day, err error) {
	date, err := s.parseDate(ctx, "date", text)
	if err != nil {
		return day, err
	}
	err = s.forecaster.PlayEach(ctx, date, date, func(played *forecast.Forecast) error {
		err := played.AddLateEnds()
		day = played.Day(s.reader(caller))
		return err
	})
	return day, err
}

// Deadlines is today's Day, as far as it takes to judge the deadlines. It may be as old as the last look at those.
func (s *Days) Deadlines(ctx context.Context, caller access.Caller) (wire.Day, error) {
	return s.forecaster.Deadlines(ctx, s.reader(caller))
}

func (s *Days) reader(caller access.Caller) forecast.Reader {
	return func(header *engine.Header, category string) bool { return s.runs.MayRead(caller, header, category) }
}

func (s *Days) parseDate(ctx context.Context, location, text string) (schedule.Date, error) {
	if text == "today" {
		view, err := s.catalog.Fresh(ctx)
		if err != nil {
			return 0, err
		}
		return s.forecaster.Today(view), nil
	}
	date, err := forecast.ParseDate(text)
	if err != nil {
		return 0, wire.Invalidf(location, "%v", err)
	}
	return date, nil
}
