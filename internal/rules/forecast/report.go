package forecast

import (
	"cmp"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// AddTo adds to a report what has really happened on the date. operations are those on its runs, by run.
func (f *Forecast) AddTo(report *wire.Report, operations map[int64][]wire.ReportOperation, reader Reader) {
	days := map[string]*wire.ReportDay{}
	for _, r := range f.Runs {
		if !reader.reads(r.run) {
			continue
		}
		place := wire.ReportPlace{BusinessDate: f.date.String(), Category: r.category}
		day := cmp.Or(days[r.category], &wire.ReportDay{ReportPlace: place})
		for i := range r.Steps {
			if deadline, decided := f.deadlineOf(r, &r.Steps[i], reader); decided {
				deadline.ReportPlace = place
				report.Deadlines = append(report.Deadlines, deadline)
				countDeadline(day, deadline)
			}
		}
		for _, failure := range r.failures() {
			failure.ReportPlace = place
			report.Failures = append(report.Failures, failure)
			day.Failures++
		}
		for _, operation := range operations[r.StoredID()] {
			operation.ReportPlace, operation.Name = place, r.Header.Runnable.Ref().Name
			report.Operations = append(report.Operations, operation)
			day.Operations++
		}
		if r.stored != nil {
			day.Runs++
		}
		if day.Runs+day.Missed > 0 {
			days[r.category] = day
		}
	}
	for _, day := range days {
		report.Days = append(report.Days, *day)
	}
	slices.SortFunc(report.Days, func(a, b wire.ReportDay) int {
		return cmp.Or(cmp.Compare(a.BusinessDate, b.BusinessDate), cmp.Compare(a.Category, b.Category))
	})
}

func (f *Forecast) deadlineOf(r *Run, t *Step, reader Reader) (wire.ReportDeadline, bool) {
	endedWell := t.hasEnded() && t.EndsWell()
	if t.Deadline == 0 || r.Superseded || r.Header.IsBackfill() || !endedWell && (!f.hasMissed(t) || t.WouldBeSkipped()) {
		return wire.ReportDeadline{}, false
	}
	deadline := wire.ReportDeadline{Step: t.Name(), RunID: r.StoredID(), Deadline: t.Deadline.Time(), Met: !t.AtRisk}
	if endedWell {
		deadline.EndedAt, deadline.Slack = t.End.Time(), new(int64(t.Deadline.Sub(t.End).Round(time.Second).Seconds()))
	}
	if t.AtRisk {
		why, _ := f.Risk(t, reader)
		deadline.Reason = why.Error()
	}
	return deadline, true
}

func countDeadline(day *wire.ReportDay, deadline wire.ReportDeadline) {
	if deadline.Met {
		day.Met++
	} else {
		day.Missed++
	}
	if deadline.Slack != nil && (day.LeastSlack == nil || *deadline.Slack < *day.LeastSlack) {
		day.LeastSlack = deadline.Slack
	}
}

// failures lists the deepest jobs and job sets that have really failed in a run.
func (r *Run) failures() (failures []wire.ReportFailure) {
	if r.stored == nil {
		return nil
	}
	explained := map[*engine.Node]bool{}
	for _, n := range slices.Backward(r.stored.Nodes()) {
		if n.IsPartOfJob() || explained[n] || n.ReusedFrom != 0 || !slices.Contains(spec.FailedStates, n.State) {
			continue
		}
		for at := n; at != nil; at = at.Above() {
			explained[at] = true
		}
		why := cmp.Or(engine.Causes(n)[0].Summary(), reason.HasEndedAs.With(n.State))
		failures = append(failures, wire.ReportFailure{
			Step: step{r.run, n}.Name(), RunID: r.stored.ID(), State: n.State, EndedAt: n.Ended.Time(), Reason: why.Error(),
		})
	}
	slices.Reverse(failures)
	return failures
}

// Growth lists the jobs of a flow whose newer durations, up to a date, have a median that is a fifth
// and a second above that of the older ones. It takes six runs to tell.
func Growth(durations wire.Durations, until string) (growing []wire.ReportGrowth) {
	for _, past := range durations.Steps {
		var took []time.Duration
		for i, millis := range past.Millis {
			if millis >= 0 && durations.Runs[i].BusinessDate <= until {
				took = append(took, time.Duration(millis)*time.Millisecond)
			}
		}
		if past.Job == "" || len(took) < 6 {
			continue
		}
		newer, older := took[:len(took)/2], took[len(took)/2:]
		slices.Sort(newer)
		slices.Sort(older)
		if before, lately := median(older), median(newer); lately-before > max(before/5, time.Second) {
			growing = append(growing, wire.ReportGrowth{
				Step: engine.JoinPath(durations.Ref().Name, past.Path), Job: past.Job,
				Before: int64(before.Round(time.Second).Seconds()), Lately: int64(lately.Round(time.Second).Seconds()),
			})
		}
	}
	return growing
}
