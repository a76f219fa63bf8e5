package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"github.com/tejun-scheduler/tejun/server/wire"
)

func triggerPath(name, part string) string {
	return "/v1/triggers/" + url.PathEscape(name) + "/" + part
}

// PreviewSchedule says when a trigger would fire. It saves nothing.
func (c *Client) PreviewSchedule(ctx context.Context, preview wire.SchedulePreview) (times wire.Times, err error) {
	err = c.Do(ctx, http.MethodPost, "/v1/schedule-preview", preview, &times, Repeatable())
	return times, err
}

// TriggerStatus says what a trigger is doing.
func (c *Client) TriggerStatus(ctx context.Context, name string) (status wire.TriggerStatus, err error) {
	err = c.Do(ctx, http.MethodGet, triggerPath(name, "status"), nil, &status)
	return status, err
}

// TriggerStatuses yields the status of every trigger, by name.
func (c *Client) TriggerStatuses(ctx context.Context) iter.Seq2[wire.TriggerStatus, error] {
	return Items[wire.TriggerStatus](ctx, c, "/v1/trigger-statuses", nil)
}

// TriggerTimes lists some of a saved trigger's times.
func (c *Client) TriggerTimes(ctx context.Context, name string, horizon wire.Horizon) (times wire.Times, err error) {
	err = c.Do(ctx, http.MethodGet, triggerPath(name, "times"), nil, &times, Query(queryOf(horizon)))
	return times, err
}

// Firings yields a trigger's firings, newest first.
func (c *Client) Firings(ctx context.Context, name string) iter.Seq2[wire.Firing, error] {
	return Items[wire.Firing](ctx, c, triggerPath(name, "firings"), nil)
}

// Pause stops a trigger from firing.
func (c *Client) Pause(ctx context.Context, name, reason string) (status wire.TriggerStatus, err error) {
	err = c.Do(ctx, http.MethodPost, triggerPath(name, "pause"), wire.Pause{Reason: reason}, &status, Repeatable())
	return status, err
}

// Unpause lets a paused trigger fire again.
func (c *Client) Unpause(ctx context.Context, name, reason string) (status wire.TriggerStatus, err error) {
	err = c.Do(ctx, http.MethodPost, triggerPath(name, "unpause"), wire.Pause{Reason: reason}, &status, Repeatable())
	return status, err
}

// Backfill submits the times of a past range whose work is not done, once however many tries it takes.
func (c *Client) Backfill(
	ctx context.Context, name string, request wire.Backfill, options ...Option,
) (result wire.Backfilled, err error) {
	err = c.Do(ctx, http.MethodPost, triggerPath(name, "backfill"), request, &result, withKey(options)...)
	return result, err
}

// Order makes a business date's runs ahead of their times, and returns them. A repeat returns the same runs.
func (c *Client) Order(ctx context.Context, name string, order wire.Order) ([]wire.Request, error) {
	var runs wire.Page[wire.Request]
	err := c.Do(ctx, http.MethodPost, triggerPath(name, "order"), order, &runs, Repeatable())
	return runs.Items, err
}

// Fire fires a webhook trigger, once however many tries it takes.
func (c *Client) Fire(ctx context.Context, name string, call wire.Fire, options ...Option) (firing wire.Firing, err error) {
	err = c.Do(ctx, http.MethodPost, triggerPath(name, "fire"), call, &firing, withKey(options)...)
	return firing, err
}

// Deliveries yields how a notification's messages have fared, newest first.
func (c *Client) Deliveries(ctx context.Context, notification string) iter.Seq2[wire.Delivery, error] {
	return Items[wire.Delivery](ctx, c, "/v1/notifications/"+url.PathEscape(notification)+"/deliveries", nil)
}
