//go:build bench && linux

package bench

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Two years of 1,000,000 runs of ten requests each, copied from a real one. They are spread over
// 1,000 definitions in 50 categories, of which the last has had no run for a year.
const fillHistory = `
	SET synchronous_commit = off;
	INSERT INTO runs SELECT 1000000000 + n * 10, at, at + interval '1 minute', NULL, NULL, at::date, false,
		CASE WHEN n % 1000 = 7 THEN 'ERROR' ELSE 'SUCCEEDED' END, 'job-sets/d' || d, 'books/c' || d / 20, 'a' || d % 7, 'u' || n % 100,
		CASE WHEN d < 100 THEN 't' || d END, NULL, NULL, (SELECT header FROM runs LIMIT 1), '{}'
	FROM generate_series(1, 1000000) n, LATERAL (SELECT now() - (1000000 - n) * interval '63 seconds' AS at,
		n * 7919::int8 % CASE WHEN n < 500000 THEN 1000 ELSE 980 END AS d) made;
	INSERT INTO run_guards SELECT id, 11 FROM runs WHERE id > 1000000000;
	INSERT INTO requests SELECT 1000000000 + n * 10 + seq, 1000000000 + n * 10, least(seq, 1) * (1000000000 + n * 10),
		seq, attempt, priority, false, state, NULL, NULL, path, data
	FROM generate_series(1, 1000000) n, (SELECT * FROM requests ORDER BY root_id, seq LIMIT 10) real;
	SELECT setval('request_ids', 2000000001)`

func BenchmarkHistory(b *testing.B) {
	r, empty := newRig(b, 1, 1), newRig(b, 1, 1)
	r.await(spec.Succeeded, r.submit(1, r.jobSet("ten", spec.Serial, steps(10, of("nothing"))))...)
	for i := range 50 {
		r.Define(spec.Jobs, object{"name": items(50)[i], "noop": object{}, "category": "books/c" + items(50)[i][len("item-"):]})
	}
	r.Define(spec.Users, `{"name":"reader"}`)
	r.Define(spec.Roles, `{"name":"readers","users":["reader"]}`)
	r.Define(spec.Grants, `{"name":"little","role":"readers","privileges":["read"],"on":["category/books/c49","job-sets/d3"]}`)
	db := testbed.Open(b, r.DatabaseURL)

	for _, statement := range []string{fillHistory, "VACUUM ANALYZE", "CHECKPOINT"} {
		_, err := db.ExecContext(b.Context(), statement)
		r.check(err)
	}
	b.Run("chain", func(b *testing.B) { compare(b, empty.within(b), r.within(b), 1, 100) })
	b.Run("many", func(b *testing.B) { compare(b, empty.within(b), r.within(b), 500, 10) })
	lastYear := time.Now().AddDate(-1, 0, 0)
	for user, site := range map[string]*testbed.Site{"admin": r.Site, "reader": r.As("reader")} {
		b.Run(user+"/console", func(b *testing.B) { timeOverview(b, site) })
		for _, query := range []string{
			"", "state=ERROR", "state=SUCCEEDED", "state=RUNNING,HOLD", "job_set=d999", "trigger=t3", "application=a3", "category=books",
			"category=books/c49", "business_date=" + lastYear.Format(time.DateOnly), "since=" + lastYear.UTC().Format(time.RFC3339),
			"until=" + lastYear.UTC().Format(time.RFC3339), "state=ERROR&application=a3", "state=ABORTED&category=books", "trigger=t3&state=ERROR",
		} {
			b.Run(user+"/"+query, func(b *testing.B) {
				values, _ := url.ParseQuery(query)
				for b.Loop() {
					r.check(site.Do(b.Context(), "GET", "/v1/requests?"+values.Encode(), nil, new(wire.Page[wire.Request])))
				}
			})
		}
	}
}

// compare has two sites take turns at some serial runs, since the machine's own speed drifts by more than they differ.
func compare(b *testing.B, empty, full *rig, runs, stepsEach int) {
	const rounds = 21
	took := map[*rig][]time.Duration{}
	for b.Loop() {
		for range rounds {
			for _, r := range []*rig{empty, full} {
				submission, began := r.jobSet("shape", spec.Serial, steps(stepsEach, of("nothing"))), time.Now()
				r.await(spec.Succeeded, r.submit(runs, submission)...)
				took[r] = append(took[r], time.Since(began))
			}
		}
	}
	median := func(r *rig) float64 { return float64(slices.Sorted(slices.Values(took[r]))[len(took[r])/2]) }
	b.ReportMetric(median(full), "ns/op")
	b.ReportMetric(median(full)/median(empty), "full/empty")
}

func timeOverview(b *testing.B, site *testbed.Site) {
	browser := signIn(b, site)
	for b.Loop() {
		open(b, browser, site.URLs[0])
	}
}

// signIn returns a client that has a session of the console.
func signIn(b *testing.B, site *testbed.Site) *http.Client {
	link, err := site.SignInLink(b.Context(), wire.SignInRequest{})
	if err != nil {
		b.Fatal(err)
	}
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	open(b, browser, link.URL)
	return browser
}

func open(b *testing.B, browser *http.Client, address string) {
	reply, err := browser.Get(address)
	if err != nil || reply.StatusCode != http.StatusOK {
		b.Fatal(reply, err)
	}
	defer reply.Body.Close()
	_, _ = io.Copy(io.Discard, reply.Body)
}

func (r *rig) within(b *testing.B) *rig { return &rig{r.ClusterSite, b, r.user} }
