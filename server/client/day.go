package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// Day returns the forecast of a business date, such as 2027-03-31. With "today" it is that of the day in progress.
func (c *Client) Day(ctx context.Context, date string) (day wire.Day, err error) {
	err = c.Do(ctx, http.MethodGet, "/v1/days/"+url.PathEscape(date), nil, &day)
	return day, err
}

// Report says how some business dates have gone.
func (c *Client) Report(ctx context.Context, filter wire.ReportFilter) (report wire.Report, err error) {
	err = c.Do(ctx, http.MethodGet, "/v1/report", nil, &report, Query(queryOf(filter)))
	return report, err
}

// Durations yields the history that forecasts go by, for each job and job set that has been run.
func (c *Client) Durations(ctx context.Context) iter.Seq2[wire.Durations, error] {
	return Items[wire.Durations](ctx, c, "/v1/durations", nil)
}
