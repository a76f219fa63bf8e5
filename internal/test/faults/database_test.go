//go:build linux

package faults

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/cli/postgres"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
)

func execute(t *testing.T, url string, statements ...string) {
	t.Helper()
	db := testbed.Open(t, url)
	for _, statement := range statements {
		_, err := db.Exec(statement)
		must(t, err)
	}
}

// withStandby starts a PostgreSQL, and another from a copy of its files that each commit waits for.
func withStandby(t *testing.T) (primary, standby *postgres.Server) {
	start := func(dir string) *postgres.Server {
		server, err := postgres.Start(t.Context(), dir)
		must(t, err)
		t.Cleanup(func() { must(t, server.Stop()) })
		return server
	}
	first, second := t.TempDir(), t.TempDir()
	primary = start(first)
	execute(t, primary.URL("postgres"), `ALTER SYSTEM SET primary_conninfo = '`+primary.URL("postgres")+`'`)
	primary.Crash()
	must(t, exec.Command("cp", "-a", filepath.Join(first, "data"), second).Run())
	must(t, os.WriteFile(filepath.Join(second, "data", "standby.signal"), nil, 0o666))
	must(t, os.Chmod(filepath.Join(second, "data", "standby.signal"), 0o666)) // for the user whom PostgreSQL runs as
	must(t, primary.Recover(t.Context()))
	standby = start(second)

	execute(t, primary.URL("postgres"), `ALTER SYSTEM SET synchronous_standby_names = '*'`, `SELECT pg_reload_conf()`)
	db := testbed.Open(t, primary.URL("postgres"))
	testbed.Until(t, "the standby is synchronous", func() (is bool) {
		must(t, db.QueryRow(`SELECT EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync')`).Scan(&is))
		return is
	})
	return primary, standby
}

func TestFailoverToASynchronousStandbyLosesNothing(t *testing.T) {
	t.Parallel()
	primary, standby := withStandby(t)
	var both *url.URL
	var hosts []string
	for _, server := range []*postgres.Server{standby, primary} { // the servers must pass over the first
		var err error
		both, err = url.Parse(server.URL("postgres"))
		must(t, err)
		hosts = append(hosts, both.Query().Get("host"))
	}
	both.RawQuery = url.Values{"host": {strings.Join(hosts, ",")}, "sslmode": {"disable"}}.Encode()

	w := newWorld(t, testbed.Layout{Servers: 2, DatabaseURL: both.String()})
	w.startTriggers()
	load := w.startWorkload(*seed, smallFlows, smallFlows, smallFlows, smallFlows)
	w.progress(50)
	primary.Crash()
	execute(t, standby.URL("postgres"), `SELECT pg_promote()`)
	w.progress(50)
	load.stopTriggers()
	load.finish()
}

func TestPgBouncerInSessionModeWorks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testbed.Layout{Servers: 2, DatabaseURL: testbed.PgBouncer(t, testbed.Database(t), "session")})
	load := w.startWorkload(*seed, smallFlows, smallFlows)
	w.progress(40)
	load.finish()
}

func TestPgBouncerInTransactionModeIsRefused(t *testing.T) {
	t.Parallel()
	env := []string{"TEJUN_DATABASE_URL=" + testbed.PgBouncer(t, testbed.Database(t), "transaction"), "TEJUN_MASTER_KEY=" + strings.Repeat("A", 43) + "="}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	got := testbed.Capture(t, testbed.Command(ctx, t, env, "server", "--listen", "127.0.0.1:0"))
	if got.Code != 1 || !strings.Contains(got.Stderr, "pool_mode = session") {
		t.Errorf("got %+v", got)
	}
}
