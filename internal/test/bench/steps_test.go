//go:build bench && linux

package bench

import (
	"flag"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

var historyRuns = flag.Int("history-runs", 1_000_000, "how many runs of ten requests BenchmarkSteps stores")

// Two years of runs, copied from a real one with its index, and varied by replacing its names. They are of 1,000 job sets
// in 50 categories, of which the last has had no run for a year. Each of a run's nine steps is of another job.
const fillSteps = `
	SET synchronous_commit = off; SET maintenance_work_mem = '512MB';
	CREATE TEMPORARY TABLE model AS SELECT *, (extract(epoch FROM created_at) * 1000000)::int8 AS micros FROM runs LIMIT 1;
	CREATE TEMPORARY TABLE made AS SELECT 1000000000 + n * 10 AS id, at, (extract(epoch FROM at) * 1000000)::int8 AS micros, d,
		'a' || d %% 7 AS application, 'g' || d %% 30 AS agent, 't' || d %% 200 AS target, 'u' || n %% 100 AS submitter,
		CASE WHEN n %% 1000 = 7 THEN 'ERROR' ELSE 'SUCCEEDED' END AS state
	FROM generate_series(1, %[1]d) n, LATERAL (SELECT now() - (%[1]d - n + 1) * interval '730 days' / %[1]d AS at,
		n * 7919::int8 %% CASE WHEN n < %[1]d / 2 THEN 1000 ELSE 980 END AS d) made;
	INSERT INTO runs (id, created_at, ended_at, business_date, gated, state, definition, category, application, submitted_by, header, inputs)
	SELECT made.id, at, at + interval '1 minute', at::date, false, made.state, 'job-sets/d' || d, 'books/c' || d / 20, made.application,
		submitter, header, inputs FROM made, model;
	INSERT INTO run_guards (id, version) SELECT id, 11 FROM made;
	INSERT INTO requests (id, root_id, parent_id, seq, attempt, priority, locking, state, path, data)
	SELECT made.id + seq, made.id, least(seq, 1) * made.id, seq, attempt, priority, false,
		CASE WHEN seq IN (0, 9) THEN made.state ELSE 'SUCCEEDED' END, path,
		replace(replace(replace(replace(replace(replace(data, '"created":' || created, '"created":' || made.micros + seq * 1000000),
			'"model"', '"d' || d || '"'), '"step-', '"d' || d || '-'), '"default"', '"' || application || '"'),
			'"local"', '"' || agent || '"'), '"db"', '"' || target || '"')
	FROM made, (SELECT *, substring(data FROM '"created":(\d+)') AS created FROM requests ORDER BY root_id, seq LIMIT 10) real;
	CREATE TEMPORARY TABLE rebuilt AS SELECT indexname, indexdef FROM pg_indexes WHERE tablename = 'step_index';
	DO $$ DECLARE i record; BEGIN FOR i IN SELECT * FROM rebuilt LOOP EXECUTE 'DROP INDEX ' || i.indexname; END LOOP; END $$;
	INSERT INTO step_index
	SELECT id, micros + seq * 1000000, micros + seq * 1000000 + least(seq, 1) * 500000, seq, at::date,
		CASE seq WHEN 0 THEN 'job-sets/d' || d ELSE 'jobs/d' || d || '-' || seq END, application, 'job-sets/d' || d, submitter, tag
	FROM made, generate_series(0, 9) seq, unnest(ARRAY['', CASE WHEN seq > 0 THEN 'agents/' || agent END,
		CASE WHEN seq = 1 THEN 'targets/' || target END, CASE WHEN seq IN (0, 9) AND state = 'ERROR' THEN 'states/ERROR' END]) tag
	WHERE tag IS NOT NULL;
	DO $$ DECLARE i record; BEGIN FOR i IN SELECT * FROM rebuilt LOOP EXECUTE i.indexdef; END LOOP; END $$;
	SELECT setval('request_ids', 2000000001)`

// BenchmarkSteps times the first page of /v1/steps.
func BenchmarkSteps(b *testing.B) {
	r := newRig(b, 1, 1)
	r.Define(spec.Targets, `{"name":"db"}`)
	nine := steps(9, func(i int) object {
		name := fmt.Sprint("step-", i+1)
		r.Define(spec.Jobs, object{"name": name, "noop": object{}})
		return object{"job": name}
	})
	nine[0]["targets"] = []string{"db"}
	r.await(spec.Succeeded, r.submit(1, r.jobSet("model", spec.Serial, nine))...)
	for d := 980; d < 1000; d++ {
		r.Define(spec.JobSets, object{"name": fmt.Sprint("d", d), "mode": spec.Serial, "steps": nine, "category": "books/c49"})
	}
	r.Define(spec.Users, `{"name":"reader"}`)
	r.Define(spec.Roles, `{"name":"readers","users":["reader"]}`)
	r.Define(spec.Grants, `{"name":"little","role":"readers","privileges":["read"],"on":["category/books/c49","job-sets/d3"]}`)
	db := testbed.Open(b, r.DatabaseURL)
	for _, statement := range []string{fmt.Sprintf(fillSteps, *historyRuns), "VACUUM ANALYZE"} {
		_, err := db.ExecContext(b.Context(), statement)
		r.check(err)
	}
	// The newest history is a burst, whose steps are the hardest to put in order, and some work that waits.
	r.await(spec.Succeeded, r.submit(500, r.jobSet("quick", spec.Serial, steps(10, of("nothing"))))...)
	r.await(spec.Succeeded, r.submit(1, r.jobSet("wide", spec.Parallel, steps(5000, of("nothing"))))...)
	r.submit(1000, wire.Submission{Runnable: spec.Runnable{Job: "nothing"}, Hold: true})

	lastYear := time.Now().AddDate(-1, 0, 0).UTC()
	dates := strings.NewReplacer("DATE", lastYear.Format(time.DateOnly), "TIME", lastYear.Format(time.RFC3339))
	for user, site := range map[string]*testbed.Site{"admin": r.Site, "reader": r.As("reader")} {
		for _, query := range []string{
			"", "job=d3-5", "job=nothing", "job_set=quick", "job_set=d999", "business_date=DATE",
			"state=ERROR", "state=SUCCEEDED", "state=ABORTED",
			"state=RUNNING,HOLD", "agent=g3", "agent=local", "target=t3", "application=a3", "since=TIME", "until=TIME",
			"job=d3-5&business_date=DATE", "job=d3-5&agent=g4", "job=d3-9&state=ERROR", "state=ERROR&application=a3",
			"state=ERROR&business_date=DATE", "agent=g3&application=a3", "agent=g3&target=t4",
		} {
			b.Run(user+"/"+query, func(b *testing.B) {
				values, _ := url.ParseQuery(dates.Replace(query))
				var page wire.Page[wire.Request]
				for b.Loop() {
					r.check(site.Do(b.Context(), "GET", "/v1/steps?"+values.Encode(), nil, &page))
				}
				b.ReportMetric(float64(len(page.Items)), "items")
			})
		}
	}
}
