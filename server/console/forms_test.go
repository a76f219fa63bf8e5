package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/server/node"
	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func TestCrossSitePostsDoNothing(t *testing.T) {
	s := startSite(t)
	s.Define("jobs/load", `"noop":{}`)
	s.Define("triggers/load", `"job":"load","webhook":{}`)
	run := start(s.Caller, `{"job":"load","hold":true}`)
	v := signedIn(s.Caller)
	audit := s.Call("GET /v1/audit", "").Body
	for _, path := range []string{"/definitions/jobs/load/submit", runPage(run) + "/cancel", "/triggers/load/pause", "/triggers/load/backfill", "/triggers/load/fire", "/sign-out", "/preferences"} {
		for _, header := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "null"}} {
			v.post(path, url.Values{"paused": {"true"}}, header...).want(http.StatusForbidden, "another site")
		}
	}
	v.get(runPage(run) + "/cancel").want(http.StatusOK)
	v.get("/v1/whoami").want(http.StatusUnauthorized) // the API takes no cookie
	if changes := s.Call("GET /v1/audit?denied=false", "").Body; changes != audit {
		t.Errorf("something was done: %s", changes)
	}
	v.post(runPage(run)+"/cancel", nil, "Origin", s.URL).want(http.StatusOK, "Cancelled")
}

func TestAFormIsRefusedAsItsBodyWouldBe(t *testing.T) {
	s := startSite(t)
	s.Define("jobs/load", `"noop":{}`)
	v := signedIn(s.Caller)
	const submit = "/definitions/jobs/load/submit"
	for _, priority := range []string{"-1", "10", "high"} {
		v.post(submit, url.Values{"priority": {priority}}).want(http.StatusUnprocessableEntity, "must be from 0 to 9")
	}
	v.post(submit, url.Values{"input_list": {"a\x00b"}}).want(http.StatusUnprocessableEntity, "has a NUL character")
	v.post(submit, url.Values{"priority": {"9"}}).want(http.StatusOK)
	run := start(s.Caller, `{"job":"load"}`)
	v.get(runPage(run)+"/restart?definitions=newest").want(http.StatusUnprocessableEntity, "pinned or current")
}

func TestAPoolIsShownWithItsPresentCapacity(t *testing.T) {
	s := startSite(t)
	s.Define("lock-pools/db", `"capacity":2`)
	s.Define("jobs/load", `"approval":{"role":"bootstrap"},"locks":[{"type":"global","name":"db","units":2}]`)
	reach(s.Caller, start(s.Caller, `{"job":"load"}`), "", spec.Blocked)
	s.Define("lock-pools/db", `"capacity":5`)
	reach(s.Caller, start(s.Caller, `{"job":"load"}`), "", spec.Blocked)
	v := signedIn(s.Caller)
	testbed.Until(t, "both hold the pool", func() bool { return strings.Contains(v.get("/locks").html, "held · 0 waiting") })
	v.get("/locks").want(http.StatusOK, "4 of 5 held")
}

func TestPagesShowOnlyWhatMayBeRead(t *testing.T) {
	s := startSite(t)
	s.Define("jobs/payroll", `"category":"staff","shell":{"script":"exit 1"}`)
	s.Define("jobs/payroll-check", `"category":"staff","approval":{"role":"bootstrap"},"overdue_after":"1ms","locks":[{"type":"global","name":"payroll"}]`)
	s.Define("triggers/payroll", `"category":"staff","job":"payroll","cron":"0 0 29 2 *","time_zone":"UTC"`)
	s.Define("jobs/ledger", `"category":"finance","shell":{"script":"exit 1"}`)
	hidden, seen := start(s.Caller, `{"job":"payroll"}`), start(s.Caller, `{"job":"ledger"}`)
	reach(s.Caller, start(s.Caller, `{"job":"payroll-check"}`), "", spec.Blocked)
	reach(s.Caller, hidden, "", spec.Error)
	reach(s.Caller, seen, "", spec.Error)

	admin, v := signedIn(s.Caller), signedIn(s.User("clerk", "read on category/finance"))
	v.get("/").want(http.StatusOK, "ledger")
	for _, path := range []string{"/", "/runs", "/definitions", "/triggers", "/locks"} {
		admin.get(path).want(http.StatusOK, "payroll")
		v.get(path).want(http.StatusOK).lacks("payroll", "staff")
	}
	for _, page := range []string{"", "/requests", "/log", "/log?q=a", "/log/download", "/restart"} {
		v.get(runPage(hidden) + page).want(http.StatusNotFound).lacks("payroll")
	}
	for _, path := range []string{"/definitions/jobs/payroll", "/definitions/jobs/payroll/versions", "/triggers/payroll", "/triggers/payroll/backfill"} {
		v.get(path).want(http.StatusNotFound)
	}
	v.get("/audit").want(http.StatusForbidden)
	v.post(runPage(seen)+"/restart", nil).want(http.StatusForbidden)
	v.post("/definitions/jobs/ledger/submit", nil).want(http.StatusForbidden)
}

func TestSubmitForm(t *testing.T) {
	s := startSite(t)
	s.Define("jobs/load", `"noop":{},"parameters":[{"name":"files","type":"list"},{"name":"key","secret":true},{"name":"rows","type":"number","default":"5"}]`)
	v, path := signedIn(s.Caller), "/definitions/jobs/load/submit"
	form := url.Values{"key": {"once"}, "list_values.files": {"a\r\n\r\nb \r\n"}, "values.key": {"hunter2"}, "values.rows": {"many"}}
	v.post(path, form).want(http.StatusUnprocessableEntity, "is not a number", "many</textarea>", " required ").lacks("hunter2")
	form.Set("values.rows", "")
	run := v.post(path, form).want(http.StatusOK).lacks("hunter2").path
	v.post(path, form).at(run)
	got := nodetest.Read[wire.Request](s.Call("GET /v1/requests/"+strings.TrimPrefix(run, "/runs/"), ""))
	if got.Values["rows"] != "5" || strings.Join(got.ListValues["files"], "|") != "a|b" {
		t.Errorf("the run has %v and %v", got.Values, got.ListValues)
	}

	v.get("/runs?business_date=soon").want(http.StatusUnprocessableEntity, "is not a date")
	v.get("/runs?job=%00").want(http.StatusUnprocessableEntity)
	v.get("/runs/x").want(http.StatusNotFound)
	newVisitor(t, s.URL).post(path, form, "Referer", s.URL+path).at("/sign-in?next=" + url.QueryEscape(path) + "&unsent=true")
}

func TestRestartAsksWhichDefinitions(t *testing.T) {
	s := startSite(t)
	s.Define("jobs/load", `"shell":{"script":"exit 1"}`)
	run := start(s.Caller, `{"job":"load"}`)
	reach(s.Caller, run, "", spec.Error)
	s.Define("jobs/load", `"shell":{"script":"true"}`)
	v, path := signedIn(s.Caller), runPage(run)+"/restart"
	v.get("/").want(http.StatusOK, `id="failed"`)
	v.get(path).want(http.StatusOK, "jobs/load was at version 1", `value="current"`, " disabled")
	signedIn(s.User("runner", "execute on *")).get(path).want(http.StatusOK, `value="pinned"`).lacks(`value="current"`)
	v.post(path, url.Values{"definitions": {"current"}}).want(http.StatusOK, "Restart chain")
	v.post(path, url.Values{"definitions": {"current"}}).want(http.StatusConflict, "has been restarted")
	v.get("/").lacks(`id="failed"`)
}

func TestTriggerForms(t *testing.T) {
	s := startSite(t)
	s.Define("jobs/load", `"noop":{}`)
	s.Define("triggers/load", `"job":"load","cron":"0 0 29 2 *","time_zone":"America/Santiago"`)
	v := signedIn(s.Caller)
	v.get("/triggers/load?month=2024-02").want(http.StatusOK, `29</time> <b class="past">00:00</b>`)
	v.post("/triggers/load/backfill", url.Values{"from": {"2024-01-01"}, "to": {"2024-12-31"}}).want(http.StatusOK, "2024-02-29")
	v.post("/triggers/load/pause", url.Values{"paused": {"true"}, "reason": {"an audit"}}).want(http.StatusOK, "Paused by admin", "an audit")
	v.post("/triggers/load/pause", nil).want(http.StatusOK).lacks("Paused by")
}

func TestFireForm(t *testing.T) {
	s := startSite(t)
	s.Define("jobs/load", `"noop":{}`)
	s.Define("triggers/upload", `"job":"load","webhook":{}`)
	const page = "/triggers/upload"
	reader, caller := signedIn(s.User("reader", "read on *")), signedIn(s.User("caller", "execute on triggers/upload"))
	reader.get(page).want(http.StatusOK).lacks(page + "/fire")
	reader.post(page+"/fire", nil).want(http.StatusForbidden)
	caller.get(page).want(http.StatusOK, page+"/fire")
	for range 2 {
		caller.post(page+"/fire", url.Values{"key": {"once"}, "input_list": {"a.csv\r\nb.csv"}}).want(http.StatusOK, "called by caller").at(page)
	}
	if runs := nodetest.Read[wire.Page[wire.Request]](s.Call("GET /v1/requests", "")).Items; len(runs) != 1 || strings.Join(runs[0].InputList, "|") != "a.csv|b.csv" {
		t.Errorf("the runs are %+v", runs)
	}
	s.Call("POST /v1/triggers/upload/pause", "").Want(http.StatusOK)
	caller.post(page+"/fire", url.Values{"input_list": {"c.csv"}}).want(http.StatusConflict, "paused by admin", "c.csv")
}

func TestAnOldVersionOpensByItsNumber(t *testing.T) {
	s := nodetest.Start(t, node.Config{})
	for i := range 55 {
		s.Define("users/clerk", fmt.Sprintf(`"description":"Edit %d"`, i))
	}
	v := signedIn(s.Caller)
	for _, version := range []int{55, 6, 5, 2} {
		v.get(fmt.Sprint("/definitions/users/clerk/versions?version=", version)).want(http.StatusOK, fmt.Sprintf("from version %d to %d", version-1, version))
	}
}

func TestLogPagesCoverTheLog(t *testing.T) {
	s := startSite(t)
	s.Define("jobs/count", `"shell":{"script":"seq 4000"}`)
	run := start(s.Caller, `{"job":"count"}`)
	reach(s.Caller, run, "", spec.Succeeded)
	v := signedIn(s.Caller)
	whole := v.get(runPage(run)+"/log/download").want(http.StatusOK, "\n3999\n4000\n").html
	for direction, path := range map[string]string{"from": "/log?from=0", "before": "/log"} {
		lines := 0
		for more := true; more; {
			_, log, _ := strings.Cut(v.get(runPage(run)+path).html, `class="log"`)
			lines += strings.Count(log, "<p>")
			_, rest, found := strings.Cut(log, "/log?"+direction+"=")
			offset, _, _ := strings.Cut(rest, `"`)
			path, more = "/log?"+direction+"="+offset, found
		}
		if want := strings.Count(whole, "\n"); lines != want {
			t.Errorf("paging by %s shows %d lines of %d", direction, lines, want)
		}
	}
}
