package api

import (
	"encoding/json"
	"net/http"

	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register((*Server).triggerRoutes) }

// A rawPreview leaves its trigger for the service to decode, since it may lack what a saved one needs.
type rawPreview struct {
	Trigger json.RawMessage `json:"trigger" required:"true"`
	wire.Horizon
}

func (s *Server) triggerRoutes() {
	const one = "/v1/triggers/{name}"

	add(s, route{
		Method: http.MethodPost, Path: "/v1/schedule-preview",
		Summary: "Say when a trigger would fire, without saving it", Body: wire.SchedulePreview{},
	}, func(c *call, preview rawPreview) (wire.Times, error) {
		return s.services.Triggers.PreviewSchedule(c.ctx, c.caller, preview.Trigger, preview.Horizon)
	})

	add(s, route{Method: http.MethodGet, Path: "/v1/trigger-statuses", Summary: "List what each trigger is doing"},
		func(c *call, filter wire.DefinitionFilter) (wire.Page[wire.TriggerStatus], error) {
			return s.services.Triggers.Statuses(c.ctx, c.caller, filter)
		})

	add(s, route{Method: http.MethodGet, Path: one + "/status", Summary: "Say what a trigger is doing"},
		func(c *call, _ none) (wire.TriggerStatus, error) {
			return s.services.Triggers.Status(c.ctx, c.caller, c.Param("name"))
		})

	add(s, route{Method: http.MethodGet, Path: one + "/times", Summary: "List a trigger's coming times"},
		func(c *call, horizon wire.Horizon) (wire.Times, error) {
			return s.services.Triggers.Times(c.ctx, c.caller, c.Param("name"), horizon)
		})

	add(s, route{Method: http.MethodGet, Path: one + "/firings", Summary: "List a trigger's firings, newest first"},
		func(c *call, paging wire.Paging) (wire.Page[wire.Firing], error) {
			return s.services.Triggers.Firings(c.ctx, c.caller, c.Param("name"), paging)
		})

	summaries := map[string]string{"pause": "Stop a trigger from firing", "unpause": "Let a paused trigger fire again"}
	for action, summary := range summaries {
		add(s, route{Method: http.MethodPost, Path: one + "/" + action, Summary: summary},
			func(c *call, pause wire.Pause) (wire.TriggerStatus, error) {
				return s.services.Triggers.SetPaused(c.ctx, c.caller, c.Param("name"), action == "pause", pause.Reason)
			})
	}

	add(s, route{Method: http.MethodPost, Path: one + "/backfill",
		Summary: "Submit, in order, the times of a past range whose work is not done",
		Headers: map[string]string{idempotencyKey: "Calls with force that repeat a key submit each time once between them."}},
		func(c *call, request wire.Backfill) (wire.Backfilled, error) {
			return s.services.Triggers.Backfill(c.ctx, c.caller, c.Param("name"), request, c.GetHeader(idempotencyKey))
		})

	add(s, route{Method: http.MethodPost, Path: one + "/order", Summary: "Make a business date's runs now, to wait for their times"},
		func(c *call, order wire.Order) (wire.Page[wire.Request], error) {
			return s.services.Triggers.Order(c.ctx, c.caller, c.Param("name"), order)
		})

	add(s, route{
		Method: http.MethodPost, Path: one + "/fire", Summary: "Fire a webhook trigger; 409 if the firing is skipped or refused",
		Headers: map[string]string{
			idempotencyKey: "A call that repeats a key gets the firing of the first, or with another body a 409.",
		},
	}, func(c *call, fire wire.Fire) (wire.Firing, error) {
		return s.services.Triggers.Fire(c.ctx, c.caller, c.Param("name"), fire, c.GetHeader(idempotencyKey))
	})

	add(s, route{
		Method: http.MethodGet, Path: "/v1/notifications/{name}/deliveries",
		Summary: "List how a notification's messages have fared, newest first",
	}, func(c *call, paging wire.Paging) (wire.Page[wire.Delivery], error) {
		return s.services.Definitions.Deliveries(c.ctx, c.caller, c.Param("name"), paging)
	})

	add(s, route{
		Method: http.MethodGet, Path: "/v1/agent/watches",
		Summary: "List the file triggers that the calling agent is to watch for", Who: forAgents,
	}, func(c *call, _ none) (wire.FileWatches, error) {
		return s.services.Triggers.FileWatches(c.ctx, c.caller)
	})

	add(s, route{
		Method: http.MethodGet, Path: "/v1/agent/watch-login",
		Summary: "Learn how to reach the host or the bucket of a watch", Who: forAgents,
	}, func(c *call, watch wire.WatchName) (*wire.Remote, error) {
		return s.services.Triggers.WatchLogin(c.ctx, c.caller, watch)
	})

	add(s, route{Method: http.MethodPost, Path: "/v1/agent/files", Summary: "Report files that a watch has found", Who: forAgents},
		func(c *call, report wire.FileReport) (none, error) {
			return none{}, s.services.Triggers.ReportFiles(c.ctx, c.caller, report)
		})
}
