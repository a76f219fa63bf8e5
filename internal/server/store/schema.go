package store

import (
	"context"
	"embed"
	"io/fs"
	"net/http"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/tejun-scheduler/tejun/internal/common/backoff"
	"github.com/tejun-scheduler/tejun/server/wire"
)

//go:embed migrations/*.sql
var embedded embed.FS

// migrations are the files that make the schema.
var migrations, _ = fs.Sub(embedded, "migrations") // it fails only for a malformed name

const (
	readSchemaVersion   = `SELECT coalesce(max(version_id), 0) FROM goose_db_version`
	schemaCheckInterval = time.Second
)

// A schema is the layout of the database that this server knows. Its version is the number of its last migration.
type schema struct {
	migrations fs.FS
	version    int64

	superseded context.Context //nolint:containedctx // it is a signal with a cause
	supersede  context.CancelCauseFunc
}

func newSchema(migrations fs.FS) *schema {
	s := &schema{migrations: migrations}
	s.superseded, s.supersede = context.WithCancelCause(context.Background())
	names, _ := fs.Glob(migrations, "*.sql") // it fails only for a malformed pattern
	for _, name := range names {
		number, _ := goose.NumericComponent(name) // goose reports a bad name when it migrates
		s.version = max(s.version, number)
	}
	return s
}

// check refuses a database that a newer version has migrated. The refusal stands until the server stops.
func (s *schema) check(found int64) error {
	if found > s.version {
		s.supersede(wire.Problemf(http.StatusServiceUnavailable,
			"the database has schema version %d and this tejun knows only up to %d; upgrade tejun", found, s.version))
	}
	return context.Cause(s.superseded)
}

// Superseded ends once a newer version has migrated the database. Its cause is a refusal that names both versions.
func (s *Store) Superseded() context.Context { return s.schema.superseded }

// checkSchema finds out now whether the store is superseded.
func (s *Store) checkSchema(ctx context.Context) error {
	var found int64
	if err := s.db.GetContext(ctx, &found, readSchemaVersion); err != nil {
		return err
	}
	return s.schema.check(found)
}

func (s *Store) watchSchema(ctx context.Context) {
	for s.schema.superseded.Err() == nil && backoff.Sleep(ctx, schemaCheckInterval) {
		_ = s.checkSchema(ctx) // an outage is reported by the calls that it fails
		_ = s.checkTimeline(ctx)
	}
}
