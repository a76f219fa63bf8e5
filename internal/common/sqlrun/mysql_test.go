package sqlrun

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// proxy sends its nth connection to the server that choose picks.
func proxy(t *testing.T, choose func(n int) wire.Database) wire.Database {
	n := 0
	address := testbed.Serve(testbed.Listen(t), func(client net.Conn) {
		config, _ := mysql.ParseDSN(choose(n).DSN)
		n++
		server, err := net.Dial("tcp", config.Addr)
		if err != nil {
			_ = client.Close()
			return
		}
		for from, to := range map[net.Conn]net.Conn{client: server, server: client} {
			go func() {
				_, _ = io.Copy(to, from)
				_ = to.Close()
			}()
		}
	})
	return wire.Database{Driver: "mysql", DSN: "root@tcp(" + address + ")/test"}
}

func TestMySQL(t *testing.T) {
	t.Parallel()
	own, other := wire.Database{Driver: "mysql", DSN: testbed.MariaDB(t)}, wire.Database{Driver: "mysql", DSN: testbed.MariaDB(t)}
	wantRows(t, own, "", "CREATE TABLE ledger (amount float)")

	t.Run("a timeout behind a proxy", func(t *testing.T) {
		// Strangers hold the next sessions' numbers on the other server.
		var strangers []func() error
		for range 100 {
			db, err := parse(other)
			must(t, err)
			sockets := newSockets()
			defer sockets.hangUp()
			conn, err := db.connect(t.Context(), sockets)
			must(t, err)
			strangers = append(strangers, func() error { return exec(t.Context(), conn, "DO 1") })
		}
		const insert = "INSERT INTO ledger SELECT 1 FROM seq_1_to_1 WHERE SLEEP(999) >= 0"
		underWay := func() bool {
			found, _ := rowsOf(t.Context(), own, "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'INSERT%'")
			return found != ""
		}

		roundRobin := proxy(t, func(n int) wire.Database { return []wire.Database{own, other}[n%2] })
		if err := cancelled(t, roundRobin, insert, underWay); !isCertainFailure(err) || underWay() {
			t.Errorf("the statement was not stopped: %v", err)
		}
		neverAgain := proxy(t, func(n int) wire.Database { return []wire.Database{own, other}[min(n, 1)] })
		if err := cancelled(t, neverAgain, insert, underWay); !errors.Is(err, ErrNotStopped) {
			t.Errorf("with its server out of reach: %v", err)
		}
		for _, stillThere := range strangers {
			must(t, stillThere())
		}
		wantRows(t, own, "0\n", "SELECT count(*) FROM ledger")
	})

	t.Run("several statements", func(t *testing.T) {
		with := func(options ...string) wire.Database {
			return wire.Database{Driver: "mysql", DSN: own.DSN + "?" + strings.Join(options, "=true&") + "=true"}
		}
		wantFailure(t, own, "need multiStatements=true", "SELECT 1; SELECT 2")
		wantRows(t, with("multiStatements"), "1\n2\n", "SELECT 1; DO 0; SELECT 2")
		wantFailure(t, with("multiStatements"), "absent", "SELECT 1; DO 0; SELECT * FROM absent")
		wantFailure(t, with("multiStatements"), "interpolateParams=true", "SELECT ?; SELECT ?", "a", "b")
		wantRows(t, with("multiStatements", "interpolateParams"), testbed.Awkward+"\nb\n", "SELECT ?; SELECT ?", testbed.Awkward, "b")
		wantFailure(t, own, "argument count", "SELECT ?, ?", "a")
	})

	t.Run("a float", func(t *testing.T) {
		wantRows(t, own, "1234570|0.00001\n", "SELECT CAST(1234570 AS float), CAST(0.00001 AS float)")
		wantRows(t, own, "1234567\n", "SELECT CAST(? AS float)", "1234567")
	})
}
