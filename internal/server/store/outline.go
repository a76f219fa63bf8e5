package store

import (
	"context"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/internal/rules/outline"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// OutlineNodes reads the shape of a run down to a path and below it, parents first, without what has been superseded.
func (s *Store) OutlineNodes(ctx context.Context, root int64, path string) ([]outline.Node, error) {
	path = wire.Storable(path)
	return collect(ctx, s.db, func(n *outline.Node) []any { return []any{&n.ID, &n.ParentID, &n.Path, (*string)(&n.State)} },
		`SELECT id, parent_id, path, state FROM requests
		WHERE root_id = $1 AND NOT superseded AND ($2 = '' OR path = ANY($3) OR starts_with(path, $2 || '/')) ORDER BY seq`,
		root, path, pq.StringArray(append(need.PathsDownTo(path), "")))
}

// RequestAt returns the id of the newest request at a path of a run, or 0.
func (s *Store) RequestAt(ctx context.Context, root int64, path string) (int64, error) {
	ids, err := collect(ctx, s.db, single[int64],
		`SELECT id FROM requests WHERE root_id = $1 AND path = $2 ORDER BY superseded, seq DESC LIMIT 1`, root, wire.Storable(path))
	if len(ids) == 0 {
		return 0, err
	}
	return ids[0], err
}
