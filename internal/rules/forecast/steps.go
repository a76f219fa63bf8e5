package forecast

import (
	"cmp"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Run is one run of a forecast, made or to come.
type Run struct {
	*run
	Steps      []Step // the root first, and then in the order of the flow
	Superseded bool
}

// A Step is what is expected of a root, or of a job or a job set below it.
type Step struct {
	step
	Start, End, LateEnd, Deadline engine.Instant
	earlyEnd                      engine.Instant // the end that one night in ten beats
	Skipped, NotReached           bool
	// Never is set if the step cannot happen. It then has no End.
	Never *Obstacle
	// AtRisk says that the step has a deadline which counts, and does not end well by then.
	AtRisk bool
}

// Name is the step's in a message: ledger/post.
func (t step) Name() string { return engine.JoinPath(t.Header.Runnable.Ref().Name, t.node.Path) }

// Path is the step's in its run.
func (t step) Path() string { return t.node.Path }

// Zone is the one in which the run's times are written.
func (r *run) Zone() *time.Location { return r.zone }

// Category is that of the run's job or job set.
func (r *run) Category() string { return r.category }

// StoredID is the run's id if it has been made, or else 0.
func (r *run) StoredID() int64 {
	if r.stored == nil {
		return 0
	}
	return r.stored.ID()
}

// real returns the request as it is now, or nil if it has not been made.
func (t step) real() *engine.Node {
	if t.stored == nil || t.node.IsForeseen() {
		return nil
	}
	return t.stored.Node(t.node.ID)
}

func (t step) hasEnded() bool { return t.real() != nil && t.real().State.Ended() }

func (t *Step) isToEnd() bool { return t.End != 0 && !t.hasEnded() }

// EndsWell reports whether the step is expected to end SUCCEEDED or WARNING, or has.
func (t *Step) EndsWell() bool { return t.End != 0 && t.node.State.Passed() }

func (s *simulation) forecast() *Forecast {
	f := &Forecast{simulation: s, obstacles: map[*engine.Node]*Obstacle{}}
	made := map[spec.Ref][]*Run{}
	for _, r := range s.runs {
		if r.date != s.date {
			continue
		}
		listed, ref := &Run{run: r}, r.Header.Runnable.Ref()
		for _, before := range made[ref] {
			before.Superseded = before.Superseded || r.supersedes(before.run)
		}
		if state := r.Root().State; state.Ended() && state != spec.Succeeded {
			made[ref] = append(made[ref], listed)
		}
		f.Runs = append(f.Runs, listed)
	}
	f.addUnmadeRuns()
	for _, r := range f.Runs {
		r.Steps = make([]Step, 0, r.Len())
		f.list(r, r.Root(), Step{})
	}
	slices.SortStableFunc(f.Runs, func(a, b *Run) int { return cmp.Compare(a.due(), b.due()) })
	return f
}

func (r *run) due() engine.Instant { return cmp.Or(r.Header.ScheduledTime, r.Root().Created) }

// supersedes reports whether a run does the work of an earlier one, of the same definition and date, that did not succeed.
func (r *run) supersedes(before *run) bool {
	sameSource := r.Header.Trigger == "" || r.Header.Trigger == before.Header.Trigger
	return r.Header.RestartOf() == before.ID() || sameSource && !before.Root().State.Passed()
}

// addUnmadeRuns lists the runs that a trigger should make for the date and does not. They still have their deadlines.
func (f *Forecast) addUnmadeRuns() {
	for _, t := range f.triggers {
		firings := f.firingsOn(t, f.date)
		why := f.unmade[t.Name]
		if len(firings) == 0 {
			f.addUnmade(t, f.world.now, why)
			continue
		}
		if last := firings[len(firings)-1]; why == nil && !last.guessed && !last.at.Time().Before(f.Triggers[t.Name].Created) {
			why = reason.TriggerMadeNoRun.With(t.Name)
		}
		f.addUnmade(t, firings[0].at, why)
	}
	for i := 0; i < len(f.Runs); i++ { //nolint:intrange // the list grows meanwhile
		before := f.Runs[i]
		for _, t := range f.followers[before.Header.Runnable.Ref()] {
			onSuccess := t.After.FiresOn(spec.Succeeded)
			if onSuccess && t.BusinessDateOffset == 0 && t.days.Open(f.date) && before.Root().State != spec.Succeeded {
				f.addUnmade(t, before.due(), reason.FollowsUnended.With(t.After.Ref().Name))
			}
		}
	}
}

func (f *Forecast) addUnmade(t *trigger, at engine.Instant, why *reason.Reason) {
	ref := t.Ref()
	isListed := func(r *Run) bool { return r.Header.Trigger == t.Name && !r.Header.Ordered }
	if why == nil || len(f.needs.executions[need.Subject{Ref: ref, BusinessDate: f.date.String()}]) > 0 ||
		t.refusal != nil || slices.ContainsFunc(f.Runs, isListed) || f.hasRun(ref, f.date) {
		return
	}
	if ordered := slices.IndexFunc(f.Runs, func(r *Run) bool { return r.Header.Trigger == t.Name }); ordered >= 0 {
		root := f.Runs[ordered].Root()
		f.obstacles[root] = &Obstacle{step: step{f.Runs[ordered].run, root}, Why: why}
		return
	}
	header := &engine.Header{
		Runnable: t.Runnable, User: f.Triggers[t.Name].User, BusinessDate: f.date.String(), Trigger: t.Name, ScheduledTime: at,
	}
	unmade := engine.NewRun(header, f.plan, f.world, nil)
	_ = unmade.AdmitUnchecked() // only its steps and their times are of use
	if unmade.Len() == 0 {
		return
	}
	r := &run{Run: unmade, category: f.category(ref), date: f.date}
	r.days, r.zone = unmade.Calendar()
	f.obstacles[r.Root()] = &Obstacle{step: step{r, r.Root()}, Why: why}
	f.Runs = append(f.Runs, &Run{run: r})
}

// maxListed bounds the steps of one run, whose text may use one definition many times over.
const maxListed = spec.MaxRunRequests

// list adds a request and those below it, and returns what keeps it from happening, if anything does.
func (f *Forecast) list(r *Run, n *engine.Node, above Step) *Obstacle {
	t := f.describe(step{r.run, n}, above)
	at, isListed := len(r.Steps), !n.IsPartOfJob()
	if isListed {
		r.Steps = append(r.Steps, t)
	}
	for kid := range r.run.Steps(n) {
		if len(r.Steps) >= maxListed {
			break
		}
		if below := f.list(r, kid, t); below != nil && t.Never == nil && !t.hasEnded() {
			t.Never, t.End = below, 0
		}
	}
	counts := t.Deadline != 0 && !t.Skipped && !t.NotReached && !r.Superseded && !r.Header.IsBackfill()
	t.AtRisk = counts && (!t.EndsWell() || t.End > t.Deadline)
	if isListed {
		r.Steps[at] = t
	}
	return t.Never
}

func (f *Forecast) describe(at step, above Step) Step {
	n := at.node
	t := Step{step: at, Deadline: at.DeadlineOf(n)}
	if !n.IsForeseen() {
		t.Start, t.Skipped = cmp.Or(n.Started, at.note(n).started), n.State == spec.Skipped
		switch {
		case t.Skipped:
			t.Start = 0
		case n.State.Ended():
			t.End = n.Ended
		default:
			t.Never = f.obstacle(at)
		}
		return t
	}
	switch parent := above.node; {
	case above.Skipped:
		t.Skipped = true
	case above.NotReached || n.AnswersFailure():
		t.NotReached = true
	case parent.IsForeseen():
		t.Never = above.Never
	case parent.State == spec.Succeeded:
		t.NotReached = true
	default:
		t.Never = f.obstacle(above.step)
	}
	return t
}

// WouldBeSkipped reports whether a step whose turn never comes has no work on the date in any case.
func (t *Step) WouldBeSkipped() bool {
	for at := t.node; at.IsForeseen(); at = at.Above() {
		if t.IsLeftOut(at) {
			return true
		}
	}
	return false
}
