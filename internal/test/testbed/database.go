//go:build unix

package testbed

import (
	"context"
	"database/sql"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	_ "github.com/lib/pq" // the driver

	"github.com/tejun-scheduler/tejun/internal/cli/postgres"
)

var databases atomic.Int64

var sharedPostgres = sync.OnceValues(func() (*postgres.Server, error) {
	server, err := postgres.Start(context.Background(), filepath.Join(sharedDir(), "postgres"))
	if err == nil {
		atExit(func() error {
			server.Crash() // a checkpoint of files about to be removed is wasted
			return server.Stop()
		})
	}
	return server, err
})

// Database returns the URL of a new, empty database on a PostgreSQL that the package's tests share.
func Database(t testing.TB) string {
	t.Helper()
	server, err := sharedPostgres()
	check(t, err)
	db := Open(t, server.URL("postgres"))
	defer db.Close()
	name := fmt.Sprintf("test_%d", databases.Add(1))
	_, err = db.Exec("CREATE DATABASE " + name)
	check(t, err)
	return server.URL(name)
}

// Open connects to a database until the test ends.
func Open(t testing.TB, url string) *sql.DB {
	t.Helper()
	db, err := sql.Open("postgres", url)
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// RunPostgresProgram runs one of PostgreSQL's programs, such as pg_dump, which must succeed.
func RunPostgresProgram(t testing.TB, name string, args ...string) {
	t.Helper()
	program, err := postgres.Program(name)
	check(t, err)
	if got := Capture(t, exec.CommandContext(t.Context(), program, args...)); got.Code != 0 {
		t.Fatalf("%s: %s", name, got.Stderr)
	}
}

// Postgres starts a PostgreSQL for this test alone, which may crash it.
func Postgres(t testing.TB) *postgres.Server {
	t.Helper()
	server, err := postgres.Start(t.Context(), t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, server.Stop()) })
	return server
}

// Snapshot copies the files of a PostgreSQL. The function that it returns puts them back, as a failover to a
// standby that had fallen behind would. Each stops the server for a moment.
func Snapshot(t testing.TB, server *postgres.Server) (goBack func()) {
	t.Helper()
	snapshot := filepath.Join(t.TempDir(), "snapshot")
	whileDown := func(script string) {
		server.Crash()
		if got := Capture(t, exec.CommandContext(t.Context(), "sh", "-ec", script, "sh", server.DataDir(), snapshot)); got.Code != 0 {
			t.Fatal(got.Stderr)
		}
		check(t, server.Recover(t.Context()))
	}
	whileDown(`cp -a "$1" "$2"`)
	return func() { whileDown(`rm -rf "$1"/*; cp -a "$2"/. "$1"`) }
}
