//go:build bench && linux

package bench

import (
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// fillRecords adds what the runs of fillHistory would have left beside them, since a migration may read that too.
const fillRecords = `
	INSERT INTO audit (at, actor, action, object, detail)
	SELECT created_at, submitted_by, CASE WHEN state = 'ERROR' THEN 'hold' ELSE 'submit' END, definition,
		CASE WHEN state = 'ERROR' THEN 'request ' ELSE 'run ' END || id
	FROM runs WHERE id > 1000000000;
	INSERT INTO firings (at, scheduled_time, run_id, trigger, key, source, cause, business_date, outcome, reason)
	SELECT created_at, created_at, id, 't' || substring(definition FROM '\d+'), id, 'schedule', '', business_date, 'submitted', ''
	FROM runs WHERE id > 1000000000`

// BenchmarkUpgrade fills a site of the released version with 10,000,000 requests. It times the new server from its
// start, through every migration, until an agent of the released version has finished a new run.
// A database is upgraded only once, so it does that once, whatever -benchtime says.
func BenchmarkUpgrade(b *testing.B) {
	site := testbed.Released(b, "")
	r := &rig{ClusterSite: &testbed.ClusterSite{Site: site.Site}, b: b, user: site.Site}
	r.Define(spec.Agents, `{"name": "local"}`)
	r.Define(spec.Applications, `{"name": "default", "agents": ["local"]}`)
	r.Define(spec.Jobs, `{"name": "nothing", "noop": {}}`)
	r.ReleasedAgent("local")
	ten := r.jobSet("ten", spec.Serial, steps(10, of("nothing")))
	r.await(spec.Succeeded, r.submit(1, ten)...)

	db := testbed.Open(b, site.DatabaseURL)
	for _, statement := range []string{fillHistory, fillRecords, "VACUUM ANALYZE", "CHECKPOINT"} {
		_, err := db.ExecContext(b.Context(), statement)
		r.check(err)
	}
	site.Old.Stop()

	began := time.Now()
	site.New.Start()
	ready := time.Since(began)
	r.await(spec.Succeeded, r.submit(1, ten)...)
	b.ReportMetric(float64(time.Since(began).Nanoseconds()), "ns/op")
	b.ReportMetric(ready.Seconds(), "s-until-ready")
}
