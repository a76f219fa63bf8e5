package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// defineLateNight defines two flows, of which the second will miss its deadline because of the first.
// It returns a date whose runs are still to come.
func defineLateNight(s *nodetest.Server) (date string) {
	s.Define("jobs/daily-interest", `"category":"deposits","noop":{},"expected_duration":"3h"`)
	s.Define("jobs/book", `"category":"ledger","noop":{},"expected_duration":"40m"`)
	s.Define("job-sets/deposits", `"category":"deposits","mode":"serial","steps":[{"id":"accrue","job":"daily-interest"}]`)
	s.Define("job-sets/ledger", `"category":"ledger","mode":"serial","steps":[{"id":"open","job":"book","deadline":"23:00"},
		{"id":"post","job":"book","deadline":"25:30","needs":[{"job_set":"deposits","step":"accrue"}]}]`)
	for _, flow := range []string{"deposits", "ledger"} {
		s.Define("triggers/"+flow, fmt.Sprintf(`"category":%[1]q,"job_set":%[1]q,"cron":"0 22 * * *","time_zone":"Asia/Tokyo"`, flow))
	}
	return time.Now().AddDate(0, 0, 3).Format(time.DateOnly)
}

func TestTheDayLeadsWithItsRiskAndOrdersARunToActOn(t *testing.T) {
	s := startSite(t)
	date := defineLateNight(s)
	b := startBrowser(t)
	b.open(signInLink(s.User("operator", "execute,operate on *"), "/days/"+date))
	b.sees("#at-risk", "ledger/post is expected at 01:40")
	b.sees("#at-risk .links", "deposits/accrue 01:00")
	b.sees(`#day [data-key$="/post"]`, "10m late")
	b.sees(`#day [data-key$="/post"]`, "needs deposits/accrue")
	b.sees(`#day [data-key$="/open"]`, "20m to spare")

	b.click(`#day [data-key$="/accrue"] a`)
	b.sees("dialog #effect", date)
	b.click("dialog #confirm")
	b.click(`#step [href*="/skip"]`)
	b.click("dialog #confirm")
	b.sees("#timeline", "Will be skipped")
	runs := nodetest.Read[wire.Page[wire.Request]](s.Call("GET /v1/requests", "")).Items
	if len(runs) != 1 || runs[0].JobSet != "deposits" || runs[0].BusinessDate != date || runs[0].State != spec.Waiting {
		t.Fatalf("the order made %+v", runs)
	}
	b.open(s.URL + "/days/" + date)
	b.sees(`#day [data-key$="/accrue"]`, "Will be skipped")
	b.sees(`#day [data-key$="/post"]`, "2h 10m to spare")
	b.until(`!document.getElementById("at-risk")`)
}

func TestTheDayNamesNoFlowThatItsReaderMayNotRead(t *testing.T) {
	s := startSite(t)
	date := defineLateNight(s)
	reader := signedIn(s.User("reader", "read on category/ledger"))
	// This reader's zone is UTC, and the flow's is Tokyo.
	reader.get("/days/"+date).want(http.StatusOK, "ledger/post is expected at 16:40", "another run").lacks("deposits/accrue 0", "/order", "/job-sets/deposits")
	reader.post("/triggers/ledger/order", url.Values{"business_date": {date}}).want(http.StatusForbidden)
	reader.get("/days/tomorrow").want(http.StatusUnprocessableEntity, "is not a date")
}

func TestTheOverviewIsNotCalmWhileADeadlineIsAtRisk(t *testing.T) {
	s := startSite(t)
	s.Define("jobs/slow", `"category":"ledger","noop":{},"expected_duration":"100h","not_before":"47:00","deadline":"47:30"`)
	admin := signedIn(s.Caller)
	admin.get("/").want(http.StatusOK, "Nothing needs you")
	start(s.Caller, `{"job":"slow"}`)
	testbed.Until(t, "the deadlines are looked at", func() bool { return strings.Contains(admin.get("/").html, `id="at-risk"`) })
	admin.get("/").want(http.StatusOK, `id="at-risk"`, "slow is expected at").lacks("Nothing needs you")
	signedIn(s.User("other", "read on category/hr")).get("/").want(http.StatusOK).lacks(`id="at-risk"`)
}

// defineLargeDay defines flows of 100 steps, the last of which has a deadline.
func defineLargeDay(s *nodetest.Server, flows int) (date string) {
	s.Define("jobs/work", `"noop":{},"expected_duration":"2m"`)
	steps := make([]string, 100)
	for i := range steps {
		steps[i] = fmt.Sprintf(`{"id":"step-%d","job":"work"}`, i)
	}
	steps[99] = `{"id":"last","job":"work","deadline":"22:30"}`
	for i := range flows {
		s.Define(fmt.Sprint("job-sets/flow-", i), `"mode":"parallel","steps":[`+strings.Join(steps, ",")+`]`)
		s.Define(fmt.Sprint("triggers/flow-", i), fmt.Sprintf(`"job_set":"flow-%d","cron":"0 22 * * *","time_zone":"Asia/Tokyo"`, i))
	}
	return time.Now().AddDate(0, 0, 3).Format(time.DateOnly)
}

func TestALargeDayFoldsWhatNeedsNoAttention(t *testing.T) {
	s := startSite(t)
	day := "/days/" + defineLargeDay(s, 4)
	admin := signedIn(s.Caller)
	admin.get(day).want(http.StatusOK, ">last<", "?flow=flow-3").lacks(">step-50<")
	admin.get(day+"?flow=flow-3").want(http.StatusOK, ">step-50<").lacks(">flow-2<")
}

func TestAFreezeShowsOnEveryPageAndKeepsWorkBackUntilItIsThawed(t *testing.T) {
	s := startSite(t)
	s.Define("jobs/pay", `"category":"payments","noop":{}`)
	operator := s.User("operator", "execute,operate on category/payments")
	b := startBrowser(t, "status of 403")
	b.open(signInLink(operator, "/freezes"))
	b.click("#freeze")
	b.fill(`dialog [name="reason"]`, "the rates are <wrong>\r")
	b.sees(".sheet .note.bad", "operate")
	b.fill(`[name="on"]`, "category/payments")
	b.click("#confirm")
	b.sees("#freezes", "the rates are <wrong>")

	run := start(operator, `{"job":"pay"}`)
	reach(s.Caller, run, "", spec.Blocked)
	for _, path := range []string{"/", runPage(run), "/days/today", "/triggers"} {
		b.open(s.URL + path)
		b.sees(".frozen", "category/payments the rates are <wrong>")
	}
	signedIn(s.User("other", "read on category/hr")).get("/").want(http.StatusOK).lacks("the rates are")
	signedIn(s.User("viewer", "read on *")).get("/freezes").want(http.StatusOK, "the rates are").lacks("/thaw", `id="freeze"`)
	newVisitor(t, s.URL).get("/sign-in").want(http.StatusOK).lacks("the rates are")
	signedIn(operator).post("/freeze", url.Values{"until": {"soon"}}).want(http.StatusUnprocessableEntity, "Until: ")

	// The operator sees only the part of this one that they could thaw.
	wider := nodetest.Read[wire.Freeze](s.Call("POST /v1/freezes", `{"on":["category/payments","category/hr"]}`))
	thawWider := fmt.Sprintf("/freezes/%d/thaw", wider.ID)
	signedIn(operator).get("/freezes").want(http.StatusOK, "/thaw").lacks(thawWider, "category/hr")
	signedIn(operator).get(thawWider).want(http.StatusOK).lacks(`id="confirm"`)
	signedIn(s.Caller).post(thawWider, nil).at("/freezes")

	b.click(".frozen a")
	b.click(`[href$="/thaw"]`)
	b.click("dialog #confirm")
	b.sees("#freezes", "Nothing is frozen")
	reach(s.Caller, run, "", spec.Succeeded)
}

func TestTheReportListsAFailureAndKeepsTextAsTextInItsDownload(t *testing.T) {
	s := startSite(t)
	s.Define("jobs/post", `"category":"ledger","deadline":"23:00","shell":{"script":"exit 3"}`)
	failed := start(s.Caller, `{"job":"post","business_date":"2026-03-31"}`)
	reach(s.Caller, failed, "", spec.Error)
	s.Call(fmt.Sprintf("POST /v1/requests/%d/acknowledge", failed), `{"reason":"<b>by hand</b>"}`).Want(http.StatusOK)

	const dates = "?from=2026-03-30&to=2026-04-01"
	admin := signedIn(s.Caller)
	admin.get("/report"+dates).want(http.StatusOK, `id="failures"`, runPage(failed), "Missed", "&lt;b&gt;by hand").lacks("<b>by hand")
	download := admin.get("/report/download"+dates).want(http.StatusOK, "kind,business_date", "2026-03-31,ledger,post")
	if name := download.header.Get("Content-Disposition"); !strings.Contains(name, "tejun-2026-03-30-2026-04-01.csv") {
		t.Errorf("the download is %q", name)
	}
	signedIn(s.User("other", "read on category/hr")).get("/report"+dates).want(http.StatusOK, "No runs").lacks("ledger")
	admin.get("/report?from=2026-04-02&to=2026-04-01").want(http.StatusUnprocessableEntity, "a report covers")
}

func TestAnOperatorCanForceWhatHasRunForItsDate(t *testing.T) {
	s := startSite(t)
	s.Define("jobs/pay", `"category":"payments","noop":{},"once_per_business_date":true`)
	s.Define("jobs/plain", `"noop":{}`)
	s.Define("job-sets/night", `"category":"night","mode":"serial","steps":[{"id":"pay","job":"pay"}]`)
	paid := start(s.Caller, `{"job":"pay"}`)
	reach(s.Caller, paid, "", spec.Succeeded)
	night := start(s.Caller, `{"job_set":"night"}`)
	reach(s.Caller, night, "pay", spec.Aborted)
	nodetest.Read[wire.Request](s.Call(fmt.Sprintf("GET /v1/requests/%d?wait=1m", night), ""))

	const box = `id="force"`
	forced := url.Values{"force": {"on"}}
	other := signedIn(s.User("other", "execute,operate on category/night"))
	other.get(runPage(night) + "/restart").want(http.StatusOK).lacks(box)
	other.post(runPage(night)+"/restart", forced).want(http.StatusForbidden, "jobs/pay")

	admin := signedIn(s.Caller)
	admin.get("/definitions/jobs/plain/submit").want(http.StatusOK).lacks(box)
	for _, form := range []string{"/definitions/jobs/pay/submit", runPage(paid) + "/resubmit", runPage(paid) + "/rerun"} {
		admin.post(form, nil).want(http.StatusConflict, "has started already", box)
		var id int64
		_, err := fmt.Sscanf(admin.post(form, forced).want(http.StatusOK).path, "/runs/%d", &id)
		must(t, err)
		reach(s.Caller, id, "", spec.Succeeded)
	}

	b := startBrowser(t)
	b.open(signInLink(s.Caller, runPage(night)+"/restart"))
	b.sees("#will-run .bad", "pay")
	b.sees("#will-run", "has started already")
	b.click("#force")
	b.sees("#will-run .busy", "pay")
	b.click("#confirm")
	b.sees("#state", "Succeeded")
}
