package writer

import (
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/model"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A setWriter makes the steps of one group.
type setWriter struct {
	*writer
	group *model.Unit
	set   *spec.JobSet
	ids   draft.Names
}

func (w *writer) writeSet(u *model.Unit) *draft.Item {
	s := setWriter{writer: w, group: u, ids: draft.StepIDs()}
	s.set = &spec.JobSet{Meta: w.meta(u), RunOptions: w.runOptions(u), Mode: spec.Parallel}
	for _, member := range u.Members {
		s.ids.Take(w.plans[member].step)
		w.writeUnit(member)
		s.set.ContinueOnWarning = s.set.ContinueOnWarning || mayWarn(member)
	}
	for _, member := range u.Members {
		s.addStep(member)
	}
	if slices.ContainsFunc(s.set.Steps, func(step spec.JobSetStep) bool { return len(step.After) > 0 }) {
		s.set.Mode = spec.Graph
	}
	return w.Put(u.At, spec.JobSets, s.set)
}

// mayWarn reports whether a unit can end WARNING, after which these schedulers go on.
func mayWarn(u *model.Unit) bool {
	return u.Command != nil && len(u.Command.WarningCodes) > 0 || slices.ContainsFunc(u.Members, mayWarn)
}

func (s *setWriter) addStep(u *model.Unit) {
	p := s.plans[u]
	step := spec.JobSetStep{StepMeta: spec.StepMeta{ID: p.step}, Runnable: p.ref, Timing: s.timing(u)}
	step.After, step.When = s.links(u, model.AllOf(p.after...))
	if u.Decides {
		step.SelectState = new(false)
	}
	s.keepToDays(&step, u, p.limit)
	if s.gated(u) {
		gate := spec.JobSetStep{
			StepMeta: spec.StepMeta{ID: s.ids.Take("todo-" + p.step)}, Runnable: s.writeGate(u),
			After: step.After, When: step.When, RunOn: step.RunOn, SkipOn: step.SkipOn,
		}
		s.set.Steps = append(s.set.Steps, gate)
		if step.When != "" {
			step.After, step.When = nil, ""
		}
		step.After = append(slices.Clone(step.After), gate.ID)
	}
	s.set.Steps = append(s.set.Steps, step)
}

// links turns a condition on siblings into a step's after and when. A step has one when,
// so each part that needs another gets a step of its own, which does nothing.
func (s *setWriter) links(u *model.Unit, c *model.Condition) (after []string, when string) {
	if c == nil {
		return nil, ""
	}
	parts := c.Parts
	if c.Dependency != nil {
		parts = []*model.Condition{c}
	}
	all := func(outcome model.Outcome) bool {
		differs := func(part *model.Condition) bool { return part.Dependency == nil || part.Outcome != outcome }
		return !slices.ContainsFunc(parts, differs)
	}
	// all_done holds of a step that was never reached, too, where the source would go on waiting.
	alwaysReached := !slices.ContainsFunc(c.Dependencies(), func(d *model.Dependency) bool { return len(s.plans[d.On].after) > 0 })
	direct := model.Succeeded
	switch {
	case all(model.Failed) && (c.Any || len(parts) == 1):
		direct, when = model.Failed, spec.AnyFailed
	case all(model.Ended) && !c.Any && alwaysReached:
		direct, when = model.Ended, spec.AllDone
	case c.Dependency != nil && c.Outcome == model.Ended:
		succeeded, failed := model.Dependency{On: c.On}, model.Dependency{On: c.On, Outcome: model.Failed}
		return s.links(u, model.AnyOf(model.When(succeeded), model.When(failed)))
	case c.Any:
		when = spec.AnySucceeded
	}
	seen := map[*model.Unit]bool{}
	for _, part := range parts {
		if part.Dependency == nil || part.Outcome != direct {
			after = append(after, s.addJoin(u, part))
		} else if !seen[part.On] {
			after, seen[part.On] = append(after, s.plans[part.On].step), true
		}
	}
	return after, when
}

// addJoin adds a step that succeeds when a condition holds, and returns its id.
func (s *setWriter) addJoin(u *model.Unit, c *model.Condition) string {
	root := s.plans[u.Root()]
	if root.join == "" {
		job := &spec.Job{
			Meta: spec.Meta{Description: "Does nothing: it stands for a part of a step's condition.", Category: category(u.Root())},
			Task: spec.Task{Noop: &spec.Noop{}}, TaskOptions: spec.TaskOptions{Target: s.target(anyHost(u), u.At)},
		}
		s.Draft.Add(u.At, spec.Jobs, root.ref.Ref().Name+"-join", job)
		root.join = job.Name
	}
	step := spec.JobSetStep{Runnable: spec.Runnable{Job: root.join}}
	step.After, step.When = s.links(u, c)
	s.keepToDays(&step, u, s.daysWhenMet(c))
	step.ID = s.ids.Take("before-" + s.plans[u].step)
	s.set.Steps = append(s.set.Steps, step)
	return step.ID
}

// keepToDays gives a step the day rules that its set's own days do not make needless.
func (s *setWriter) keepToDays(step *spec.JobSetStep, u *model.Unit, days model.Days) {
	days = days.Within(s.plans[s.group].days)
	step.RunOn, step.SkipOn = s.dayRules(u, days.On), s.dayRules(u, days.Except)
}

func (s *setWriter) dayRules(u *model.Unit, rules []model.Rule) (written []spec.DayRule) {
	for _, rule := range rules {
		if rule.Nth != 0 {
			counted := s.calendar(rule.CountedIn, u)
			if s.set.Calendar == "" {
				s.set.Calendar = counted
			} else if s.set.Calendar != counted { // a job set counts open days in one calendar
				rule = model.Rule{In: s.CalendarOf(model.DaysOf(rule))}
			}
		}
		if s.Never(model.DaysOf(rule)) {
			continue // the validator refuses a rule that can match no day
		}
		written = append(written, spec.DayRule{
			Weekdays: weekdayNames(rule.Weekdays), Months: rule.Months.Numbers(), Days: rule.MonthDays.Numbers(),
			BusinessDays: rule.Nth.Numbers(), Calendar: s.calendar(rule.In, u),
		})
	}
	return written
}

// timing returns a unit's times, and its needs for the same date.
func (w *writer) timing(u *model.Unit) spec.Timing {
	dayTime := func(c model.Clock) spec.DayTime {
		if c <= 0 || c >= 2*model.Day {
			return ""
		}
		return spec.DayTime(c.String())
	}
	timing := spec.Timing{NotBefore: dayTime(u.NotBefore), Deadline: dayTime(u.Deadline), Needs: w.needs(u, false)}
	if u.NotAfter > u.NotBefore {
		timing.NotAfter = dayTime(u.NotAfter)
	} else if u.NotAfter > 0 {
		timing.NotAfter = dayTime(u.NotBefore + 1) // a window of one minute
	}
	return timing
}

var (
	failedStates = []spec.State{spec.Error, spec.Aborted}
	endedStates  = []spec.State{spec.Succeeded, spec.Warning, spec.Error, spec.Aborted, spec.Terminated}
)

// states lists the end states that meet a dependency, or none if it is plain success.
func states(d *model.Dependency) []spec.State {
	switch {
	case d.Outcome == model.Failed:
		return failedStates
	case d.Outcome == model.Ended:
		return endedStates
	case mayWarn(d.On):
		return []spec.State{spec.Succeeded, spec.Warning}
	}
	return nil
}

// needs lists a unit's needs for an earlier date, or those for the same.
func (w *writer) needs(u *model.Unit, earlier bool) (needs []spec.Need) {
	type key struct {
		on      *model.Unit
		outcome model.Outcome
	}
	seen := map[key]bool{}
	for _, d := range w.plans[u].needs {
		if earlier != (d.Date != model.SameDate) || seen[key{d.On, d.Outcome}] {
			continue
		}
		seen[key{d.On, d.Outcome}] = true
		need := spec.Need{Runnable: w.plans[d.On].ref, States: states(d)}
		if need.States != nil && d.IfIdle == model.RunsAnyway {
			need.States = append(slices.Clone(need.States), spec.Skipped)
		}
		if earlier {
			need.BusinessDateOffset = -1
			w.Remark(d.At, "this needs the run of an earlier date, so on the first day it waits until `tejun release`")
		}
		needs = append(needs, need)
	}
	return needs
}
