package forecast

import (
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A Reader reports whether someone may read a run, given its header and its category. A nil one reads all.
type Reader func(header *engine.Header, category string) bool

func (reader Reader) reads(r *run) bool { return reader == nil || reader(r.Header, r.category) }

// chainsShown is how many steps at risk have their chain in a Day.
const chainsShown = 100

// Day is the forecast as the API shows it to a reader.
func (f *Forecast) Day(reader Reader) wire.Day {
	day := wire.Day{BusinessDate: f.date.String(), At: f.Now.UTC(), TimeZone: f.Zone.String(), Runs: []wire.DayRun{}}
	var readable []*Run
	for _, r := range f.Runs {
		if reader.reads(r.run) {
			readable = append(readable, r)
		}
	}
	critical, chains := f.critical(readable), 0
	for i, r := range readable {
		if i == 0 {
			day.TimeZone = r.zone.String()
		} else if day.TimeZone != r.zone.String() {
			day.TimeZone = f.Zone.String()
		}
		h := r.Header
		shown := wire.DayRun{
			Runnable: h.Runnable, Category: r.category, Trigger: h.Trigger, ScheduledTime: h.ScheduledTime.Time(), RunID: r.StoredID(),
			Guessed: r.guessed, Superseded: r.Superseded, Backfill: h.IsBackfill(), Truncated: r.truncated,
			Steps: make([]wire.DayStep, len(r.Steps)),
		}
		for j := range r.Steps {
			t := &r.Steps[j]
			shown.Steps[j] = f.show(t, reader)
			shown.Steps[j].Critical = critical[t.node]
			if t.AtRisk && t.EndsWell() && chains < chainsShown {
				shown.Steps[j].Chain = f.Chain(t, reader)
				chains++
			}
		}
		day.Runs = append(day.Runs, shown)
	}
	return day
}

// critical finds the steps that decide the deadlines of some runs, with the sets that hold those deadlines.
func (f *Forecast) critical(runs []*Run) map[*engine.Node]bool {
	critical, walked := map[*engine.Node]bool{}, map[*engine.Node]bool{}
	for _, r := range runs {
		for i := range r.Steps {
			t := &r.Steps[i]
			if t.Deadline == 0 || t.End == 0 || r.Superseded || r.Header.IsBackfill() {
				continue
			}
			critical[t.node] = true
			for task := range f.chain(t.step) {
				if walked[task.node] {
					break
				}
				walked[task.node], critical[task.execution().node] = true, true
			}
		}
	}
	return critical
}

func (f *Forecast) show(t *Step, reader Reader) wire.DayStep {
	n := t.node
	shown := wire.DayStep{
		Path: n.Path, Runnable: spec.Runnable{Job: n.Job, JobSet: n.JobSet},
		ExpectedStart: t.Start.Time(), ExpectedEnd: t.End.Time(), LateEnd: t.LateEnd.Time(), Deadline: t.Deadline.Time(),
		AtRisk: t.AtRisk, Missed: f.hasMissed(t), Skipped: t.Skipped, NotReached: t.NotReached,
		Guessed: !n.IsForeseen() && !t.hasEnded() && !t.Skipped && (t.guessed || t.note(n).guessed),
	}
	for _, needed := range t.DeclaredNeeds(n) {
		shown.Needs = append(shown.Needs, engine.JoinPath(needed.Ref().Name, needed.Step))
	}
	if real := t.real(); real != nil {
		shown.RequestID, shown.State = real.ID, real.State
	} else if t.stored != nil && !t.stored.Root().State.Ended() {
		shown.State = spec.Waiting
	}
	if n.State.Ended() && !n.State.Passed() && !t.hasEnded() {
		shown.ExpectedState = n.State
	}
	if t.Never != nil {
		shown.WhyNever, shown.Blame = t.Never.Explain(t, reader)
		shown.Never = shown.WhyNever.Error()
	}
	if t.AtRisk {
		shown.WhyRisk, shown.Blame = f.Risk(t, reader)
		shown.Risk = shown.WhyRisk.Error()
	}
	return shown
}
