//go:build bench

package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/node/nodetest"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func finish(b *testing.B, c nodetest.Caller, submission string) string {
	id := start(c, submission)
	for !nodetest.Read[wire.Request](c.Call(fmt.Sprintf("GET /v1/requests/%d?wait=30s", id), "")).State.Ended() {
		b.Log("still running")
	}
	return runPage(id)
}

// opens times a page in Chromium, from the navigation until it has loaded and shows a text.
func opens(b *testing.B, c nodetest.Caller, name, path, text string) {
	v := signedIn(c)
	size := len(v.get(path).want(http.StatusOK, text).html)
	b.Run(name+"/server", func(b *testing.B) {
		for b.Loop() {
			v.get(path)
		}
	})
	b.Run(name+"/chromium", func(b *testing.B) {
		browser := startBrowser(b)
		browser.open(signInLink(c, "/agents"))
		for b.Loop() {
			browser.open(c.URL + path)
			browser.sees("main", text)
		}
		b.ReportMetric(float64(size)/1000, "kB/page")
		if each := b.Elapsed() / time.Duration(b.N); each > time.Second || size > 1e6 {
			b.Errorf("it took %s and %d bytes; the goal is under a second and a megabyte", each, size)
		}
	})
}

func BenchmarkRunOf100000Requests(b *testing.B) {
	s := startSite(b)
	items := make([]string, 50_000) // an iteration and a task for each
	for i := range items {
		items[i] = strconv.Itoa(i)
	}
	list, _ := json.Marshal(items)
	s.Define("stepsets/each", `"type":"iterative_parallel","iterate_over":"items","steps":[{"id":"one","noop":{}}]`)
	s.Define("jobs/many", `"stepset":"each","parameters":[{"name":"items","type":"list"}]`)
	run := finish(b, s.Caller, fmt.Sprintf(`{"job":"many","list_values":{"items":%s}}`, list))
	opens(b, s.Caller, "run", run, "50,000")
	opens(b, s.Caller, "overview", "/", "many")
}

func BenchmarkLogOf256MiB(b *testing.B) {
	s := startSite(b)
	s.Define("jobs/loud", `"shell":{"script":"yes '<entry account=\"2190-07\" amount=\"125000\"/> has been posted to the general ledger' | head -c 268435450; echo FINIS"}`)
	run := finish(b, s.Caller, `{"job":"loud"}`)
	opens(b, s.Caller, "run", run, "FINIS")
	opens(b, s.Caller, "log", run+"/log", "FINIS")
	b.Run("search", func(b *testing.B) {
		v := signedIn(s.Caller)
		for b.Loop() {
			v.get(run+"/log?q=finis").want(http.StatusOK, "<mark>FINIS")
		}
	})
}
