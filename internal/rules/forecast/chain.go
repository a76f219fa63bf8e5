package forecast

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// handOver is the longest that the real scheduler is taken to need between one task's end and the next one's start.
const handOver = 5 * time.Second

// chain yields the tasks that decide a step's end, last first. Each starts when the next that is yielded ends.
func (f *Forecast) chain(t step) iter.Seq[step] {
	return func(yield func(step) bool) {
		at := t.endCause()
		if t.hasEnded() {
			at = f.realTaskEndingBy(t.node.Ended, func(other step) bool { return other.run == t.run && isBelow(other.node, t.node) })
		}
		for left := f.requests; at.run != nil && left > 0 && yield(at); left-- {
			at = f.startCause(at)
		}
	}
}

func (f *Forecast) startCause(t step) step {
	real := t.real()
	if real == nil || real.Started == 0 {
		return t.note(t.node).startedBy
	}
	// The scheduler does not record what let a task start, so it is told by the clock.
	isEarlier := func(other step) bool { return other.node.Started < real.Started }
	own := f.realTaskEndingBy(real.Started, func(other step) bool { return other.run == t.run && isEarlier(other) })
	if own.run != nil {
		return own
	}
	waited := real.Started.Sub(real.Created) > handOver || real.Detail != nil && len(real.Detail.Needs) > 0
	return f.realTaskEndingBy(real.Started, func(other step) bool { return waited && isEarlier(other) })
}

// realTaskEndingBy returns the last task that passes a test, of those that really ended just before an instant.
func (f *Forecast) realTaskEndingBy(at engine.Instant, test func(step) bool) step {
	if f.realEnds == nil {
		f.realEnds = []step{}
		for _, r := range f.runs {
			for i := 0; r.stored != nil && i < r.stored.Len(); i++ {
				if t := (step{r, r.Nodes()[i]}); t.node.Task != "" && t.node.Started != 0 && t.hasEnded() {
					f.realEnds = append(f.realEnds, t)
				}
			}
		}
		slices.SortFunc(f.realEnds, func(a, b step) int { return cmp.Compare(a.node.Ended, b.node.Ended) })
	}
	const mostTried = 200
	end, _ := slices.BinarySearchFunc(f.realEnds, at+1, func(t step, at engine.Instant) int { return cmp.Compare(t.node.Ended, at) })
	for _, t := range slices.Backward(f.realEnds[max(end-mostTried, 0):end]) {
		if at.Sub(t.node.Ended) > handOver {
			break
		}
		if test(t) {
			return t
		}
	}
	return step{}
}

// execution is the job or job set that a request is, or is a part of.
func (t step) execution() step {
	for t.node.IsPartOfJob() {
		t.node = t.node.Above()
	}
	return t
}

func (t step) started() engine.Instant { return cmp.Or(t.node.Started, t.note(t.node).started) }

// maxLinks is how many of the last steps of a chain are shown.
const maxLinks = 50

// Chain lists the steps that decide a step's end, first to last. Those that the reader may not read are one nameless link.
func (f *Forecast) Chain(t *Step, reader Reader) (links []wire.ChainLink) {
	for task := range f.chain(t.step) {
		job, link := task.execution(), wire.ChainLink{}
		if reader.reads(job.run) {
			link = wire.ChainLink{Step: job.Name(), Start: job.started().Time(), End: job.node.Ended.Time()}
		}
		if len(links) == maxLinks {
			break
		}
		if len(links) == 0 || links[len(links)-1] != link {
			links = append(links, link)
		}
	}
	slices.Reverse(links)
	return links
}

// A culprit is what stands out on the chain that leads to a task.
type culprit struct {
	first, longest, overrun step
	excess                  time.Duration // of overrun, over its usual time
}

// culpritOf sums up a step's chain. Chains share their beginnings, so each task's summary is kept.
func (f *Forecast) culpritOf(t step) (c culprit) {
	var unknown []step
	for task := range f.chain(t) {
		known, found := f.culprits[task.node]
		if found {
			c = known
			break
		}
		unknown = append(unknown, task)
	}
	if f.culprits == nil {
		f.culprits = map[*engine.Node]culprit{}
	}
	for _, task := range slices.Backward(unknown) {
		if c.first.run == nil {
			c.first, c.longest = task, task
		}
		if task.length() > c.longest.length() {
			c.longest = task
		}
		if usual := f.usualOf(task); usual > 0 && f.realLength(task)-usual > max(c.excess, usual/overrunShare) {
			c.overrun, c.excess = task, f.realLength(task)-usual
		}
		f.culprits[task.node] = c
	}
	return c
}

func (t step) length() time.Duration { return t.node.Ended.Sub(t.started()) }

// realLength is how long a task has really run.
func (f *Forecast) realLength(t step) time.Duration {
	if real := t.real(); real != nil && real.Started != 0 {
		return cmp.Or(real.Ended, engine.At(f.Now)).Sub(real.Started)
	}
	return 0
}

func (f *Forecast) usualOf(t step) time.Duration {
	if t.hasEnded() && t.node.ReusedFrom == 0 {
		f.durationOf(t, t.node.Started, 0)
	}
	return t.note(t.node).usual
}

// Risk says how late a step at risk is and why, and names the step to blame, to a reader.
func (f *Forecast) Risk(t *Step, reader Reader) (why *reason.Reason, blame string) {
	if !t.EndsWell() {
		code := reason.WillMiss
		if f.hasMissed(t) {
			code = reason.HasMissed
		}
		why, blame = cmp.Or(t.Never, f.obstacle(t.step)).Explain(t, reader)
		return code.With(t.Name(), t.clock(t.Deadline), why), blame
	}
	code := reason.ExpectedLate
	if t.hasEnded() {
		code = reason.EndedLate
	}
	late := code.With(t.Name(), t.clock(t.End), Length(t.End.Sub(t.Deadline)))
	c := f.culpritOf(t.step)
	blamed := cmp.Or(c.overrun, c.longest)
	switch {
	case blamed.run == nil:
		return late, t.Name()
	case !reader.reads(blamed.run):
		return reason.BehindOtherRun.With(late), ""
	}
	blame = blamed.execution().Name()
	switch {
	case c.overrun.run == nil:
		return reason.LongestOnChain.With(late, t.clock(c.first.started()), blame, Length(blamed.length())), blame
	case blamed.hasEnded():
		code = reason.HasOverrun
	default:
		code = reason.StillOverruns
	}
	return code.With(late, blame, Length(f.realLength(blamed)), Length(f.usualOf(blamed))), blame
}

// hasMissed reports whether a step's deadline has passed without its having ended well.
func (f *Forecast) hasMissed(t *Step) bool {
	return t.AtRisk && f.hasPresent() && t.Deadline <= engine.At(f.Now)
}

func (r *run) clock(at engine.Instant) reason.Arg { return reason.TimeOfDay(at.Time().In(r.zone)) }

// Length words a duration.
func Length(d time.Duration) *reason.Reason {
	switch seconds := int(d.Round(time.Second).Seconds()); {
	case seconds <= 1:
		return reason.OneSecond.With()
	case seconds < 120:
		return reason.Seconds.With(seconds)
	case d >= 72*time.Hour:
		return reason.Days.With(int(d.Round(24*time.Hour).Hours() / 24))
	case d >= 10*time.Hour:
		return reason.Hours.With(int(d.Round(time.Hour).Hours()))
	}
	return reason.Minutes.With(int(d.Round(time.Minute).Minutes()))
}
