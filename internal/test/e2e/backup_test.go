package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func TestARestoredDumpGoesOnWhereItWasTaken(t *testing.T) {
	t.Parallel()
	site, dir := testbed.Cluster(t, testbed.Layout{}), t.TempDir()
	site.Define(spec.Credentials, `{"name":"key","values_wo":{"key":"sesame"}}`)
	site.Define(spec.Jobs, `{"name":"first","shell":{"script":"echo before"}}`, fmt.Sprintf(`{"name":"second",
		"parameters":[{"name":"key","secret":true}],"parameter_sources":[{"credential":{"name":"key","keys":{"key":"key"}}}],
		"shell":{"script":"test -f fixed; test $KEY = sesame","env":{"KEY":"%%key%%"},"directory":%q}}`, dir))
	site.Define(spec.JobSets, `{"name":"both","mode":"serial","steps":[{"id":"a","job":"first"},{"id":"b","job":"second"}]}`)
	agent := site.Agent("local")
	failed := site.Ended(site.Start(`{"job_set":"both"}`))
	agent.Stop()
	waiting := site.Start(`{"job":"first"}`)

	before, _ := site.WhoAmI(t.Context())

	dump := filepath.Join(dir, "tejun.dump")
	testbed.RunPostgresProgram(t, "pg_dump", "--format=custom", "--file", dump, site.DatabaseURL)
	site.Define(spec.Jobs, `{"name":"first","shell":{"script":"exit 1"}}`) // lost with the database
	site.Servers[0].Stop()
	testbed.RunPostgresProgram(t, "psql", "--command", "DROP SCHEMA public CASCADE; CREATE SCHEMA public", site.DatabaseURL)
	testbed.RunPostgresProgram(t, "pg_restore", "--no-owner", "--exit-on-error", "--dbname", site.DatabaseURL, dump)
	if err := os.WriteFile(filepath.Join(dir, "fixed"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	site.Servers[0].Start()
	if after, err := site.WhoAmI(t.Context()); after.Site != before.Site || after.Site == "" {
		t.Errorf("the site %q has become %q (%v)", before.Site, after.Site, err)
	}
	site.Agent("local")
	site.Reach(waiting, "", spec.Hold)
	for _, args := range [][]string{{"thaw"}, {"resume", fmt.Sprint(waiting)}} {
		if got := site.CLI(args...); got.Code != 0 {
			t.Fatalf("%v: %s", args, got.Stderr)
		}
	}

	restart, err := site.Operate(t.Context(), failed.ID, wire.Restart, wire.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, run := range []int64{waiting, restart.ID} {
		if got := site.Ended(run); got.State != spec.Succeeded {
			t.Errorf("run %d ended %s: %s", run, got.State, got.Reason)
		}
	}
	var log bytes.Buffer
	if _, err := site.Log(t.Context(), site.Tree(restart.ID)["a"].ID, wire.LogQuery{}, &log); err != nil || log.String() != "before\n" {
		t.Errorf("the kept step's log is %q (%v)", log.String(), err)
	}
}

func TestAfterARestoreNothingStartsUntilAnAdminHasDecided(t *testing.T) {
	t.Parallel()
	site, dir := testbed.Cluster(t, testbed.Layout{}), t.TempDir()
	ledger := filepath.Join(dir, "ledger")
	job := func(name, script, rest string) string {
		return fmt.Sprintf(`{"name":%q,"shell":{"script":"echo %[1]s >>ledger; %s","directory":%q}%s}`, name, script, dir, rest)
	}
	site.Define(spec.Jobs, job("accrue", "until test -f go; do sleep 0.05; done", ""), job("post", "", `,"needs":[{"job":"accrue"}]`),
		job("report", "", ""), job("new", "", ""))
	site.Define(spec.Users, `{"name":"night"}`)
	site.Define(spec.Roles, `{"name":"night","users":["night"]}`)
	site.Define(spec.Grants, `{"name":"night","role":"night","privileges":["operate"],"on":["*"]}`)
	night := site.As("night")
	notices := make(chan wire.Notice, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var notice wire.Notice
		if json.NewDecoder(r.Body).Decode(&notice) == nil && notice.Event == wire.Restored {
			notices <- notice
		}
	}))
	defer receiver.Close()
	site.Define(spec.Notifications, fmt.Sprintf(`{"name":"on-call","webhook":{"url_wo":%q}}`, receiver.URL))
	site.Agent("local")
	accrual, posting := site.Start(`{"job":"accrue"}`), site.Start(`{"job":"post"}`)
	site.Reach(accrual, "", spec.Running)
	site.Define(spec.Triggers, `{"name":"report","job":"report","repeat":{"count":1},"start_at":"2100-01-01T00:00:00Z"}`)

	dump := filepath.Join(dir, "tejun.dump")
	testbed.RunPostgresProgram(t, "pg_dump", "--format=custom", "--file", dump, site.DatabaseURL)
	if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	site.Ended(posting)
	lost := time.Now().UTC().Format(time.RFC3339)
	site.Servers[0].Stop()
	testbed.RunPostgresProgram(t, "psql", "--command", "DROP SCHEMA public CASCADE; CREATE SCHEMA public", site.DatabaseURL)
	testbed.RunPostgresProgram(t, "pg_restore", "--no-owner", "--exit-on-error", "--dbname", site.DatabaseURL, dump)
	// The trigger's time is moved into the part of the night that the dump lacks.
	testbed.RunPostgresProgram(t, "psql", "--command", fmt.Sprintf(`UPDATE trigger_states SET next_at = '%[1]s', wake_at = '%[1]s';
		UPDATE definitions SET body = replace(body, '2100-01-01T00:00:00Z', '%[1]s')`, lost), site.DatabaseURL)
	site.Servers[0].Start()

	if got := site.Ended(accrual); got.State != spec.Aborted || !strings.Contains(got.Reason, "it may have run") {
		t.Errorf("the attempt that the agent had finished is %s: %s", got.State, got.Reason)
	}
	site.Reach(posting, "", spec.Hold)
	var caughtUp []wire.Request
	testbed.Until(t, "the trigger has caught up", func() bool {
		caughtUp, _ = client.Collect(site.Requests(t.Context(), wire.RequestFilter{Trigger: "report"}))
		return len(caughtUp) > 0
	})
	fresh := site.Start(`{"job":"new"}`)
	site.Reach(fresh, "", spec.Blocked)
	if notice := <-notices; !strings.Contains(notice.Reason, "restored from a dump") {
		t.Errorf("the notice is %+v", notice)
	}
	if got := site.CLI("freezes"); !strings.Contains(got.Stdout, "restored from a dump") {
		t.Errorf("an admin is told: %s", got.Stdout)
	}
	if got := night.CLI("thaw"); got.Code == 0 || !strings.Contains(got.Stderr, "admin") {
		t.Errorf("an operator's thaw: %+v", got)
	}

	if got := site.CLI("thaw"); got.Code != 0 {
		t.Fatal(got.Stderr)
	}
	site.Ended(fresh)
	site.Reach(posting, "", spec.Hold)
	site.Reach(caughtUp[0].ID, "", spec.Hold)
	if text, _ := os.ReadFile(ledger); string(text) != "accrue\npost\nnew\n" {
		t.Errorf("what ran: %q", text)
	}
}
