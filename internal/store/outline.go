package store

import (
	"context"
	"encoding/json"

	"github.com/tejun-scheduler/tejun/internal/outline"
)

// OutlineNodes reads the shape of a run, parents first. A record's JSON starts with its parent,
// so the rest of it is neither parsed nor sent.
func (s *Store) OutlineNodes(ctx context.Context, root int64) ([]outline.Node, error) {
	return collect(ctx, s.db, func(n *outline.Node) []any { return []any{&n.ID, &n.ParentID, (*string)(&n.State)} }, `
		SELECT id, CASE WHEN id = root_id THEN 0 ELSE split_part(substr(data, length('{"parent":') + 1, 20), ',', 1)::bigint END, state
		FROM requests WHERE root_id = $1 ORDER BY seq`, root)
}

// RequestAt returns the id of the request at a path of a run, or 0.
func (s *Store) RequestAt(ctx context.Context, root int64, path string) (int64, error) {
	quoted, err := json.Marshal(path)
	if err != nil {
		return 0, err
	}
	// The path follows the parent, and so is told from a value that happens to be called path.
	ids, err := collect(ctx, s.db, single[int64], `
		SELECT id FROM requests WHERE root_id = $1 AND starts_with(substr(data, strpos(data, ',')), ',"path":' || $2)
		ORDER BY seq LIMIT 1`, root, string(quoted))
	if len(ids) == 0 {
		return 0, err
	}
	return ids[0], err
}
