package store

import (
	"context"

	"github.com/lib/pq"
)

// A FiredFile is what is known of a path, size and time that has fired a trigger.
type FiredFile struct {
	Trigger string `json:"trigger"`
	Key     string `json:"key"`
	Stamp   int64  `json:"stamp"`  // the latest reported; 0 if none has been
	Digest  string `json:"digest"` // empty if no agent has read it
	Gone    bool   `json:"gone"`
}

// FiredFiles reads those of a trigger that have some keys.
func (t *Tx) FiredFiles(ctx context.Context, trigger string, keys []string) ([]FiredFile, error) {
	return collect(ctx, t, func(f *FiredFile) []any { return []any{&f.Trigger, &f.Key, &f.Stamp, &f.Digest, &f.Gone} },
		`SELECT trigger, key, stamp, digest, gone FROM fired_files WHERE trigger = $1 AND key = ANY($2)`,
		trigger, pq.StringArray(keys))
}

// SaveFiredFiles adds or replaces some.
func (t *Tx) SaveFiredFiles(ctx context.Context, files []FiredFile) error {
	return execRows(ctx, t, `
		INSERT INTO fired_files AS f SELECT * FROM json_populate_recordset(NULL::fired_files, $1)
		ON CONFLICT (trigger, key) DO UPDATE SET stamp = excluded.stamp, digest = excluded.digest, gone = excluded.gone
		WHERE f IS DISTINCT FROM excluded`, files)
}
