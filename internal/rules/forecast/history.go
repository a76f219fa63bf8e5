package forecast

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A History is how long steps have lately taken. A nil one is empty. It is safe for concurrent use.
type History struct {
	flows map[spec.Ref]*pastFlow
	jobs  map[string]*pastStep
}

type pastFlow struct {
	runs  []wire.PastRun
	dates []schedule.Date
	steps map[string]*pastStep

	mu    sync.Mutex                       // for kinds, and the estimates of the steps
	kinds map[*schedule.Calendar][]dayKind // of the dates
}

type pastStep struct {
	*pastFlow
	*wire.StepDurations
	estimates []*estimate // for each kind of day that has been asked for
}

// NewHistory indexes the durations of some jobs and job sets.
func NewHistory(all []wire.Durations) *History {
	h := &History{flows: map[spec.Ref]*pastFlow{}, jobs: map[string]*pastStep{}}
	for _, durations := range all {
		flow := &pastFlow{runs: durations.Runs, steps: map[string]*pastStep{}, kinds: map[*schedule.Calendar][]dayKind{}}
		for _, run := range durations.Runs {
			date, _ := schedule.ParseDate(run.BusinessDate)
			flow.dates = append(flow.dates, date)
		}
		for i := range durations.Steps {
			past := &pastStep{pastFlow: flow, StepDurations: &durations.Steps[i]}
			if len(past.Millis) != len(flow.runs) || past.count() == 0 {
				continue
			}
			flow.steps[past.Path] = past
			if other := h.jobs[past.Job]; past.Job != "" && (other == nil || past.count() > other.count()) {
				h.jobs[past.Job] = past
			}
		}
		h.flows[durations.Ref()] = flow
	}
	return h
}

func (p *pastStep) count() (count int) {
	for _, millis := range p.Millis {
		if millis >= 0 {
			count++
		}
	}
	return count
}

// ofFlow returns the history of a job or a job set, or nil.
func (h *History) ofFlow(ref spec.Ref) *pastFlow {
	if h == nil {
		return nil
	}
	return h.flows[ref]
}

// past returns the history of the same job at the same place in the same flow, or nil.
func (t step) past() *pastStep {
	if t.history == nil {
		return nil
	}
	if past := t.history.steps[historyPath(t.node)]; past != nil && past.Job == t.node.Job {
		return past
	}
	return nil
}

// ofJob returns the longest history that a job has anywhere, or nil.
func (h *History) ofJob(name string) *pastStep {
	if h == nil {
		return nil
	}
	return h.jobs[name]
}

// historyPath is a request's path, with * for each item of an iteration.
func historyPath(n *engine.Node) string {
	for at := n; at != nil; at = at.Above() {
		if at.Role == engine.RoleIteration {
			return historyPath(at.Above()) + "/*" + n.Path[len(at.Path):]
		}
	}
	return n.Path
}

// A Timing is how long one step of one run took.
type Timing struct {
	Path, Job string
	Took      time.Duration
}

// Timings sums up a run that has ended, given its requests in order. It leaves out what failed, was skipped or was kept.
// The items of an iteration give their mean.
func Timings(records []*engine.Record) (timings []Timing) {
	type place struct{ path, historyPath string }
	places, postCreated := make(map[int64]place, len(records)), map[int64]engine.Instant{}
	for _, r := range records {
		above := places[r.Parent]
		places[r.ID] = place{r.Path, above.historyPath + strings.TrimPrefix(r.Path, above.path)}
		if r.Role == engine.RoleIteration {
			places[r.ID] = place{r.Path, above.historyPath + "/*"}
		}
		if r.Role == engine.RolePost {
			postCreated[r.Parent] = r.Created
		}
	}
	index, counts := map[string]int{}, []int{}
	for _, r := range records {
		if r.Started == 0 || !r.State.Passed() || r.State == spec.Skipped || r.ReusedFrom != 0 || r.Role == engine.RoleSubrequest {
			continue
		}
		took := r.Ended.Sub(r.Started)
		if at := postCreated[r.ID]; at != 0 && r.Task != "" {
			took = at.Sub(r.Started)
		}
		path := places[r.ID].historyPath
		i, seen := index[path]
		if !seen {
			i, index[path] = len(timings), len(timings)
			timings, counts = append(timings, Timing{Path: path, Job: r.Job}), append(counts, 0)
		}
		counts[i]++
		timings[i].Took += (took - timings[i].Took) / time.Duration(counts[i])
	}
	return timings
}

// AddRun adds an earlier run to the durations of its job or job set. index finds their steps by path.
func AddRun(d *wire.Durations, index map[string]int, run wire.PastRun, timings []Timing) {
	d.Runs = append(d.Runs, run)
	for i := range d.Steps {
		d.Steps[i].Millis = append(d.Steps[i].Millis, -1)
	}
	for _, timing := range timings {
		i, seen := index[timing.Path]
		if !seen {
			i, index[timing.Path] = len(d.Steps), len(d.Steps)
			none := slices.Repeat([]int64{-1}, len(d.Runs))
			d.Steps = append(d.Steps, wire.StepDurations{Path: timing.Path, Job: timing.Job, Millis: none})
		}
		if d.Steps[i].Job == timing.Job { // else the step has been given another job since
			d.Steps[i].Millis[len(d.Runs)-1] = timing.Took.Milliseconds()
		}
	}
}

// usualArrival is when a run that no schedule makes is expected on a date: at the median of its times of day.
// None is expected on a closed day, nor on a weekday that has had none though the history is two weeks long.
func (h *History) usualArrival(ref spec.Ref, trigger string, date schedule.Date, days *schedule.Calendar) (engine.Instant, bool) {
	if h == nil || h.flows[ref] == nil || !days.Open(date) {
		return 0, false
	}
	const leastRuns, longHistory = 2, 14
	flow := h.flows[ref]
	first := map[schedule.Date]time.Duration{}
	for i, run := range flow.runs {
		if run.Trigger == trigger && !run.Restart {
			first[flow.dates[i]] = run.CreatedAt.Sub(flow.dates[i].Midnight()) // the oldest run of a date is the last
		}
	}
	var offsets []time.Duration
	oldest, onWeekday := date, false
	for past, offset := range first {
		offsets, oldest = append(offsets, offset), min(oldest, past)
		onWeekday = onWeekday || (date-past)%7 == 0
	}
	if len(offsets) < leastRuns || !onWeekday && slices.Max(flow.dates)-oldest >= longHistory {
		return 0, false
	}
	slices.Sort(offsets)
	return engine.At(date.Midnight().Add(median(offsets))), true
}
