package e2e

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func logText(t testing.TB, site *testbed.Site, id int64, query wire.LogQuery) string {
	t.Helper()
	var log strings.Builder
	if _, err := site.Log(t.Context(), id, query, &log); err != nil {
		t.Fatal(err)
	}
	return log.String()
}

func endsAs(t testing.TB, site *testbed.Site, id int64, state spec.State, inReason string) wire.Request {
	t.Helper()
	ended := site.Ended(id)
	if ended.State != state || !strings.Contains(ended.Reason, inReason) {
		t.Fatalf("%s ended %s %q, not %s %q", ended.Job, ended.State, ended.Reason, state, inReason)
	}
	return ended
}

// startBody defines a job with these attributes, and submits it.
func startBody(site *testbed.Site, name, attributes string, args ...any) int64 {
	site.Define(spec.Jobs, fmt.Sprintf(`{"name": %q, `, name)+fmt.Sprintf(attributes, args...)+"}")
	return site.Start(fmt.Sprintf(`{"job": %q}`, name))
}

func querySQL(t testing.TB, url, query string) (value string) {
	t.Helper()
	db := testbed.Open(t, url)
	defer db.Close()
	if err := db.QueryRow(query).Scan(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

// echoingTasks are a task of each kind that puts the parameter value in its log, in order.
func echoingTasks(t *testing.T, site *testbed.Site, dir string) (steps []string) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) == r.URL.Query().Get("v") {
			_, _ = w.Write(body)
		}
	}))
	t.Cleanup(echo.Close)
	site.Define(spec.Connections, fmt.Sprintf(`{"name": "db", "driver": "postgres", "dsn_wo": %q}`, testbed.OverTCP(t, testbed.Database(t))))
	fill := strings.NewReplacer("DIR", dir, "URL", echo.URL)
	for _, step := range []string{
		`"id": "command", "command": {"program": "printf", "args": ["%%s", "%value%"]}`,
		`"id": "shell", "shell": {"script": "printf %s \"$VALUE\"", "env": {"VALUE": "%value%"}}`,
		`"id": "stdin", "command": {"program": "cat", "stdin": "%value%"}`,
		`"id": "files", "command": {"program": "%scripts_dir%/show", "args": ["%value%"]}`,
		`"id": "javascript", "javascript": {"source": "function execute() { const v = Contexts.getJobSchedulerContext().getParameter('value'); console.log(v); return {status: 'success', message: v, output: [v]} }"}`,
		`"id": "sql", "sql": {"connection": "db", "statement": "SELECT $1::text", "args": ["%value%"], "output": true}`,
		`"id": "http", "http": {"url": "URL/?v=%value%", "method": "POST", "body": "%value%"}`,
		`"id": "-put", "put_file": {"path": "DIR/put", "content": "%value%"}`,
		`"id": "get", "get_file": {"path": "DIR/put"}`,
		`"id": "-query", "put_file": {"path": "DIR/queried", "from_sql": {"connection": "db", "query": "SELECT $1::text", "args": ["%value%"]}}`,
		`"id": "transfer", "transfer_file": {"from": {"path": "DIR/queried"}, "to": {"command": {"program": "cat"}}}`,
		`"id": "pipe", "transfer_file": {"from": {"command": {"program": "printf", "args": ["%%s", "%value%"]}}, "to": {"command": {"program": "cat"}}}`,
	} {
		steps = append(steps, "{"+fill.Replace(step)+"}")
	}
	return steps
}

func runEchoingTasks(t *testing.T, site *testbed.Site, secret bool, value, wantLog string) (root int64) {
	steps := echoingTasks(t, site, t.TempDir())
	site.Define(spec.Stepsets, `{"name": "echo", "type": "serial", "steps": [`+strings.Join(steps, ",")+`]}`)
	site.Define(spec.Jobs, fmt.Sprintf(`{"name": "echo", "stepset": "echo", "parameters": [{"name": "value", "secret": %v}],
		"files": {"show": "#!/bin/sh\r\nprintf %%s \"$1\"\r\n"}}`, secret))
	root = site.Start(fmt.Sprintf(`{"job": "echo", "values": {"value": %q}}`, value))
	site.Ended(root)
	tree := site.Tree(root)
	for path, request := range tree {
		log := strings.TrimSuffix(logText(t, site, request.ID, wire.LogQuery{}), "\n")
		echoes := request.ParentID == root && !strings.HasPrefix(path, "-")
		if request.State != spec.Succeeded || (echoes && log != wantLog) {
			t.Errorf("%q ended %s %s, and logged %q", path, request.State, request.Reason, log)
		}
	}
	if got := tree[""].OutputList; len(tree) <= len(steps) || len(got) != 2 || got[0] != wantLog || got[1] != wantLog {
		t.Errorf("%d requests, with the output %q", len(tree), got)
	}
	return root
}

func TestAnAwkwardValuePassesThroughEveryKindOfTask(t *testing.T) {
	t.Parallel()
	site := testbed.Cluster(t, testbed.Layout{})
	site.Agent("local")
	runEchoingTasks(t, site.Site, false, testbed.Awkward, testbed.Awkward)
}

func TestAPrintedSecretIsNowhere(t *testing.T) {
	t.Parallel()
	const tell, secret = "hunter2", "first hunter2 line\nsecond \"hunter2\" line"
	site, data := testbed.Cluster(t, testbed.Layout{}), t.TempDir()
	agent := site.Agent("local", "--data", data)
	root := runEchoingTasks(t, site.Site, true, secret, wire.Masked)
	testbed.Until(t, "the transfers' chunks are gone", func() bool {
		return querySQL(t, site.DatabaseURL, "SELECT count(*) FROM transfer_chunks") == "0"
	})

	isNowhere(t, tell, site, root, agent, data)
}

func TestATaskSetsASecretForLaterSteps(t *testing.T) {
	t.Parallel()
	site, data := testbed.Cluster(t, testbed.Layout{}), t.TempDir()
	agent := site.Agent("local", "--data", data)
	// The scripts spell the new secret in two halves, so that the definition does not hold it.
	site.Define(spec.Stepsets, fmt.Sprintf(`{"name": "login", "type": "serial", "steps": [
		{"id": "mint", "shell": {"env": {"PW": "%%pw%%"}, "script": %q}},
		{"id": "use", "shell": {"env": {"ALL": "%%token%% %%dsn%% %%note%%"}, "script": %q}}]}`,
		`T=hunter""2-new; printf '%s\n' "set.token=$T" "set.dsn=me/$PW" set.note=plain "message=got $T" >"$TEJUN_OUTPUT"`,
		`echo "$ALL"; test "$ALL" = "hunter""2-new me/hunter""2-old plain"`))
	site.Define(spec.Jobs, `{"name": "login", "stepset": "login", "targets": ["local"], "parameters": [
		{"name": "pw", "secret": true}, {"name": "token", "secret": true}, {"name": "dsn"}, {"name": "note"}]}`)
	root := site.Start(`{"job": "login", "values": {"pw": "hunter2-old"}}`)
	endsAs(t, site.Site, root, spec.Succeeded, "")
	use := site.Ended(site.Tree(root)["use"].ID)
	if got := fmt.Sprint(use.Values, use.Targets); got != "map[dsn:*** note:plain pw:*** token:***] [local]" {
		t.Errorf("the task shows %s", got)
	}
	isNowhere(t, "hunter2", site, root, agent, data)
}

func isNowhere(t *testing.T, tell string, site *testbed.ClusterSite, root int64, agent *testbed.Process, data string) {
	t.Helper()
	places := map[string]string{
		"the replies": fmt.Sprint(site.Tree(root)), "the agent's log": agent.Log(), "the server's log": site.Servers[0].Log(),
		"the database": querySQL(t, site.DatabaseURL, "SELECT set_config('xmlbinary', 'hex', false) || schema_to_xml('public', true, false, '')"),
	}
	if err := filepath.WalkDir(data, func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path)
		places[path] = string(bytes.TrimRight(text, "\x00"))
		return err
	}); err != nil {
		t.Fatal(err)
	}
	for place, text := range places {
		if strings.Contains(text, tell) || strings.Contains(strings.ToLower(text), hex.EncodeToString([]byte(tell))) {
			t.Errorf("the secret is in %s", place)
		}
	}
}

func TestLogsAndOutputsOfAnyBytes(t *testing.T) {
	t.Parallel()
	site := testbed.Cluster(t, testbed.Layout{ServerFlags: []string{"--log-cap", "3MiB"}}).Site
	site.Agent("local")
	script := func(name, text string) int64 { return startBody(site, name, `"shell": {"script": %q}`, text) }

	odd := script("odd", `head -c 65537 /dev/zero; printf '\377'; printf 'output=a\0\377\nmessage=\0' >"$TEJUN_OUTPUT"`)
	ended := endsAs(t, site, odd, spec.Succeeded, "")
	if logText(t, site, odd, wire.LogQuery{}) != strings.Repeat("\x00", 65537)+"\xff" || ended.OutputList[0] != "a\uFFFD\uFFFD" {
		t.Errorf("the log is not exact, or the output is %q", ended.OutputList)
	}

	long := script("long", "seq 3000000")
	endsAs(t, site, long, spec.Succeeded, "")
	var whole strings.Builder
	for n := range 3_000_000 {
		fmt.Fprintln(&whole, n+1)
	}
	if got := logText(t, site, long, wire.LogQuery{}); got != whole.String()[whole.Len()-3<<20:] {
		t.Errorf("the %d bytes that are kept are not the last 3 MiB", len(got))
	}

	largest := script("largest", `{ printf output=; head -c 16777000 /dev/zero | tr '\0' x; } >"$TEJUN_OUTPUT"`)
	if got := endsAs(t, site, largest, spec.Succeeded, "").OutputList; len(got[0]) != 16777000 {
		t.Errorf("the output has %d bytes", len(got[0]))
	}
	endsAs(t, site, startBody(site, "missing", `"command": {"program": "no-such-program"}`), spec.Aborted, "no-such-program")
}

func TestEachAttemptHasItsLogAndARestartKeepsIt(t *testing.T) {
	t.Parallel()
	site := testbed.Cluster(t, testbed.Layout{}).Site
	site.Agent("local")
	site.Define(spec.Stepsets, `{"name": "two", "type": "serial", "steps": [
		{"id": "flaky", "retries": 1, "retry_delay": "10ms", "shell": {"script": "echo try $TEJUN_ATTEMPT; [ $TEJUN_ATTEMPT = 2 ]"}},
		{"id": "fails", "command": {"program": "false"}}]}`)
	first := startBody(site, "two", `"stepset": "two"`)
	endsAs(t, site, first, spec.Error, "")
	var second wire.Request
	if err := site.Do(t.Context(), http.MethodPost, fmt.Sprintf("/v1/requests/%d/restart", first), struct{}{}, &second); err != nil {
		t.Fatal(err)
	}
	site.Ended(second.ID)
	for _, root := range []int64{first, second.ID} {
		id := site.Tree(root)["flaky"].ID
		if got := logText(t, site, id, wire.LogQuery{Attempt: 1, Follow: true}) + logText(t, site, id, wire.LogQuery{}); got != "try 1\ntry 2\n" {
			t.Errorf("run %d: got %q", root, got)
		}
	}
}

func TestAScriptTellsNoValueFromAnEmptyOne(t *testing.T) {
	t.Parallel()
	site := testbed.Cluster(t, testbed.Layout{})
	site.Agent("local")
	site.Define(spec.Jobs, `{"name": "show", "parameters": [{"name": "none"}, {"name": "empty"}, {"name": "items", "type": "list"}], "javascript": {"source":
		"function execute() { const c = Contexts.getJobSchedulerContext(); return {status: 'success', output: ['none', 'empty', 'items'].map(n => JSON.stringify(c.getParameter(n)))} }"}}`)
	site.Define(spec.JobSets, `{"name": "around", "mode": "serial", "parameters": [{"name": "none"}], "steps": [{"id": "a", "job": "show"}]}`)
	for _, root := range []string{`"job": "show"`, `"job_set": "around"`} {
		got := site.Ended(site.Start(`{` + root + `, "values": {"empty": ""}}`))
		if output := strings.Join(got.OutputList, " "); output != `null "" []` {
			t.Errorf("%s: %s %s: %s", root, got.State, got.Reason, output)
		}
	}
}
