package api_test

import (
	"cmp"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/server/node"
	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// everyPage reads a list to its end.
func everyPage(caller nodetest.Caller, path string, query url.Values) (all []wire.Request) {
	caller.T.Helper()
	for {
		page := nodetest.Read[wire.Page[wire.Request]](caller.Call("GET "+path+"?"+query.Encode(), ""))
		all = append(all, page.Items...)
		if page.NextCursor == "" {
			query.Del("cursor")
			return all
		}
		query.Set("cursor", page.NextCursor)
	}
}

// endTasks ends all the tasks that the agent is given, each as verdict says, until it is given none.
func (p puppet) endTasks(verdict func(wire.Assignment) spec.State) {
	p.T.Helper()
	for claimed := p.finish(7); len(claimed) > 0; {
		e := wire.Exchange{Free: map[string]int{"default": 7}}
		for _, a := range claimed {
			e.Results = append(e.Results, wire.Result{AttemptID: a.AttemptID, State: verdict(a)})
		}
		claimed = p.exchange(e).Start
	}
}

func failing(p puppet, paths ...string) func(wire.Assignment) spec.State {
	return func(a wire.Assignment) spec.State {
		if slices.Contains(paths, request(p.As(nodetest.BootstrapToken), a.Request).Path) {
			return spec.Error
		}
		return spec.Succeeded
	}
}

func restart(caller nodetest.Caller, run int64, options string) int64 {
	caller.T.Helper()
	return nodetest.Read[wire.Request](caller.Call(fmt.Sprintf("POST /v1/requests/%d/restart", run), options)).ID
}

// An execution is what a plain reading of every run says of one.
type execution struct {
	wire.Request
	agents []string
	root   wire.Request
	seq    int
}

func everyExecution(caller nodetest.Caller) (all []*execution) {
	for _, root := range everyPage(caller, "/v1/requests", url.Values{}) {
		owners := map[int64]*execution{}
		for seq, r := range everyPage(caller, "/v1/requests", url.Values{"root_id": {fmt.Sprint(root.ID)}}) {
			owner := owners[r.ParentID]
			isForTarget := owner != nil && r.Job == "each" && owner.Job == "each"
			if r.Job+r.JobSet != "" && !isForTarget {
				owner = &execution{Request: r, root: root, seq: seq}
				all = append(all, owner)
			}
			owners[r.ID] = owner
			if !r.Reused {
				owner.agents = append(owner.agents, r.Agent)
			}
		}
	}
	slices.SortFunc(all, func(a, b *execution) int {
		return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.RootID, a.RootID), cmp.Compare(b.seq, a.seq))
	})
	return slices.DeleteFunc(all, func(e *execution) bool { return e.Reused })
}

func (e *execution) matches(query url.Values) bool {
	at, _ := time.Parse(time.RFC3339Nano, query.Get("since")+query.Get("until"))
	for name, matches := range map[string]bool{
		"job": e.Job == query.Get("job"), "job_set": e.JobSet == query.Get("job_set"),
		"business_date": e.BusinessDate == query.Get("business_date"), "application": e.Application == query.Get("application"),
		"state": slices.Contains(strings.Split(query.Get("state"), ","), string(e.State)),
		"agent": slices.Contains(e.agents, query.Get("agent")), "target": slices.Contains(e.Targets, query.Get("target")),
		"since": !e.CreatedAt.Before(at), "until": e.CreatedAt.Before(at),
	} {
		if query.Has(name) && !matches {
			return false
		}
	}
	return true
}

// fillNights leaves runs of every shape: ended, restarted, cancelled and unfinished. The reader may read some.
func fillNights(server *nodetest.Server, one puppet, random *rand.Rand) (reader nodetest.Caller) {
	two := puppet{server.Agent("two"), "p2"}
	server.Define("applications/other", `"agents":["two"]`)
	var targets, wide []string
	for i := range 18 {
		server.Define(fmt.Sprint("targets/t", i), fmt.Sprintf(`"agent":%q`, []string{"one", "two"}[i%2]))
		targets = append(targets, fmt.Sprintf(`"t%d"`, i))
	}
	for i := range 70 {
		wide = append(wide, fmt.Sprintf(`{"id":"s%d","job":%q}`, i, []string{"w", "w", "far"}[i%3]))
	}
	server.Define("jobs/far", `"noop":{},"application":"other"`)
	server.Define("jobs/each", `"noop":{},"target_mode":"each","targets":["t1"]`)
	server.Define("stepsets/pair", `"type":"serial","steps":[{"id":"x","noop":{}},{"id":"y","job":"far"}]`)
	server.Define("jobs/body", `"stepset":"pair"`)
	server.Define("job-sets/wide", `"mode":"parallel","steps":[`+strings.Join(wide, ",")+`]`)
	server.Define("job-sets/night", `"category":"books/close","mode":"serial","steps":[
		{"id":"line","job_set":"line"},{"id":"body","job":"body"},{"id":"each","job":"each"},{"id":"far","job":"far"}]`)
	reader = server.User("reader", "read on category/books jobs/each", "execute on jobs/w")

	verdict := func(wire.Assignment) spec.State {
		return []spec.State{spec.Error, spec.Warning, spec.Succeeded}[min(random.IntN(12), 2)]
	}
	for round := range 4 {
		for _, what := range []string{
			`"job_set":"night"`, `"job_set":"wide"`, `"job":"each","targets":[` + strings.Join(targets, ",") + `]`, `"job_set":"night"`,
		} {
			submit(server.Caller, fmt.Sprintf(`{%s,"business_date":"2027-03-0%d"}`, what, 1+random.IntN(3)))
		}
		submit(reader, `{"job":"w"}`)
		server.Call(fmt.Sprintf("POST /v1/requests/%d/cancel", submit(server.Caller, `{"job_set":"line"}`)), "").Want(http.StatusOK)
		for i := 0; i < 4 && round < 3; i++ {
			one.endTasks(verdict)
			two.endTasks(verdict)
		}
		for _, failed := range everyPage(server.Caller, "/v1/requests", url.Values{"state": {"ERROR"}}) {
			if failed.RestartedBy == 0 {
				restart(server.Caller, failed.ID, "")
			}
		}
	}
	one.finish(5)
	return reader
}

func TestStepsAgreeWithAReadingOfEveryRun(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	random := rand.New(rand.NewPCG(1, 2))
	reader := fillNights(server, agent, random)
	all := everyExecution(server.Caller)
	filters := []string{
		"", "job=w", "job=each", "job=body", "job=none", "job_set=line", "business_date=2027-03-02", "state=ERROR", "state=SUCCEEDED,WARNING",
		"state=READY", "state=RUNNING,CANCELLED", "agent=one", "agent=two", "target=t1", "target=t4", "application=other",
		"since=" + all[len(all)/3].CreatedAt.Format(time.RFC3339Nano), "until=" + all[len(all)/3].CreatedAt.Format(time.RFC3339Nano),
	}
	compare := func(text string, caller nodetest.Caller, mayRead func(root wire.Request) bool) {
		query, _ := url.ParseQuery(text)
		if query.Has("job") && query.Has("job_set") || query.Has("since") && query.Has("until") {
			return
		}
		var got, want []int64
		for name, values := range query {
			query[name] = values[:1]
		}
		for _, e := range all {
			if e.matches(query) && mayRead(e.root) {
				want = append(want, e.ID)
			}
		}
		query.Set("limit", fmt.Sprint(1+len(want)/(1+random.IntN(4))))
		for _, r := range everyPage(caller, "/v1/steps", query) {
			got = append(got, r.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s:\ngot  %v\nwant %v", query.Encode(), got, want)
		}
	}
	compareAll := func(admin, reader nodetest.Caller) {
		for _, filter := range filters {
			for _, text := range []string{filter, filter + "&" + filters[random.IntN(len(filters))]} {
				compare(text, admin, func(wire.Request) bool { return true })
				compare(text, reader, func(root wire.Request) bool {
					return root.JobSet == "night" || root.Job == "each" || root.SubmittedBy == "reader"
				})
			}
		}
	}
	compareAll(server.Caller, reader)

	// The same, once the background pass has made the index, as after an upgrade.
	server.Stop()
	db := unindex(t, server.Config.DatabaseURL)
	server = nodetest.Start(t, server.Config)
	testbed.Until(t, "history is indexed", func() (done bool) {
		return db.QueryRow(`SELECT NOT EXISTS (SELECT FROM unindexed_dates)`).Scan(&done) == nil && done
	})
	compareAll(server.Caller, server.As(reader.Token))

	for query, fault := range map[string]string{
		"state=DONE": "state", "business_date=31/3": "business_date", "since=soon": "since", "cursor=7": "cursor",
		"cursor=1-1-99999999999": "cursor", "job=%00": "job",
	} {
		server.Call("GET /v1/steps?"+query, "").Want(http.StatusUnprocessableEntity, fault)
	}
	for _, query := range []string{"agent=%27", "until=1970-01-01T00:00:00Z", "since=9999-01-01T00:00:00Z"} {
		server.Call("GET /v1/steps?"+query, "").Want(http.StatusOK, `"items":[]`)
	}
}

// unindex leaves a database as the migration that adds the index does.
func unindex(t *testing.T, databaseURL string) *sql.DB {
	db := testbed.Open(t, databaseURL)
	_, err := db.Exec(`TRUNCATE step_index; INSERT INTO unindexed_dates (business_date) SELECT DISTINCT business_date FROM runs`)
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func TestAJobIsFoundByAnyOfItsTargets(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	server.Define("targets/db", `"agent":"one"`)
	server.Define("jobs/direct", `"noop":{},"target":"db"`)
	server.Define("stepsets/pair", `"type":"serial","steps":[{"id":"x","noop":{}},{"id":"y","noop":{},"target":"db"}]`)
	server.Define("jobs/inside", `"stepset":"pair"`)
	for _, job := range []string{"direct", "w", "inside"} {
		submit(server.Caller, `{"job":"`+job+`"}`)
	}
	agent.endTasks(failing(agent))
	found := everyPage(server.Caller, "/v1/steps", url.Values{"target": {"db"}})
	if len(found) != 2 || found[0].Job+found[1].Job != "insidedirect" {
		t.Errorf("got %+v", found)
	}

	// A list as long as this is stored apart from its request.
	var many []string
	for i := range 70 {
		many = append(many, fmt.Sprintf("%0120d", i))
		server.Define("targets/"+many[i], "")
	}
	submit(server.Caller, `{"job":"w","targets":["`+strings.Join(many[1:], `","`)+`"]}`)
	server.Call("GET /v1/steps?target="+many[69], "").Want(http.StatusOK, `"job":"w"`)
	server.Call("GET /v1/steps?target="+many[0], "").Want(http.StatusOK, `"items":[]`)
}

func TestALongSearchGivesAShortPageAndGoesOn(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	run := submit(server.Caller, `{"job":"w"}`)
	agent.endTasks(failing(agent))
	// Since then, the agent and the application have each had much work, and none together.
	_, err := testbed.Open(t, server.Config.DatabaseURL).Exec(`
		INSERT INTO step_index SELECT 1000000 + n, newest + n * 100000::int8, newest + n * 100000::int8, 1, business_date, definition,
			CASE n % 2 WHEN 0 THEN 'default' ELSE 'other' END, run_definition, submitted_by, CASE n % 2 WHEN 0 THEN '' ELSE 'agents/one' END
		FROM step_index, generate_series(1, 40000) n WHERE tag = ''`)
	if err != nil {
		t.Fatal(err)
	}
	query := url.Values{"agent": {"one"}, "application": {"default"}}
	server.Call("GET /v1/steps?"+query.Encode(), "").Want(http.StatusOK, `"items":[]`, "next_cursor")
	if found := everyPage(server.Caller, "/v1/steps", query); len(found) != 1 || found[0].ID != run {
		t.Errorf("got %+v", found)
	}
}

func TestTheIndexingOfEarlierRunsGoesOnWhereItStopped(t *testing.T) {
	server, _ := startWithAgent(t, node.Config{})
	const runs = 501 // more than one transaction takes
	server.Define("triggers/often", `"job":"w","cron":"* * * * *","time_zone":"UTC","enabled":false,"overlap":"allow"`)
	server.Call("POST /v1/triggers/often/backfill", `{"from":"2024-03-01T00:00:00Z","to":"2024-03-01T08:20:00Z"}`).Want(http.StatusOK)
	listed := func() bool { return len(everyPage(server.Caller, "/v1/steps", url.Values{"limit": {"1000"}})) == runs }
	testbed.Until(t, "the runs are made", listed)
	server.Stop()
	db := unindex(t, server.Config.DatabaseURL)
	history, err := store.Open(t.Context(), server.Config.DatabaseURL)
	if err != nil {
		t.Fatal(err)
	}
	_, err = history.IndexPastRuns(t.Context())
	outcomes, _ := history.Runs().AllOutcomes(t.Context(), spec.Ref{Kind: spec.Jobs, Name: "w"}, "2024-03-01")
	if err := cmp.Or(err, history.Close()); err != nil || !slices.ContainsFunc(outcomes, func(o store.Outcome) bool { return o.Unknown }) {
		t.Fatalf("half-way, the date is not unknown: %v", err)
	}
	server = nodetest.Start(t, server.Config)
	testbed.Until(t, "they are listed again", listed)
	var rows int
	if err := db.QueryRow(`SELECT count(*) FROM step_index`).Scan(&rows); err != nil || rows != runs {
		t.Errorf("the index has %d rows: %v", rows, err)
	}
}

func TestADatesOutcomeFollowsItsLatestExecutionAndOutlivesRetention(t *testing.T) {
	server, agent := startWithAgent(t, node.Config{})
	server.Define("jobs/post", `"noop":{}`)
	server.Define("job-sets/night", `"mode":"serial","steps":[{"id":"line","job_set":"line"},{"id":"post","job":"post"}]`)
	history, err := store.Open(t.Context(), server.Config.DatabaseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer history.Close()

	const date = "2027-03-31"
	var subjects []store.Subject
	for _, text := range []string{"job-sets night ", "job-sets night line/a", "job-sets night post", "job-sets line b", "jobs w ", "jobs post "} {
		parts := strings.Split(text, " ")
		subjects = append(subjects, store.Subject{Ref: spec.Ref{Kind: spec.Kind(parts[0]), Name: parts[1]}, Step: parts[2], BusinessDate: date})
	}
	want := func(when, states string) {
		t.Helper()
		outcomes, err := history.Runs().LatestOutcomes(t.Context(), subjects)
		var got []string
		for _, o := range outcomes {
			if o.Unknown {
				o.State = "?"
			}
			got = append(got, cmp.Or(string(o.State), "-"))
		}
		if err != nil || strings.Join(got, " ") != states {
			t.Errorf("%s: got %v, %v; want %s", when, got, err, states)
		}
	}
	const night = `{"job_set":"night","business_date":"` + date + `"}`
	submit(server.Caller, `{"job_set":"night","business_date":"2027-03-30"}`)
	agent.endTasks(failing(agent))
	want("after another date's run", "- - - - - -")
	first := submit(server.Caller, night)
	want("at the start", "RUNNING READY - - READY -")
	agent.endTasks(failing(agent, "post"))
	want("after a failure", "ERROR SUCCEEDED ERROR SUCCEEDED SUCCEEDED ERROR")
	restart(server.Caller, first, "")
	want("in a restart", "RUNNING SUCCEEDED READY SUCCEEDED SUCCEEDED READY")
	agent.endTasks(failing(agent))
	want("after it", "SUCCEEDED SUCCEEDED SUCCEEDED SUCCEEDED SUCCEEDED SUCCEEDED")
	submit(server.Caller, night)
	agent.endTasks(failing(agent, "line/b"))
	const last = "ERROR SUCCEEDED - ERROR ERROR SUCCEEDED"
	want("after a failed rerun", last)

	server.Stop()
	db := unindex(t, server.Config.DatabaseURL)
	want("just after an upgrade", "? ? ? ? ? ?")
	server.Config.Retention = 20 * time.Millisecond
	nodetest.Start(t, server.Config)
	testbed.Until(t, "retention has deleted every run", func() (done bool) {
		return db.QueryRow(`SELECT NOT EXISTS (SELECT FROM requests UNION SELECT FROM step_index)`).Scan(&done) == nil && done
	})
	want("after retention", last)
}
