// Package node wires one whole server: the store, the catalog, the loops, the service and HTTP.
package node

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/secret"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/notify"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/service"
	"github.com/tejun-scheduler/tejun/internal/server/sso"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/server/telemetry"
	"github.com/tejun-scheduler/tejun/internal/server/vault"
	"github.com/tejun-scheduler/tejun/server/api"
	"github.com/tejun-scheduler/tejun/server/console"
	"github.com/tejun-scheduler/tejun/server/console/view"
)

// DefaultListen is on loopback, so that a server is never open to the network by accident.
const DefaultListen = "127.0.0.1:7480"

// The defaults of a Config.
const (
	DefaultAgentLostAfter = 5 * time.Minute
	DefaultLogCap         = 256 << 20
)

// Config is what a server is told at its start.
type Config struct {
	DatabaseURL    string
	MasterKey      string // 32 bytes in base64
	BootstrapToken string // needed at a database's first start

	Listen          string // default: DefaultListen
	PublicURL       string // for links; default: the address that it listens on
	TLSCert, TLSKey string // files in PEM

	TimeZone string // the site's, which its first start stores; default: the host's

	AgentLostAfter time.Duration
	LogCap         int64         // in bytes
	Retention      time.Duration // 0 keeps history for ever
	LogRetention   time.Duration // 0 keeps logs as long as their runs
	FilesDir       string        // what put_file may copy from

	OIDC             sso.Config // the main issuer
	OIDCIssuersFile  string     // lists any others
	SMTP             notify.SMTPConfig
	WebhookAddresses notify.AddressRule
	Vault            vault.Config

	OTLPEndpoint string // where to send traces, if anywhere

	Version string
	Logger  *slog.Logger     // default: slog's
	Ready   func(url string) // called once calls are answered, with the URL that it listens on
}

// settings are what Run makes of a Config. They last as long as the process, through any number of nodes.
type settings struct {
	config  Config
	log     *slog.Logger
	master  secret.MasterKey
	issuers sso.Issuers
}

// A node is the parts of a running server that stand on its database.
type node struct {
	settings
	store     *store.Store
	catalog   *catalog.Catalog
	keyring   *secret.Keyring
	scheduler *scheduler.Scheduler
	services  *service.Services
	api       *api.Server
	handler   http.Handler
	stop      func() // ends the loops, and closes the store

	// loops run from before the first call is taken until after the last has been answered.
	loops []func(ctx context.Context)
}

// Run serves until the context ends, then finishes the calls in hand and returns nil.
func Run(ctx context.Context, config Config) error {
	n := &node{settings: settings{config: config, log: cmp.Or(config.Logger, slog.Default())}}
	master, err := secret.ParseMasterKey(config.MasterKey)
	if err != nil {
		return fmt.Errorf("TEJUN_MASTER_KEY %w", err)
	}
	n.master = master
	n.issuers, err = sso.Load(config.OIDC, config.OIDCIssuersFile)
	if err != nil {
		return err
	}
	if err := config.WebhookAddresses.Check(); err != nil {
		return err
	}
	endpoint, err := n.listen(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = endpoint.listener.Close() }() // already closed, if it has served

	if err := n.start(ctx, nil); err != nil {
		return err
	}
	site := &supervisor{}
	site.current.Store(n)

	var running sync.WaitGroup
	defer running.Wait()
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	running.Go(func() { site.run(background) })
	return n.serve(ctx, endpoint, site)
}

// start opens the database and starts the loops. loss is what ended the node before this one, if any.
func (n *node) start(ctx context.Context, loss *store.Loss) (err error) {
	n.store, err = store.Open(ctx, n.config.DatabaseURL)
	if err != nil {
		return err
	}
	if err := n.load(ctx, loss); err != nil {
		_ = n.store.Close() // the first error says more
		return err
	}
	var running sync.WaitGroup
	background, stopLoops := context.WithCancel(context.WithoutCancel(ctx))
	for _, loop := range n.loops {
		running.Go(func() { loop(background) })
	}
	context.AfterFunc(n.store.Superseded(), stopLoops) // they could only fail
	n.handler = n.untilSuperseded(n.api)
	n.stop = func() {
		stopLoops()
		running.Wait()
		_ = n.store.Close() // it fails only on connections that the database has dropped
	}
	return nil
}

func (n *node) load(ctx context.Context, loss *store.Loss) (err error) {
	n.keyring, err = service.OpenKeyring(ctx, n.store, n.master)
	if err != nil {
		return err
	}
	restored, err := n.store.Join(ctx, loss)
	if err != nil {
		return err
	}
	if restored != "" {
		n.log.Error("the database has gone back in time, so work that it shows as still to do may have been done", "cause", restored)
	}
	if err := n.loadZone(ctx); err != nil {
		return err
	}
	n.catalog, err = catalog.Load(ctx, n.store)
	if err != nil {
		return err
	}
	return n.assemble(ctx)
}

// assemble builds all that stands on the store, the keyring and the catalog.
func (n *node) assemble(ctx context.Context) error {
	n.config.LogCap = cmp.Or(n.config.LogCap, DefaultLogCap)
	metrics := telemetry.NewMetrics()
	traces, err := telemetry.NewTraces(ctx, n.config.OTLPEndpoint, n.config.Version, n.log)
	if err != nil {
		return err
	}
	secrets, err := vault.New(n.config.Vault)
	if err != nil {
		return err
	}
	n.scheduler = scheduler.New(n.store, n.catalog, n.keyring, scheduler.Config{
		AgentLostAfter: cmp.Or(n.config.AgentLostAfter, DefaultAgentLostAfter),
		LogCap:         n.config.LogCap,
		Retention:      n.config.Retention,
		LogRetention:   n.config.LogRetention,
		Logger:         n.log,
		Vault:          secrets,
		Observe: func(run *engine.Run) {
			metrics.Observe(run)
			traces.Observe(run)
		},
	})
	n.loops = append(n.loops, n.catalog.Run, n.scheduler.Run, traces.Run)

	triggers, err := n.assembleTriggers()
	if err != nil {
		return err
	}

	n.services = service.New(service.Config{
		Store:     n.store,
		Catalog:   n.catalog,
		Keyring:   n.keyring,
		Scheduler: n.scheduler,
		Triggers:  triggers,
		Logger:    n.log,
		PublicURL: n.config.PublicURL,
		Issuers:   n.issuers,
		LogCap:    n.config.LogCap,
		FilesDir:  n.config.FilesDir,

		WebhookAddresses: n.config.WebhookAddresses,
	})
	n.loops = append(n.loops, n.services.Agents.SweepTransfers, n.services.Triggers.AnnounceWatches, n.services.Days.WatchDeadlines)

	n.api = api.New(api.Config{Services: n.services, Metrics: metrics, Logger: n.log, Version: n.config.Version})
	pages := console.New(console.Config{
		Services:  n.services,
		Views:     view.NewReader(n.store, n.catalog, n.services),
		Logger:    n.log,
		PublicURL: n.config.PublicURL,
	})
	pages.Mount(n.api.Router())
	n.api.NoPage = pages.NotFound
	return n.services.Auth.Bootstrap(ctx, n.config.BootstrapToken)
}
