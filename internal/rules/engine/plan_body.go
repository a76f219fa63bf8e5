package engine

import (
	"cmp"
	"sync"

	"github.com/tejun-scheduler/tejun/server/spec"
)

func (p *Plan) compileBody(ref spec.Ref) *body {
	if b := p.bodies[ref]; b != nil {
		return b
	}
	b := &body{index: map[string]int{}, undone: map[string]bool{}, takes: takers{}}
	b.flowRanks = sync.OnceValue(b.rankSteps)
	switch def := p.defs.Lookup(ref.Kind, ref.Name).(type) {
	case *spec.JobSet:
		p.compileJobSet(b, def)
	case *spec.Stepset:
		p.compileStepset(b, def)
	}
	p.bodies[ref] = b
	return b
}

func (b *body) add(u *unit, meta *spec.StepMeta) {
	u.id, u.undoes = meta.ID, meta.Undoes
	u.again = u.answers || meta.RestartMode == spec.RestartAlways
	u.asks = meta.RestartMode == spec.RestartAsk || (meta.RestartMode == "" && b.set != nil)
	b.takes.addStep(u)
	for _, id := range meta.Undoes {
		b.undone[id] = true
	}
	b.index[meta.ID] = len(b.steps)
	b.steps = append(b.steps, u)
	b.include(u.traits)
}

// compileUse compiles a step that runs a job or a job set.
func (p *Plan) compileUse(ref spec.Ref, bindings *spec.Bindings) *unit {
	u := *p.compile(ref)
	if len(bindings.Values)+len(bindings.ListValues)+len(bindings.Targets) > 0 {
		u.bindings = bindings
		u.include(traits{checked: len(bindings.Targets) > 0})
	}
	return &u
}

func (u *unit) override(attempts spec.Attempts) {
	u.attempts = spec.Attempts{
		Timeout:    cmp.Or(attempts.Timeout, u.attempts.Timeout),
		Retries:    cmp.Or(attempts.Retries, u.attempts.Retries),
		RetryDelay: cmp.Or(attempts.RetryDelay, u.attempts.RetryDelay),
	}
}

func (p *Plan) compileJobSet(b *body, set *spec.JobSet) {
	b.set = set
	for i := range set.Steps {
		step := &set.Steps[i]
		u := p.compileUse(step.Ref(), &step.Bindings)
		u.passValues, u.passTargets = true, true
		u.application = cmp.Or(step.EffectiveApplication, u.application)
		u.priority = cmp.Or(step.Priority, u.priority)
		u.expiresAfter = cmp.Or(step.ExpiresAfter, u.expiresAfter)
		u.override(spec.Attempts{Timeout: step.Timeout, Retries: step.Retries})
		if len(step.RunOn)+len(step.SkipOn) > 0 {
			u.dayRules = new(step.DayRules(p.openDays))
		}
		if step.Timed() {
			u.stepTiming = &step.Timing
		}
		u.answers = step.Handler || step.When == spec.AnyFailed
		b.add(u, &step.StepMeta)
	}
	switch set.Mode {
	case spec.Serial:
		b.flow = serialSetFlow{}
	case spec.Parallel:
		b.flow = parallelSetFlow{}
	case spec.Graph:
		b.flow = graphFlow{}
		b.after, b.dependents = make([][]int, len(b.steps)), make([][]int, len(b.steps))
		for i, step := range set.Steps {
			for _, id := range step.After {
				b.after[i] = append(b.after[i], b.index[id])
				b.dependents[b.index[id]] = append(b.dependents[b.index[id]], i)
			}
		}
	}
}

func (p *Plan) compileStepset(b *body, stepset *spec.Stepset) {
	b.stepset, b.answered, b.cases = stepset, map[answer]bool{}, map[string]int{}
	for i := range stepset.Steps {
		step := &stepset.Steps[i]
		u := &unit{passValues: true}
		if step.Job != "" {
			u = p.compileUse(spec.Ref{Kind: spec.Jobs, Name: step.Job}, &step.Bindings)
			u.passValues, u.passTargets = step.PassValues, step.PassTargets
		} else {
			p.compileWork(u, &step.Task, &step.TaskOptions, step.Stepset)
		}
		u.override(step.Attempts)
		for state, id := range map[spec.State]string{spec.Error: step.FailureOf, spec.Aborted: step.AbortOf} {
			if id != "" {
				b.answered[answer{b.index[id], state}], u.answers = true, true
			}
		}
		if step.Case != nil {
			b.cases[*step.Case] = i
		}
		b.add(u, &step.StepMeta)
	}
	switch stepset.Type {
	case spec.Serial:
		b.flow = serialStepsFlow{}
	case spec.Parallel:
		b.flow = parallelStepsFlow{}
	case spec.Switch:
		b.flow = switchFlow{}
	default:
		b.flow = iterationsFlow{}
		b.iteration = &unit{body: b, flow: serialStepsFlow{}, passValues: true, traits: b.traits}
	}
}
