package api_test

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/server/node"
	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/server/sso"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// runSQL runs a statement behind the servers' backs.
func runSQL(t *testing.T, server *nodetest.Server, statement string, args ...any) {
	t.Helper()
	if _, err := testbed.Open(t, server.Config.DatabaseURL).Exec(statement, args...); err != nil {
		t.Fatal(err)
	}
}

func untilStatus(caller nodetest.Caller, call string, status int) {
	caller.T.Helper()
	testbed.Until(caller.T, call+" is "+http.StatusText(status), func() bool { return caller.Call(call, "").Status == status })
}

func wantRestores(t *testing.T, server *nodetest.Server, count string) {
	t.Helper()
	if got := askDatabase(t, server, `SELECT count(*) FROM restores`); got != count {
		t.Fatalf("%s restores are on record, want %s", got, count)
	}
}

func TestServersDropWhatADatabaseHasLost(t *testing.T) {
	t.Parallel()
	database := testbed.Postgres(t)
	issuer := startIssuer(t)
	first := nodetest.Start(t, node.Config{
		DatabaseURL: database.URL("postgres"), OIDC: sso.Config{Issuer: issuer.URL, Audience: "tejun"},
	})
	second := nodetest.Start(t, first.Config)
	first.Define("jobs/j", `"description":"kept","noop":{}`)
	reader := first.User("reader")

	goBack := testbed.Snapshot(t, database)
	untilStatus(first.Caller, "GET /readyz", http.StatusOK)
	untilStatus(second.Caller, "GET /readyz", http.StatusOK)
	wantRestores(t, first, "0") // a crash loses nothing
	first.Define("jobs/j", `"description":"lost","noop":{}`)
	first.Define("grants/lost", `"role":"reader","privileges":["read"],"on":["*"]`)
	second.As(reader.Token).Call("GET /v1/jobs/j", "").Want(http.StatusOK, "lost")

	goBack()
	for _, server := range []*nodetest.Server{first, second} {
		untilStatus(server.Caller, "GET /v1/grants/lost", http.StatusNotFound)
		server.Call("GET /v1/jobs/j", "").Want(http.StatusOK, "kept")
		server.As(reader.Token).Call("GET /v1/jobs/j", "").Lacks("kept")
		server.As(issuer.Sign()).Call(whoami, "").Want(http.StatusOK)
	}
	first.Define("jobs/j", `"description":"new","noop":{}`)
	second.Call("GET /v1/jobs/j", "").Want(http.StatusOK, "new")
	wantRestores(t, first, "1")
}

func TestALostClaimIsNoticedByItsServerOrItsAgent(t *testing.T) {
	for name, serverStaysUp := range map[string]bool{"server": true, "agent": false} {
		t.Run(name, func(t *testing.T) {
			database := testbed.Postgres(t)
			server, agent := startWithAgent(t, node.Config{DatabaseURL: database.URL("postgres")})
			submit(server.Caller, `{"job":"w"}`)
			goBack := testbed.Snapshot(t, database)
			server.Stop()
			server = nodetest.Start(t, server.Config)
			orders := agent.through(server).exchange(wire.Exchange{Check: true, Free: map[string]int{"default": 1}})
			if !serverStaysUp {
				server.Stop()
			}
			goBack()
			if !serverStaysUp {
				server = nodetest.Start(t, server.Config)
				agent.through(server).exchange(wire.Exchange{Check: true, Witness: "1" + orders.Witness})
				wantRestores(t, server, "0") // no agent can forge one
				body, _ := json.Marshal(wire.Exchange{Protocol: wire.Protocol, Process: "p1", Check: true, Witness: orders.Witness})
				agent.through(server).Call("POST /v1/agent/exchange", string(body)).Want(http.StatusServiceUnavailable)
			}
			testbed.Until(t, "the restore is recorded", func() bool { return askDatabase(t, server, `SELECT count(*) FROM restores`) == "1" })
			untilStatus(server.Caller, "GET /readyz", http.StatusOK)
			agent.through(server).exchange(wire.Exchange{Check: true, Witness: orders.Witness})
			wantRestores(t, server, "1")
		})
	}
}

func TestADumpThatIsRestoredUnderARunningServerIsNoticed(t *testing.T) {
	server, _ := startWithAgent(t, node.Config{})
	dump := filepath.Join(t.TempDir(), "dump")
	testbed.RunPostgresProgram(t, "pg_dump", "--format=custom", "--file", dump, server.Config.DatabaseURL)

	copied := testbed.Database(t)
	testbed.RunPostgresProgram(t, "pg_restore", "--exit-on-error", "--dbname", copied, dump)
	wantRestores(t, nodetest.Start(t, node.Config{DatabaseURL: copied}), "1")

	runSQL(t, server, `DO $$ BEGIN LOOP BEGIN DROP SCHEMA public CASCADE; CREATE SCHEMA public; EXIT;
		EXCEPTION WHEN deadlock_detected THEN END; END LOOP; END $$`)
	testbed.Until(t, "it is not ready", func() bool { return server.Call("GET /readyz", "").Status != http.StatusOK })
	testbed.RunPostgresProgram(t, "pg_restore", "--exit-on-error", "--dbname", server.Config.DatabaseURL, dump)
	testbed.Until(t, "the restore is recorded", func() bool { return askDatabase(t, server, `SELECT count(*) FROM restores`) == "1" })
	untilStatus(server.Caller, "GET /v1/jobs/w", http.StatusOK)
}

func TestReadinessFailsWhileCommitsDo(t *testing.T) {
	server, _ := startWithAgent(t, node.Config{})
	runSQL(t, server, `CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN RAISE EXCEPTION 'no space left on device' USING ERRCODE = 'disk_full'; END $$`)
	fill := func(table string) {
		runSQL(t, server, `CREATE TRIGGER no_room BEFORE INSERT OR UPDATE ON `+table+` FOR EACH ROW EXECUTE FUNCTION no_room()`)
	}

	fill("requests")
	server.Call("POST /v1/requests", `{"job":"w"}`).Want(http.StatusServiceUnavailable)
	server.Call("GET /readyz", "").Want(http.StatusServiceUnavailable, "disk_full")
	runSQL(t, server, `DROP TRIGGER no_room ON requests`)
	submit(server.Caller, `{"job":"w"}`)
	server.Call("GET /readyz", "").Want(http.StatusOK)

	fill("commit_counts") // an idle server finds out by itself
	untilStatus(server.Caller, "GET /readyz", http.StatusServiceUnavailable)
}
