package store

import (
	"context"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A DeadlineAlert is an event about one step on one business date.
type DeadlineAlert struct {
	BusinessDate string `json:"business_date"`
	Definition   string `json:"definition"`
	Path         string `json:"path"`
	Event        string `json:"event"`
}

// ClaimAlerts records some alerts, and returns those that no server had recorded before.
func (t *Tx) ClaimAlerts(ctx context.Context, alerts []DeadlineAlert) ([]DeadlineAlert, error) {
	return collect(ctx, t, func(a *DeadlineAlert) []any { return []any{&a.BusinessDate, &a.Definition, &a.Path, &a.Event} }, `
		WITH given AS (
			SELECT *, encode(sha256(convert_to(path, 'UTF8')), 'hex') AS path_digest
			FROM json_to_recordset($1) a (business_date date, definition text, path text, event text)),
		claimed AS (
			INSERT INTO deadline_alerts (business_date, definition, path_digest, event)
			SELECT business_date, definition, path_digest, event FROM given ORDER BY 1, 2, 3, 4
			ON CONFLICT DO NOTHING RETURNING business_date, definition, path_digest, event)
		SELECT `+dateText+`, definition, path, event FROM claimed JOIN given USING (business_date, definition, path_digest, event)`,
		asJSON(alerts))
}

// ForgetAlerts deletes the records of alerts whose deadlines are long past.
func (s *Store) ForgetAlerts(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM deadline_alerts WHERE at < now() - interval '400 days'`)
	return err
}

// UnfinishedDates lists the business dates on which some definitions have unfinished runs.
func (s *Store) UnfinishedDates(ctx context.Context, definitions []string) ([]string, error) {
	return collect(ctx, s.db, single[string],
		`SELECT DISTINCT `+dateText+` FROM runs WHERE state = ANY($1) AND definition || '' = ANY($2)`,
		stateArray(spec.UnfinishedStates), pq.StringArray(definitions))
}

// AgentSlots lists, for each agent process, whether it is there and how many tasks it can run at once, by pool.
func (s *Store) AgentSlots(ctx context.Context) ([]AgentProcess, error) {
	return collect(ctx, s.db, func(p *AgentProcess) []any {
		return []any{&p.Agent, &p.Lost, &p.SeenAt, &p.LeftAt, fromJSON{&p.Slots}}
	}, `SELECT agent, lost, seen_at, left_at, slots FROM agent_processes`)
}
