//go:build bench && linux

package bench

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// BenchmarkQueuedFirings times the runs of a trigger whose overlap is queue, as they are let go one by one.
func BenchmarkQueuedFirings(b *testing.B) {
	sizes(b, func(r *rig, size int) {
		r.Define(spec.Triggers, `{"name":"queue","job":"nothing","overlap":"queue","webhook":{}}`)
		var before time.Duration
		runs, thaw := make([]int64, size), int64(0)
		r.measure(size, func() {
			freeze, err := r.Freeze(r.b.Context(), wire.FreezeRequest{Reason: "to let a queue build up"})
			r.check(err)
			r.check(each(size, func(i int) error {
				firing, err := r.Fire(r.b.Context(), "queue", wire.Fire{})
				runs[i] = firing.RunID
				return err
			}))
			thaw, before = freeze.ID, r.Servers[0].Usage().CPU
		}, func() {
			r.check(r.Thaw(r.b.Context(), thaw))
			r.await(spec.Succeeded, slices.Max(runs))
			r.b.ReportMetric(float64((r.Servers[0].Usage().CPU-before).Microseconds())/float64(size), "server-cpu-µs/step")
		})
	}, 500)
}

// BenchmarkWatchedDirectory has a file trigger wait on a directory of 100,000 other files.
func BenchmarkWatchedDirectory(b *testing.B) {
	r, dir := newRig(b, 1, 0), b.TempDir()
	for _, name := range items(100_000) {
		r.check(os.WriteFile(filepath.Join(dir, name+".done"), nil, 0o600))
	}
	r.Define(spec.Triggers, object{"name": "feed", "job": "nothing", "file": object{"target": "local", "pattern": dir + "/*.csv"}})
	agent := r.Agent("local")
	const settling, watched = 5 * time.Second, 15 * time.Second
	time.Sleep(settling)
	before := agent.Usage().CPU
	for b.Loop() {
		time.Sleep(watched)
	}
	b.ReportMetric(100*(agent.Usage().CPU-before).Seconds()/watched.Seconds()/float64(b.N), "agent-%core")
}
