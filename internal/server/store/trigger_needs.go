package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/need"
)

// readEarlierNeeds tells the active runs that others wait behind what they need of earlier business dates.
func (s *Store) readEarlierNeeds(ctx context.Context, backlogs map[string]*Backlog) error {
	active := map[int64]*ActiveRun{}
	var ids pq.Int64Array
	for _, backlog := range backlogs {
		for i := 0; i < len(backlog.Active) && len(backlog.Waiting)+len(backlog.Again) > 0; i++ {
			run := &backlog.Active[i]
			active[run.ID], ids = run, append(ids, run.ID)
		}
	}
	if ids == nil {
		return nil
	}
	// In the C collation, 0 follows /.
	return eachRow(ctx, s.db, `
		SELECT DISTINCT root_id, name, (SELECT `+dateText+` FROM runs WHERE id = root_id) FROM signposts
		WHERE kind = 'queue' AND name >= 'run/' AND name < 'run0' AND root_id = ANY($1)`, []any{ids}, func(rows *sql.Rows) error {
		var id int64
		var queue string
		var ownDate sql.NullString
		err := rows.Scan(&id, &queue, &ownDate)
		for _, n := range need.ParseQueue(queue) {
			if n.BusinessDate < ownDate.String {
				active[id].EarlierNeeds = append(active[id].EarlierNeeds, n.Subject)
			}
		}
		return err
	})
}

// readNeededFirings adds to a backlog the queued firings of the dates that its active runs need, however far back
// in their lines they are. They go first, or each would wait for the other for ever.
func (s *Store) readNeededFirings(ctx context.Context, trigger string, backlog *Backlog) error {
	var latest string
	for _, run := range backlog.Active {
		for _, needed := range run.EarlierNeeds {
			latest = max(latest, needed.BusinessDate)
		}
	}
	if latest == "" || len(backlog.Waiting) < QueuedLimit {
		return nil
	}
	needed, err := collect(ctx, s.db, func(w *WaitingFiring) []any { return append(w.fields(), &w.State, &w.Gated) }, `
		SELECT `+firingColumns+`, r.state, r.gated
		FROM firings f, LATERAL (SELECT state, gated FROM runs WHERE id = f.run_id LIMIT 1) r
		WHERE f.trigger = $1 AND f.outcome = 'queued' AND f.source <> 'again' AND f.business_date <= $2
		ORDER BY f.id LIMIT $3`, trigger, latest, QueuedLimit)
	all := slices.Concat(backlog.Waiting, needed)
	slices.SortStableFunc(all, func(a, b WaitingFiring) int { return cmp.Compare(a.ID, b.ID) })
	backlog.Waiting = slices.CompactFunc(all, func(a, b WaitingFiring) bool { return a.ID == b.ID })
	return err
}
