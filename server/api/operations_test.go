package api_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	traces "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/tejun-scheduler/tejun/internal/server/node"
	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func TestRetentionDeletesWholeChainsAndNothingThatIsNeeded(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	restart := func(id int64) int64 { return nodetest.Read[wire.Request](operate(server.Caller, id, "restart", "")).ID }
	failed := func() int64 {
		id := submit(server.Caller, `{"job_set":"line"}`)
		first := wire.Result{AttemptID: agent.finish(1)[0].AttemptID, State: spec.Succeeded, Log: []byte("kept")}
		agent.exchange(wire.Exchange{Results: []wire.Result{first}})
		agent.failNext()
		return id
	}
	old, needed := failed(), failed()
	oldRestart := restart(old)
	agent.failNext()
	unfinished := restart(needed)
	server.Stop()

	config := server.Config
	config.Retention = 200 * time.Millisecond
	server = nodetest.Start(t, config)
	db := testbed.Open(t, config.DatabaseURL)
	testbed.Until(t, "only the unfinished chain is left", func() bool {
		var left string
		err := db.QueryRow(`SELECT concat_ws(' ', (SELECT count(*) FROM runs), (SELECT count(*) FROM requests),
			(SELECT count(*) FROM log_chunks), (SELECT count(*) FROM deleted_runs), (SELECT count(*) FROM run_guards WHERE id > 0))`).Scan(&left)
		return err == nil && left == "2 6 1 0 2"
	})
	for id, status := range map[int64]int{old: http.StatusNotFound, oldRestart: http.StatusNotFound, needed: http.StatusOK} {
		server.Call(fmt.Sprint("GET /v1/requests/", id), "").Want(status)
	}
	server.Call(fmt.Sprintf("GET /v1/requests/%d/log", unfinished+1), "").Want(http.StatusOK, "kept")
}

func TestMetricsCountForAnyoneAndNameOnlyForReaders(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	server.Define("agents/absent", "")
	submit(server.Caller, `{"job_set":"line"}`)
	agent.failNext(agent.finish(1)...)
	submit(server.Caller, `{"job":"w"}`)

	open := server.As("").Call("GET /metrics", "").Want(http.StatusOK,
		`tejun_runs_ended_total{state="ERROR"} 1`, `tejun_tasks_ended_total{state="SUCCEEDED"} 1`, "tejun_dispatch_delay_seconds_count 2",
		`tejun_queue_depth{owner="",pool=""} 1`, `tejun_agents_down{agent=""} 1`, "tejun_agents_up 1").Lacks("absent", "applications/")
	server.Call("GET /metrics", "").Want(http.StatusOK, `tejun_queue_depth{owner="applications/default",pool="default"} 1`, `tejun_agents_down{agent="absent"} 1`)

	rules, err := os.ReadFile(filepath.Join(testbed.Root(), "examples", "monitoring", "alerts.yml"))
	if err != nil {
		t.Fatal(err)
	}
	open.Want(http.StatusOK, regexp.MustCompile(`tejun_\w+`).FindAllString(string(rules), -1)...)
}

func TestARunIsSentAsOneTrace(t *testing.T) {
	received := make(chan []*traces.Span, 8)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var export collector.ExportTraceServiceRequest
		if body, _ := io.ReadAll(r.Body); r.URL.Path == "/v1/traces" && proto.Unmarshal(body, &export) == nil {
			received <- export.ResourceSpans[0].ScopeSpans[0].Spans
		}
	}))
	t.Cleanup(receiver.Close)
	server, agent := startWithAgent(t, node.Config{OTLPEndpoint: receiver.URL})
	submit(server.Caller, `{"job_set":"line"}`)
	agent.failNext(agent.finish(1)...)
	var spans []*traces.Span
	for len(spans) < 3 {
		spans = append(spans, <-received...)
	}
	root, last := spans[0], spans[2]
	if root.Name != "line" || last.Name != "w" || string(last.ParentSpanId) != string(root.SpanId) || last.Status.Message != "ERROR" {
		t.Fatalf("got %v", spans)
	}
}

func TestEveryReplyHasARequestID(t *testing.T) {
	server, _ := startWithAgent(t, node.Config{})
	if got := server.Call("GET /v1/whoami", "", "X-Request-Id", "deploy-7").Header.Get("X-Request-Id"); got != "deploy-7" {
		t.Errorf("the caller's own became %q", got)
	}
	if got := server.As("").Call("GET /v1/whoami", "", "X-Request-Id", "not one").Header.Get("X-Request-Id"); !spec.IsName(got) {
		t.Errorf("got %q", got)
	}
}

func TestAServerOnAReadOnlyDatabaseIsNotReady(t *testing.T) {
	server, _ := startWithAgent(t, node.Config{})
	server.Call("GET /readyz", "").Want(http.StatusOK)
	_, err := testbed.Open(t, server.Config.DatabaseURL).Exec(`
		DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET default_transaction_read_only = on', current_database()); END $$; COMMIT;
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	if err != nil {
		t.Fatal(err)
	}
	testbed.Until(t, "it says why", func() bool { return strings.Contains(server.Call("GET /readyz", "").Body, "read-only") })
	server.Call("GET /healthz", "").Want(http.StatusOK)
}
