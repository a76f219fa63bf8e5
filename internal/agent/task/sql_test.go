package task

import (
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/test/oraclemock"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func postgresOverTCP(t testing.TB) string { return testbed.OverTCP(t, testbed.Database(t)) }

func TestSQL(t *testing.T) {
	for _, c := range []struct {
		driver                       string
		start                        func(testing.TB) string
		placeholder, sleep, sleepers string
		leftOpen                     string
	}{
		{
			"postgres", postgresOverTCP, "$1", "pg_sleep(999)::text", "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'INSERT%'",
			"BEGIN; DELETE FROM notes",
		},
		{
			"mysql", testbed.MariaDB, "?", "sum(seq % 7) FROM seq_1_to_999999999999", "SELECT count(*) FROM information_schema.processlist WHERE info LIKE 'INSERT%'",
			"BEGIN NOT ATOMIC START TRANSACTION; DELETE FROM notes; END",
		},
	} {
		t.Run(c.driver, func(t *testing.T) {
			t.Parallel()
			runner, setting := newRunner(t, Config{}, nil), wire.Setting{Database: &wire.Database{Driver: c.driver, DSN: c.start(t)}}
			run := func(statement string, args ...string) *trial {
				return start(t, runner, spec.Task{SQL: &spec.SQL{Statement: statement, Args: args, Output: true}}, setting)
			}
			run("CREATE TABLE notes (body text, day date, amount decimal(20, 2), absent int)").ends(spec.Succeeded)
			run("INSERT INTO notes VALUES ("+c.placeholder+", '2027-03-31', 12345678901234567.5, NULL)", awkward).ends(spec.Succeeded)
			run("SELECT * FROM notes").ends(spec.Succeeded).hasOutput(awkward).hasLog(awkward + "\t2027-03-31\t12345678901234567.50\t\n")
			run("SELECT * FROM ledger").ends(spec.Error, "ledger")
			digits := "(SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7)"
			run("WITH d AS "+digits+" SELECT 1 FROM d a, d b, d c, d e, d f, d g").ends(spec.Aborted, "100000")

			sleepers := func(want string) func() bool {
				return func() bool { return run(c.sleepers).ends(spec.Succeeded).logged() == want }
			}
			slow := run("INSERT INTO notes (body) SELECT " + c.sleep)
			testbed.Until(t, "the statement runs", sleepers("1\n"))
			slow.cancel().ends(spec.Cancelled)
			testbed.Until(t, "the database has stopped it", sleepers("0\n"))
			run("SELECT count(*) FROM notes").ends(spec.Succeeded).hasOutput("1")

			run(c.leftOpen).ends(spec.Succeeded)
			run("SELECT count(*) FROM notes").ends(spec.Succeeded).hasOutput("0")
		})
	}
}

func TestSQLStatementsInARowStopAtAnError(t *testing.T) {
	runner, setting := newRunner(t, Config{}, nil), wire.Setting{Database: &wire.Database{Driver: "postgres", DSN: postgresOverTCP(t)}}
	run := func(statement string) *trial {
		return start(t, runner, spec.Task{SQL: &spec.SQL{Statement: statement}}, setting)
	}
	run("CREATE TABLE t (n int); INSERT INTO t VALUES (1); SELECT n FROM t; SELECT 'two'").ends(spec.Succeeded).hasLog("1\ntwo\n")
	run("SELECT 1; INSERT INTO t VALUES (2); SELECT 1/0").ends(spec.Error, "division by zero")
	run("SELECT 1 WHERE false; INSERT INTO t VALUES (2); INSERT INTO t VALUES ('x')").ends(spec.Error, "invalid input")
	run("SELECT n FROM t").ends(spec.Succeeded).hasLog("1\n")
	run("SELECT pg_terminate_backend(pg_backend_pid())").ends(spec.Aborted, "may have been committed")
}

func TestSQLThatCannotBeStoppedIsAborted(t *testing.T) {
	t.Parallel()
	server := oraclemock.Start(t, func(oraclemock.Call) oraclemock.Reply { return oraclemock.Reply{Silent: true} })
	setting := wire.Setting{Database: &wire.Database{Driver: "oracle", DSN: server.DSN}}
	silent := start(t, newRunner(t, Config{}, nil), spec.Task{SQL: &spec.SQL{Statement: "DELETE FROM t"}}, setting)
	testbed.Until(t, "the statement is sent", func() bool { return len(server.Calls()) > 0 })
	silent.stop(failed("timed out after 1s"))
	silent.ends(spec.Aborted, "timed out after 1s; the statement could not be stopped")
}

func TestABadDSNIsNotQuoted(t *testing.T) {
	runner := newRunner(t, Config{}, nil)
	for driver, dsn := range map[string]string{
		"postgres": "postgres://app:hunter2%zz@/db", "mysql": "app:hunter2@tcp(", "oracle": "oracle://app:hunter2%zz@/db",
	} {
		got := start(t, runner, spec.Task{SQL: &spec.SQL{Statement: "SELECT 1"}}, wire.Setting{Database: &wire.Database{Driver: driver, DSN: dsn}})
		if strings.Contains(got.ends(spec.Error, "DSN", driver).result.Reason, "hunter2") {
			t.Error(got.result.Reason)
		}
	}
}

func TestSQLThatLosesItsConnectionIsInDoubt(t *testing.T) {
	t.Parallel()
	runner, relay := newRunner(t, Config{}, nil), testbed.NewRelay(t, testbed.Database(t))
	setting := wire.Setting{Database: &wire.Database{Driver: "postgres", DSN: relay.URL(relay.Address)}}
	run := func(statement string) *trial {
		return start(t, runner, spec.Task{SQL: &spec.SQL{Statement: statement}}, setting)
	}
	const count = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
	sleeps := func() bool { return run(count).ends(spec.Succeeded).logged() == "1\n" }

	slow := run("SELECT pg_sleep(999)")
	testbed.Until(t, "the statement runs", sleeps)
	relay.Cut()
	if !slow.ends(spec.Aborted, "may still run").result.InDoubt {
		t.Error("it is not in doubt")
	}
	if !sleeps() {
		t.Error("the database has stopped the statement, so there is no cause for doubt")
	}
}
