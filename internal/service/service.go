// Package service has each use case once: it checks access, acts, and audits.
//
// A refusal is a *wire.Problem. Any other error is a failure of the server or of its database.
package service

import (
	"log/slog"
	"math"
	"strconv"

	"github.com/tejun-scheduler/tejun/internal/catalog"
	"github.com/tejun-scheduler/tejun/internal/scheduler"
	"github.com/tejun-scheduler/tejun/internal/secret"
	"github.com/tejun-scheduler/tejun/internal/store"
	"github.com/tejun-scheduler/tejun/internal/trigger"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Config is what a service is built on.
type Config struct {
	Store     *store.Store
	Catalog   *catalog.Catalog
	Keyring   *secret.Keyring
	Scheduler *scheduler.Scheduler
	Triggers  *trigger.Dispatcher
	Logger    *slog.Logger

	PublicURL string // with no slash at its end
	OIDC      OIDCConfig
	LogCap    int64  // the bytes kept of an attempt's log
	FilesDir  string // what put_file may copy from
}

// A Service is all that callers can ask of one server.
type Service struct {
	store     *store.Store
	catalog   *catalog.Catalog
	keyring   *secret.Keyring
	scheduler *scheduler.Scheduler
	log       *slog.Logger

	config Config

	editing   chan struct{} // held during an edit, so that its waiters hold no connection
	saveHooks []SaveHook

	tokens     tokenCache
	oidc       *oidcVerifier
	strangers  strangerLog
	standing   standingCache
	categories categoryCache
}

// New makes a service.
func New(config Config) *Service {
	return &Service{
		store: config.Store, catalog: config.Catalog, keyring: config.Keyring, log: config.Logger, config: config,
		scheduler: config.Scheduler, saveHooks: []SaveHook{moveRuns},
		editing: make(chan struct{}, 1),
		oidc:    &oidcVerifier{config: config.OIDC},
	}
}

// Unavailable reports whether an error is an outage of the database, so that the call may be tried again.
func Unavailable(err error) bool { return store.Unavailable(err) }

const defaultPageSize = 100

func pageSize(paging wire.Paging) int {
	if paging.Limit == 0 {
		return defaultPageSize
	}
	return paging.Limit
}

// pageOf makes a page from rows that were read with a limit of size+1.
func pageOf[Row, Item any](rows []Row, size int, cursor func(Row) string, item func(Row) Item) wire.Page[Item] {
	page := wire.Page[Item]{Items: make([]Item, min(len(rows), size))}
	for i := range page.Items {
		page.Items[i] = item(rows[i])
	}
	if len(rows) > size {
		page.NextCursor = cursor(rows[size-1])
	}
	return page
}

// cursorBefore reads the cursor of a list that runs from the highest number down.
func cursorBefore(paging wire.Paging) (int64, error) {
	if paging.Cursor == "" {
		return math.MaxInt64, nil
	}
	before, err := strconv.ParseInt(paging.Cursor, 10, 64)
	if err != nil {
		return 0, wire.Invalidf("cursor", "is not the next_cursor of a page of this list")
	}
	return before, nil
}
