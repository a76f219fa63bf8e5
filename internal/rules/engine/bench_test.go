package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// These measure the engine's share of a plain step. They make the calls that the scheduler makes, and store nothing.

func BenchmarkSerialSet(b *testing.B) {
	var steps []string
	for i := range 10 {
		steps = append(steps, fmt.Sprintf(`{"id":"s%d","job":"nothing"}`, i))
	}
	p := setUp(b, `job nothing {"noop":{}}`, `job_set ten {"mode":"serial","steps":[`+strings.Join(steps, ",")+`]}`)
	benchmarkRuns(b, p.sim, Header{Runnable: spec.Runnable{JobSet: "ten"}}, len(steps))
}

func BenchmarkParallelIteration(b *testing.B) {
	const items = 10_000
	p := setUp(b, innerLoop, `job wide {"stepset":"inner"}`)
	benchmarkRuns(b, p.sim, Header{Runnable: spec.Runnable{Job: "wide"}, Inputs: Inputs{Input: make([]string, items)}}, items)
}

func benchmarkRuns(b *testing.B, s *sim, header Header, steps int) {
	const slots = 64
	header.BusinessDate = "2027-03-31"
	plan := s.plan()
	var queue, claimed []*Node
	commit := func(run *Run) {
		for _, n := range run.Changes.Nodes {
			run.ToStore(n)
			if queued(n) {
				queue = append(queue, n)
			}
		}
		run.Signposts()
		run.WakeAt()
		run.Stored()
	}
	b.ReportAllocs()
	for b.Loop() {
		admitted := NewRun(new(header), plan, s, nil)
		admitted.SliceAt(300)
		if err := admitted.Admit(nil); err != nil {
			b.Fatal(err)
		}
		run := admitted.Start()
		queue = queue[:0]
		for taken := 0; !run.Root().State.Ended(); {
			commit(run)
			for _, n := range claimed {
				attempt := wire.AttemptID{Run: run.ID(), Request: n.ID, Attempt: n.Attempt}
				run.Report(simProcess, &wire.Result{AttemptID: attempt, State: spec.Succeeded})
			}
			for claimed = claimed[:0]; taken < len(queue) && len(claimed) < slots; taken++ {
				n := run.Claim(queue[taken].ID, queue[taken].Queue, simProcess)
				run.Assignment(wire.AttemptID{Run: run.ID(), Request: n.ID, Attempt: n.Attempt}, simProcess, "/agent")
				claimed = append(claimed, n)
			}
			if run.HasBacklog() {
				run.Continue()
			}
		}
		commit(run)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*steps), "ns/step")
}
