// Package store holds all of Tejun's SQL, and its migrations.
package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	maxConnections = 20
	connectTimeout = 10 * time.Second
)

// A Store is a server's connection to PostgreSQL.
type Store struct {
	db  *sqlx.DB
	url string

	zone *time.Location // the site's

	lookups    *lookups
	bulk       *sql.DB // for logs and transfers
	logGarbage logGarbage

	schema   *schema
	timeline *timeline
	clock    clock
	bus      bus

	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open connects to PostgreSQL and brings its schema up to date.
func Open(ctx context.Context, url string) (*Store, error) {
	return open(ctx, url, silencePatience, newSchema(migrations))
}

// InTxAsIs runs one transaction on a database without migrating it, so f must suit every earlier schema.
// A newer one is refused.
func InTxAsIs(ctx context.Context, url string, f func(tx *Tx) error) error {
	s, _, err := connect(ctx, url, silencePatience, newSchema(migrations))
	if err != nil {
		return err
	}
	return errors.Join(s.InTx(ctx, f), s.db.Close())
}

// connect makes a store that has reached PostgreSQL, and does nothing in the background.
func connect(ctx context.Context, url string, patience time.Duration, schema *schema) (*Store, connector, error) {
	config, url, err := readURL(url)
	if err != nil {
		return nil, connector{}, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	config.BinaryParameters = false // commits send text as bytes
	sessions := connector{config, &watch{patience: patience}, schema, newTimeline()}
	s := &Store{db: sqlx.NewDb(sql.OpenDB(sessions), "postgres"), url: url, schema: schema, timeline: sessions.timeline}
	s.db.SetMaxOpenConns(maxConnections)
	s.db.SetMaxIdleConns(maxConnections)

	if err := s.setClock(ctx); err != nil {
		if newer := wire.Refusal(err); newer != nil {
			return nil, connector{}, errors.Join(newer, s.db.Close())
		}
		return nil, connector{}, errors.Join(unreachable(config, err), s.db.Close())
	}
	return s, sessions, nil
}

func open(ctx context.Context, url string, patience time.Duration, schema *schema) (*Store, error) {
	s, sessions, err := connect(ctx, url, patience, schema)
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{s.requireOwnSessions, s.requireUnicode, s.migrate} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, s.db.Close())
		}
	}
	s.lookups, s.bulk = &lookups{db: s.db.DB, current: map[string]lookup{}}, openBulk(sessions)

	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop = stop
	s.bus.init()
	s.background.Go(func() { s.keepClock(background) })
	s.background.Go(func() { s.watchSchema(background) })
	s.background.Go(func() { s.send(background) })
	s.background.Go(func() { s.receive(background, patience) })
	return s, nil
}

// Close ends the store's connections.
func (s *Store) Close() error {
	s.stop()
	s.background.Wait()
	return errors.Join(s.bulk.Close(), s.db.Close())
}

// A Tx is a transaction. SQL that must be part of another's transaction is a method of it.
type Tx struct {
	statements
}

// statements are run by a sqlx.Tx, or by a connection on which a transaction has begun.
type statements interface {
	sqlx.QueryerContext
	ExecContext(ctx context.Context, text string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, text string, args ...any) *sql.Row
	GetContext(ctx context.Context, into any, text string, args ...any) error
	SelectContext(ctx context.Context, into any, text string, args ...any) error
}

// InTx runs f in a transaction, which is committed if f returns nil.
func (s *Store) InTx(ctx context.Context, f func(tx *Tx) error) error {
	tx, err := s.db.BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := f(&Tx{tx}); err != nil {
		return err
	}
	return tx.Commit()
}
