//go:build bench && linux

package bench

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// bankUses are what users do. One that starts with / is a GET of the API or the console, and any other is a script in
// the deposits team's directory. The words in capitals are filled in: see placeholders.
var bankUses = []struct{ name, does string }{
	{"api/today", "/v1/days/today"},
	{"api/past-day", "/v1/days/PAST"},
	{"api/coming-day", "/v1/days/COMING"},
	{"api/runs", "/v1/requests"},
	{"api/steps", "/v1/steps"},
	{"api/steps-of-job", "/v1/steps?job=ledger-post"},
	{"api/outline", "/v1/requests/LEDGER/outline"},
	{"api/why", "/v1/requests/LEDGER/why"},
	{"api/durations", "/v1/durations"},
	{"api/trigger-statuses", "/v1/trigger-statuses"},

	{"command/version", "tejun version"},
	{"command/day", "tejun day"},
	{"command/report-week", "tejun report"},
	{"command/report-month", "tejun report --from PAST"},
	{"command/runs-failed", "tejun runs --state failed --open"},
	{"command/steps-failed", "tejun steps --state failed"},
	{"command/show", "tejun show DEPOSITS"},
	{"command/why", "tejun why LEDGER"},
	{"command/logs", "tejun logs DEPOSITS post"},
	{"command/hold-resume", "tejun hold LEDGER suspense; tejun resume LEDGER suspense"},
	{"command/skip-unskip", "tejun skip DEPOSITS balances; tejun unskip DEPOSITS balances"},
	{"command/restart-preview", "tejun restart FAILED --dry-run"},
	{"command/freeze-thaw", "tejun thaw $(tejun freeze category/bank --reason test --json | sed -n 's/.*\"id\": *\\([0-9]*\\).*/\\1/p')"},
	{"command/note", "tejun note DEPOSITS seen"},
	{"command/backfill-year", "tejun backfill ledger --from YEAR_AGO --dry-run"},
	{"command/firings", "tejun firings ledger"},
	{"command/next", "tejun next"},
	{"command/locks", "tejun locks"},
	{"command/audit", "tejun audit --action restart"},
	{"command/audit-of-run", "tejun audit --object requests/FAILED"},

	{"terraform/plan", "terraform plan -detailed-exitcode"},
	{"terraform/review", "tejun review plan.json"},
	{"terraform/review-calendar", "tejun review ../platform/plan.json"},
	{"terraform/simulate", "tejun simulate plan.json --date COMING"},

	{"console/overview", "/"},
	{"console/day", "/days/today"},
	{"console/report", "/report"},
	{"console/runs", "/runs"},
	{"console/run", "/runs/DEPOSITS"},
	{"console/definitions", "/definitions"},
	{"console/job", "/definitions/jobs/ledger-post"},
	{"console/job-set", "/definitions/job-sets/ledger"},
	{"console/triggers", "/triggers"},
	{"console/trigger", "/triggers/ledger"},
	{"console/freezes", "/freezes"},
	{"console/audit", "/audit"},
}

// BenchmarkBank times what users do on examples/bank, once and a hundred times over, with a year of history.
func BenchmarkBank(b *testing.B) {
	for _, copies := range []int{1, 100} {
		b.Run(fmt.Sprint("x", copies), func(b *testing.B) { newBank(b, copies, testbed.Layout{}).timeUses(b) })
	}
}

func (k *bank) timeUses(b *testing.B) {
	coming, err := k.TriggerTimes(b.Context(), "ledger", wire.Horizon{Count: 1000})
	k.check(err)
	placeholders := strings.NewReplacer(
		"PAST", k.date(-30), "YEAR_AGO", k.date(-365), "COMING", coming.BusinessDates[1],
		"DEPOSITS", fmt.Sprint(k.runs["deposits"]), "LEDGER", fmt.Sprint(k.runs["ledger"]), "FAILED", fmt.Sprint(k.failedRun()))
	shell := func(b *testing.B, script string) {
		if got := testbed.Capture(b, k.Shell(filepath.Join(k.dir, "deposits"), script)); got.Code != 0 {
			b.Fatalf("%s: %+v", script, got)
		}
	}
	shell(b, "tejun day") // a server's first forecast reads the history
	shell(b, `sed -i 's/accrue = "80m"/accrue = "235m"/' main.tf; terraform plan -out=plan; terraform show -json plan >plan.json
		sed -i 's/accrue = "235m"/accrue = "80m"/' main.tf`)
	shell(b, `cd ../platform; sed -i 's/"06:00"/"06:30"/' main.tf; terraform plan -out=plan; terraform show -json plan >plan.json`)
	browser := signIn(b, k.Site)
	do := func(b *testing.B, what string) {
		switch {
		case strings.HasPrefix(what, "/v1/"):
			k.within(b).check(k.Do(b.Context(), "GET", what, nil, new(json.RawMessage)))
		case strings.HasPrefix(what, "/"):
			open(b, browser, k.URLs[0]+what)
		default:
			shell(b, what)
		}
	}
	for _, use := range bankUses {
		b.Run(use.name, func(b *testing.B) {
			for b.Loop() {
				do(b, placeholders.Replace(use.does))
			}
		})
	}

	// These cannot simply be repeated.
	b.Run("command/retry", func(b *testing.B) {
		hasFailed := func() { k.Reach(k.runs["deposits"], "overdrafts", spec.Error) }
		k.within(b).measure(1, hasFailed, func() { shell(b, placeholders.Replace("tejun retry DEPOSITS overdrafts")) })
	})
	dates := coming.BusinessDates[1:]
	b.Run("api/order-release", func(b *testing.B) {
		r := k.within(b)
		r.measure(1, func() { dates = dates[1:] }, func() {
			ordered, err := k.Order(b.Context(), "ledger", wire.Order{BusinessDate: dates[0]})
			r.check(err)
			_, err = k.Operate(b.Context(), ordered[0].ID, wire.Release, wire.Options{Path: "post"})
			r.check(err)
		})
	})
}

// failedRun makes a run that can be restarted.
func (k *bank) failedRun() int64 {
	defer k.failing("loans-load-rates")()
	run := k.Start(`{"job_set":"loans","business_date":"2024-10-01"}`)
	k.await(spec.Error, run)
	return run
}
