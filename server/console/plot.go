package console

import (
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// A plot is the durations of ended runs, oldest first.
type plot struct {
	runs            []wire.Request
	longest, median time.Duration // the median is of those that passed and did all their work; zero with none
}

func durationOf(r wire.Request) time.Duration { return r.EndedAt.Sub(r.StartedAt) }

func newPlot(newestFirst []wire.Request) (p plot) {
	var whole []time.Duration
	for _, run := range slices.Backward(newestFirst) {
		if run.StartedAt.IsZero() || run.EndedAt.IsZero() {
			continue
		}
		p.runs, p.longest = append(p.runs, run), max(p.longest, durationOf(run))
		if run.State.Passed() && (run.RestartOf == 0 || run.Task != "") {
			whole = append(whole, durationOf(run))
		}
	}
	slices.Sort(whole)
	if len(whole) > 0 {
		p.median = whole[len(whole)/2]
	}
	return p
}

// height is that of a bar, as a percentage.
func (p plot) height(d time.Duration) float64 {
	return max(100*float64(d)/float64(max(p.longest, 1)), 1)
}
