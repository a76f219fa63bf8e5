package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const spareBundle = `{"name":"spare","calendars":{"bundled":{}}}`

func (w *walk) bundle() any {
	w.Call("PUT /v1/bundles/spare", spareBundle).Want(200)
	return "spare"
}

func putBundle(c nodetest.Caller, name, kinds string, headers ...string) nodetest.Reply {
	return c.Call("PUT /v1/bundles/"+name, strings.TrimSuffix(`{"name":"`+name+`",`+kinds, ",")+"}", headers...)
}

const (
	twoJobs = `"jobs":{"a":{"noop":{}},"b":{"noop":{}}}`
	oneJob  = `"jobs":{"a":{"noop":{}}}`
	night   = `"job_sets":{"night":{"mode":"serial","steps":[{"id":"a","job":"a"},{"id":"b","job":"b"}]}},
		"calendars":{"bank":{}},
		"triggers":{"night":{"job_set":"night","calendar":"bank","cron":"0 22 * * *","time_zone":"UTC"}}`
)

func TestBundleVersionsAndAuditsEachDefinition(t *testing.T) {
	s := startServer(t)
	first := nodetest.Read[wire.SavedBundle](putBundle(s.Caller, "x", twoJobs+","+night, "If-None-Match", "*").Want(200, `"added":5`))
	putBundle(s.Caller, "x", twoJobs+","+night).Want(200, `"added":0,"changed":0,"removed":0`, first.ETag)
	putBundle(s.Caller, "x", twoJobs, "If-None-Match", "*").Want(412, "already exists")
	s.Call("GET /v1/triggers/night/status", "").Want(200, `"state":"active"`, "T22:00:00Z")
	s.Call("GET /v1/bundles", "").Want(200, `{"name":"x","definitions":5}`)

	read := s.Call("GET /v1/bundles/x", "").Want(200, first.ETag, `"a":{"name":"a","noop":{},"version":1}`)
	edited := strings.Replace(read.Body, `"name":"b"`, `"name":"b","retries":2`, 1)
	s.Call("PUT /v1/bundles/x", edited, "If-Match", `"`+first.ETag+`"`).Want(200, `"changed":1`)
	s.Call("PUT /v1/bundles/x", read.Body, "If-Match", `"`+first.ETag+`"`).Want(412, "has changed")
	s.Call("GET /v1/jobs/a", "").Want(200, `"version":1`)
	s.Call("GET /v1/jobs/b/versions", "").Want(200, `"version":2`, `"retries":2`, `"version":1`)

	s.Call("DELETE /v1/bundles/x", "").Want(204)
	s.Call("GET /v1/bundles/x", "").Want(404)
	wantActions(t, s, "jobs/b", "create", "update", "delete")
	s.Call("GET /v1/audit?object=triggers/night", "").Want(200, `"detail":"bundle x"`)
}

func TestRefusedBundleSavesNothing(t *testing.T) {
	s := startServer(t)
	s.Define("jobs/outer", noop)
	s.Define("job-sets/inner", setOf("job:outer"))
	s.Define("triggers/outer", `"job":"outer","after":{"job_set":"inner"}`)
	before := putBundle(s.Caller, "x", oneJob).Want(200)
	for kinds, want := range map[string]string{
		`"job_sets":{"s":{"mode":"serial","steps":[{"id":"a","job":"a"}]}}`:               "job-sets/s:steps[0].job: there is no job a",
		twoJobs + `,"triggers":{"t":{"job_set":"inner","after":{"job":"outer"}}}`:         "triggers/t:after: makes a cycle",
		`"jobs":{"b":{"noop":{},"locks":[{"type":"global","name":"db","units":2}]}}`:      "jobs/b:locks[0].units: there is no lock pool",
		`"jobs":{"b":{"noop":{},"needs":[{"job_set":"inner","step":"nowhere"}]}}`:         "jobs/b:needs[0].step",
		twoJobs + `,"credentials":{"db":{"values_wo":{"password":"hunter2"}}}`:            "credentials/db:values_wo: a bundle holds no secret",
		twoJobs + `,"connections":{"db":{"driver":"postgres","dsn_wo":"postgres://h/d"}}`: "connections: a bundle holds no secret",
	} {
		putBundle(s.Caller, "x", kinds).Want(422, want).Lacks("hunter2")
	}
	s.Call("GET /v1/jobs/b", "").Want(404)
	s.Call("GET /v1/bundles/x", "").Want(200, nodetest.Read[wire.SavedBundle](before).ETag)
	wantActions(t, s, "jobs/a", "create")
}

func TestBundleMayTurnAReferenceRound(t *testing.T) {
	s := startServer(t)
	sets := func(outer, inner string) string {
		return fmt.Sprintf(`%s,"job_sets":{%q:{%s},%q:{%s}}`, oneJob, outer,
			`"mode":"serial","steps":[{"id":"s","job_set":"`+inner+`"}]`, inner, setOf("job:a"))
	}
	putBundle(s.Caller, "x", sets("p", "q")).Want(200)
	putBundle(s.Caller, "x", sets("q", "p")).Want(200, `"changed":2`)
}

func TestBundleRetiresWhatOthersStillName(t *testing.T) {
	s := startServer(t)
	s.Define("agents/worker", "")
	s.Define("applications/default", `"agents":["worker"]`)
	putBundle(s.Caller, "x", twoJobs+","+night).Want(200)
	s.Define("job-sets/theirs", `"mode":"serial","steps":[{"id":"s","job_set":"night"}]`)
	s.Call("DELETE /v1/bundles/x", "").Want(204)
	wantActions(t, s, "calendars/bank", "create", "delete")
	wantActions(t, s, "jobs/a", "create", "retire")
	submit(s.Caller, `{"job_set":"theirs"}`)

	putBundle(s.Caller, "x", oneJob).Want(200)
	s.Call("DELETE /v1/job-sets/theirs", "").Want(204)
	wantActions(t, s, "jobs/a", "create", "retire", "revive")
	wantActions(t, s, "jobs/b", "create", "retire", "release")
}

func TestBundleGainsItsAuthorNothing(t *testing.T) {
	s := startServer(t)
	s.Define("jobs/payroll", `"category":"hr",`+noop)
	team := s.User("team", "write on category/ops", "execute on category/ops", "use on applications/default")
	const own = `"jobs":{"a":{"category":"ops","noop":{}}}`
	set := func(job string) string {
		return own + `,"job_sets":{"s":{"category":"ops",` + setOf("job:"+job) + `}}`
	}
	putBundle(team, "x", set("a")).Want(200)
	putBundle(team, "x", set("payroll")).Want(403, "job-sets/s:steps[0].job", "execute")
	putBundle(team, "x", `"jobs":{"payroll":{"category":"ops","noop":{}}}`).Want(403, "write")
	putBundle(team, "x", own+`,"roles":{"r":{"category":"ops","users":["team"]}}`).Want(403, "admin")

	s.Define("jobs/a", `"category":"hr",`+noop)
	for _, method := range []string{"GET", "DELETE"} {
		team.Call(method+" /v1/bundles/x", "").Want(403, "a definition in the bundle x").Lacks("jobs/a")
	}
	putBundle(team, "x", "").Want(403)
	team.Call("GET /v1/bundles?definition=jobs/a", "").Want(200, `"items":[]`)
}

func TestBundleMustLeaveAnAdmin(t *testing.T) {
	s := startServer(t)
	access := func(role string) string {
		return fmt.Sprintf(`"roles":{%q:{"users":["admin"]}},"grants":{%[1]q:{"role":%[1]q,"privileges":["admin"],"on":["*"]}}`, role)
	}
	putBundle(s.Caller, "access", access("old")).Want(200)
	s.Call("DELETE /v1/grants/bootstrap", "").Want(204)
	putBundle(s.Caller, "access", access("new")).Want(200)
	s.Call("DELETE /v1/bundles/access", "").Want(409, "no admin")
}

func TestBundleErasesNothingThatItsClientDoesNotKnow(t *testing.T) {
	s := startServer(t)
	putBundle(s.Caller, "x", `"jobs":{"a":{"noop":{},"retries":1}},"calendars":{"c":{}}`).Want(200)
	putBundle(s.Caller, "x", oneJob+`,"calendars":{"c":{}}`, wire.HeaderAttributes, "jobs(name,noop),calendars(name)").
		Want(409, "the job a has retries")
	putBundle(s.Caller, "x", oneJob, wire.HeaderAttributes, "jobs(name,noop,retries)").Want(409, "the bundle x has calendars")
	putBundle(s.Caller, "x", oneJob, wire.HeaderAttributes, "jobs(name,noop,retries),calendars(name)").Want(200)
}

func TestDefinitionMovesWithoutBeingTouched(t *testing.T) {
	s := startServer(t)
	move := []string{wire.HeaderMove, "true", "If-None-Match", "*"}
	s.Define("jobs/a", noop)
	putBundle(s.Caller, "x", `"jobs":{"a":{"noop":{},"retries":1}}`).Want(409, "the job a already exists, and differs")
	s.Put("jobs/a", noop, move...).Want(412)

	putBundle(s.Caller, "x", oneJob).Want(200)
	s.Call("DELETE /v1/jobs/a", "", wire.HeaderMove, "true").Want(204)

	putBundle(s.Caller, "y", oneJob).Want(200)
	putBundle(s.Caller, "y", `"jobs":{"a":{"noop":{},"retries":1}}`).Want(409, "in the bundle x too")
	putBundle(s.Caller, "x", "").Want(200, `"removed":1`)

	s.Put("jobs/a", noop+`,"retries":1`, move...).Want(409, "in the bundle y, and differs")
	s.Put("jobs/a", noop, move...).Want(200)
	s.Call("DELETE /v1/bundles/y", "").Want(204)

	s.Call("GET /v1/jobs/a", "").Want(200, `"version":1`)
	s.Call("DELETE /v1/jobs/a", "", wire.HeaderMove, "true").Want(204)
	wantActions(t, s, "jobs/a", "create", "adopt", "leave", "adopt", "leave", "adopt", "leave", "delete")
}

func TestTriggerStaysPausedWhenItIsDeletedOnItsWay(t *testing.T) {
	s := startServer(t)
	const trigger = `"job":"a","cron":"@daily","time_zone":"UTC"`
	wantState := func(state string) { s.Call("GET /v1/triggers/t/status", "").Want(200, `"state":"`+state+`"`) }
	s.Define("jobs/a", noop)
	s.Define("triggers/t", trigger)
	s.Call("POST /v1/triggers/t/pause", "").Want(200)

	s.Call("DELETE /v1/triggers/t", "").Want(204)
	putBundle(s.Caller, "x", `"triggers":{"t":{`+trigger+`}}`).Want(200)
	wantState("paused")
	s.Call("DELETE /v1/bundles/x", "").Want(204)
	s.Define("triggers/t", trigger)
	wantState("paused")

	// With no bundle involved, it is a new trigger.
	s.Call("DELETE /v1/triggers/t", "").Want(204)
	s.Define("triggers/t", trigger)
	wantState("active")
}

// Each version of the bundle gives its set a step and its job a parameter that suit only each other.
func TestNoRunSeesHalfOfABundle(t *testing.T) {
	s := startServer(t)
	s.Define("agents/worker", "")
	s.Define("applications/default", `"agents":["worker"]`)
	save := func(i int) {
		putBundle(s.Caller, "x", fmt.Sprintf(`"jobs":{"a":{"noop":{},"parameters":[{"name":"p%d","required":true}]}},
			"job_sets":{"s":{"mode":"serial","steps":[{"id":"a","job":"a","values":{"p%[1]d":"v"}}]}}`, i)).Want(200)
	}
	save(0)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := range 20 {
			save(i + 1)
		}
	}()
	for {
		s.Call("POST /v1/requests", `{"job_set":"s"}`).Want(200)
		select {
		case <-done:
			return
		default:
		}
	}
}

func TestBundleHasItsOwnSizeLimit(t *testing.T) {
	s := startServer(t)
	job := `{"shell":{"script":"` + strings.Repeat("x", spec.MaxBodyBytes/2) + `"}}`
	putBundle(s.Caller, "x", `"jobs":{"a":`+job+`,"b":`+job+`,"c":`+job+`}`).Want(200)
	putBundle(s.Caller, "x", `"jobs":{"a":`+strings.Replace(job, "x", strings.Repeat("x", spec.MaxBodyBytes), 1)+`}`).
		Want(422, "jobs/a: is over the limit of 4 MiB")
}
