package store

import (
	"context"

	"github.com/lib/pq"
)

// NextTriggerStates reads the states of the triggers whose next times come first: among some, or with nil among all.
func (s *Store) NextTriggerStates(ctx context.Context, among []string, limit int) ([]TriggerState, error) {
	return collect(ctx, s.db, (*TriggerState).fields, `SELECT `+triggerStateColumns+` FROM trigger_states
		WHERE next_at IS NOT NULL AND ($1::text[] IS NULL OR name = ANY($1)) ORDER BY next_at, name LIMIT $2`, pq.StringArray(among), limit)
}
