package sqlrun

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// rowsOf runs a statement, and returns its rows as "a|b\n".
func rowsOf(ctx context.Context, db wire.Database, statement string, args ...string) (rows string, err error) {
	err = Query(ctx, db, statement, args, func(columns []string) error {
		rows += strings.Join(columns, "|") + "\n"
		return nil
	})
	return rows, err
}

func wantRows(t *testing.T, db wire.Database, want, statement string, args ...string) {
	t.Helper()
	if got, err := rowsOf(t.Context(), db, statement, args...); err != nil || got != want {
		t.Errorf("%s gave %q, %v; want %q", statement, got, err, want)
	}
}

// wantFailure is for an error after which the statement is known not to have been committed.
func wantFailure(t *testing.T, db wire.Database, want, statement string, args ...string) {
	t.Helper()
	_, err := rowsOf(t.Context(), db, statement, args...)
	if !isCertainFailure(err) || !strings.Contains(err.Error(), want) {
		t.Errorf("%s gave %v; want a failure with %q", statement, err, want)
	}
}

func isCertainFailure(err error) bool {
	return err != nil && !errors.Is(err, ErrLost) && !errors.Is(err, ErrNotStopped) && !errors.Is(err, ErrUnread)
}

// cancelled runs a statement, and cancels it once it is under way.
func cancelled(t *testing.T, db wire.Database, statement string, underWay func() bool) error {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := rowsOf(ctx, db, statement)
		ended <- err
	}()
	testbed.Until(t, "the statement runs", underWay)
	cancel()
	return <-ended
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAConnectionUsesNothingOfItsHost(t *testing.T) {
	for _, c := range [][3]string{
		{"postgres", "postgres://app:hunter2@db/ledger?sslmode=verify-full&sslrootcert=/etc/ca.pem&search_path=a", ""},
		{"postgres", "host=a,b port=1,2 user=app target_session_attrs=read-write keepalives=1", ""},
		{"postgres", "postgres://app@db/ledger?sslinline=true&sslcert=PEM&sslkey=PEM", ""},
		{"postgres", "postgres://app:hunter2@/ledger", "no host"},
		{"postgres", "dbname=ledger", "no host"},
		{"postgres", "host=db, dbname=ledger", "no host"},
		{"postgres", "postgres:///ledger?host=/run/example", "Unix socket"},
		{"postgres", "postgres://db,%2Frun%2Fexample/ledger", "Unix socket"},
		{"postgres", "host=@example", "Unix socket"},
		{"postgres", "host=db passfile=/example", "passfile"},
		{"postgres", "host=db service=example", "service"},
		{"postgres", "host=db sslkey=/example", "sslkey"},
		{"postgres", "host=db sslcert=/example", "sslcert"},
		{"postgres", "host=db sslmode=hunter2", "sslmode must be one of"},
		{"postgres", "host=db sslmode=require sslrootcert=system", "verify-full"},
		{"postgres", "host=a,b,c port=1,2", "different lengths"},
		{"mysql", "app:hunter2@tcp(db)/ledger?tls=true", ""},
		{"mysql", "app@tcp(127.0.0.1)/ledger", ""},
		{"mysql", "app:hunter2@/ledger", "no host"},
		{"mysql", "app:hunter2@tcp(:3306)/ledger", "no host"},
		{"mysql", "app:hunter2@unix(/run/example)/ledger", "Unix socket"},
		{"mysql", "app:hunter2@unixpacket(/run/example)/ledger", "not tcp"},
		{"mysql", "app:hunter2@tcp(db)/ledger?allowAllFiles=1", "allowAllFiles"},
		{"mysql", "app:hunter2@tcp(db)/ledger?strict=true", "strict"}, // the driver panics
		{"oracle", "oracle://app:hunter2@db/ledger?SSL=true", ""},
		{"oracle", "oracle://app:hunter2@:1521/ledger", "servers"},
		{"oracle", "oracle://app:hunter2@db:1521/ledger?server=:1521", "no host"},
		{"oracle", "oracle://app@db:1521/ledger", "a user and a password"},
		{"oracle", "oracle://app:hunter2@db:1521/ledger?wallet=/example", "WALLET"},
		{"oracle", "oracle://app:hunter2@db:1521/ledger?Trace+File=/example", "TRACE FILE"},
		{"oracle", "oracle://app:hunter2@db:1521/ledger?unix%20socket=/example", "UNIX SOCKET"},
		{"oracle", "oracle://app:hunter2@db:1521/ledger?AUTH TYPE=OS", "AUTH TYPE"},
		{"oracle", "app/hunter2@db:1521/ledger", "oracle://user"},
	} {
		dsn, want := c[1], c[2]
		err := Check(wire.Database{Driver: c[0], DSN: dsn})
		if got := fmt.Sprint(err); (err == nil) != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s gave %v; want %q", dsn, err, want)
		}
	}
}

func TestPostgresTakesNoVariable(t *testing.T) {
	db := wire.Database{Driver: "postgres", DSN: testbed.OverTCP(t, testbed.Database(t))}
	t.Setenv("PGAPPNAME", "the agent's")
	t.Setenv("PGOPTIONS", "-c search_path=other")
	t.Setenv("PGGSSENCMODE", "require")
	t.Setenv("PGSSLMODE", "disable")
	const settings = "SELECT current_setting('application_name'), current_setting('search_path')"
	wantRows(t, db, `|"$user", public`+"\n", settings)
	wantRows(t, wire.Database{Driver: "postgres", DSN: db.DSN + "&application_name=a&search_path=b"}, "a|b\n", settings)

	db.DSN = strings.TrimSuffix(db.DSN, "?sslmode=disable")
	wantFailure(t, db, "add sslmode=disable", settings)
	db.DSN += "?sslrootcert=" + filepath.Join(t.TempDir(), "absent.pem")
	wantFailure(t, db, "sslrootcert", settings)
}

// The home directory has a password, and certificates that would fail the connection if they were read.
func TestPostgresTakesNoFileFromHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	must(t, os.Mkdir(filepath.Join(home, ".postgresql"), 0o700))
	for _, name := range []string{".pgpass", ".postgresql/root.crt", ".postgresql/postgresql.crt", ".postgresql/postgresql.key"} {
		must(t, os.WriteFile(filepath.Join(home, name), []byte("*:*:*:*:hunter2\n"), 0o600))
	}
	certified := httptest.NewTLSServer(nil)
	defer certified.Close()

	heard := make(chan string, 1)
	address := testbed.Serve(testbed.Listen(t), func(conn net.Conn) {
		defer conn.Close()
		buffer := make([]byte, 1024)
		_, _ = io.ReadFull(conn, buffer[:8]) // the request for TLS
		_, _ = conn.Write([]byte("S"))
		secure := tls.Server(conn, certified.TLS)
		_, _ = secure.Read(buffer)
		_, _ = secure.Write([]byte{'R', 0, 0, 0, 8, 0, 0, 0, 3}) // asks for the password
		n, _ := secure.Read(buffer)
		heard <- string(buffer[:n])
	})
	db := wire.Database{Driver: "postgres", DSN: "postgres://app@" + address + "/ledger?sslmode=require"}
	wantFailure(t, db, "cannot connect", "")
	if got := <-heard; got != "p\x00\x00\x00\x05\x00" {
		t.Errorf("the server heard %q, not an empty password", got)
	}
}

func TestAServerThatNeverGreetsIsLeft(t *testing.T) {
	accepted := make(chan net.Conn, 1)
	address := testbed.Serve(testbed.Listen(t), func(conn net.Conn) { accepted <- conn })
	for driver, dsn := range map[string]string{
		"postgres": "postgres://u:p@" + address + "/db",
		"mysql":    "u:p@tcp(" + address + ")/db",
		"oracle":   "oracle://u:p@" + address + "/db",
	} {
		err := cancelled(t, wire.Database{Driver: driver, DSN: dsn}, "SELECT 1", func() bool { return len(accepted) > 0 })
		if !errors.Is(err, errConnect) || !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", driver, err)
		}
		must(t, (<-accepted).Close())
	}
}

func TestPostgresThatCannotBeReachedIsNotStopped(t *testing.T) {
	t.Parallel()
	url := testbed.Database(t)
	relay := testbed.NewRelay(t, url)
	observer := wire.Database{Driver: "postgres", DSN: testbed.OverTCP(t, url)}
	err := cancelled(t, wire.Database{Driver: "postgres", DSN: relay.URL(relay.Address)}, "SELECT pg_sleep(999)", func() bool {
		sleepers, _ := rowsOf(t.Context(), observer, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
		if sleepers != "" {
			relay.Hang()
		}
		return sleepers != ""
	})
	if !errors.Is(err, ErrNotStopped) {
		t.Error(err)
	}
}
