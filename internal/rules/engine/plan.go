package engine

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Plan is the definitions of one revision, compiled as runs come to need them. Runs share it.
// The trees that it is asked for must have passed spec.NewTree.
type Plan struct {
	defs spec.Resolver

	mu     sync.Mutex
	units  map[spec.Ref]*unit
	bodies map[spec.Ref]*body

	checkers  sync.Map // by *spec.Parameter
	calendars sync.Map // by name
	dayFaults sync.Map // by root and calendar
	extents   sync.Map // by *unit
}

// NewPlan makes the plan of some definitions that do not change.
func NewPlan(defs spec.Resolver) *Plan {
	return &Plan{defs: defs, units: map[spec.Ref]*unit{}, bodies: map[spec.Ref]*body{}}
}

// check holds a value against its parameter, whose pattern it compiles only once.
func (p *Plan) check(parameter *spec.Parameter, items []string) error {
	checker, found := p.checkers.Load(parameter)
	if !found {
		checker, _ = p.checkers.LoadOrStore(parameter, parameter.Checker())
	}
	return checker.(func(...string) error)(items...)
}

// A unit is what a request runs: a definition, as adjusted by the step that uses it.
type unit struct {
	Label
	id string

	options *spec.RunOptions // of a job or a job set: it has parameters of its own
	job     *spec.Job        // also on the unit of one of its targets
	gate    *spec.RunOptions // the privileges and locks that it takes before it starts

	// Its body is one of these.
	task        *spec.Task
	taskOptions *spec.TaskOptions
	features    string // see featureSuffix
	body        *body
	perTarget   *unit

	flow   flow
	post   *unit
	sender *unit // the sending end of a transfer

	bindings                *spec.Bindings
	passValues, passTargets bool
	application             string
	ownApplication          string // set if it has a secret, which no caller may move
	priority                *int
	attempts                spec.Attempts
	expiresAfter            spec.Duration
	dayRules                *schedule.DayRules // of its step, if it has any
	stepTiming              *spec.Timing       // likewise
	ownTiming               *spec.Timing       // of its job or job set, if that has any

	again   bool // a restart runs it again, whatever it did before
	answers bool // it runs because another step has failed
	asks    bool // a restart keeps its result only if it receives the same
	undoes  []string

	takes takers
	traits
}

// traits are what is true of a unit if it is true of its own task or of any unit below it.
type traits struct {
	approves      bool // it asks for an approval
	connects      bool // it has a connection; this stops at its job
	checked       bool // it has something that a submission checks
	writesResults bool // its program can output items and set values
}

func (t *traits) include(below traits) {
	t.approves = t.approves || below.approves
	t.connects = t.connects || below.connects
	t.checked = t.checked || below.checked
	t.writesResults = t.writesResults || below.writesResults
}

// A body is the steps of a job set or a stepset.
type body struct {
	set       *spec.JobSet
	stepset   *spec.Stepset
	steps     []*unit
	index     map[string]int
	flow      flow
	iteration *unit

	after, dependents [][]int         // in a graph
	answered          map[answer]bool // in a serial stepset
	cases             map[string]int  // in a switch
	undone            map[string]bool // the ids that some step undoes
	flowRanks         func() []int    // rankSteps, worked out once

	takes takers
	traits
}

// An answer is a failure of a step that another step runs on.
type answer struct {
	step  int
	state spec.State
}

// unit returns the unit of a job or a job set as a root, or nil if there is no such definition.
func (p *Plan) unit(ref spec.Ref) *unit {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.compile(ref)
}

func (p *Plan) compile(ref spec.Ref) *unit {
	if u := p.units[ref]; u != nil {
		return u
	}
	def, found := p.defs.Lookup(ref.Kind, ref.Name).(spec.Flow)
	if !found {
		return nil
	}
	o := def.Options()
	u := &unit{
		options: o, gate: o, application: o.EffectiveApplication, priority: o.Priority,
		attempts: o.Attempts, expiresAfter: o.ExpiresAfter,
	}
	if o.Timed() {
		u.ownTiming = &o.Timing
	}
	switch def := def.(type) {
	case *spec.JobSet:
		u.JobSet = def.Name
		u.setBody(p.compileBody(ref))
		u.connects = false // each of its jobs answers for itself
	case *spec.Job:
		p.compileJob(u, def)
	}
	u.include(traits{checked: len(o.RequiredPrivileges) > 0})
	if o.PostProcess != "" {
		post := *p.compile(spec.Ref{Kind: spec.Jobs, Name: o.PostProcess})
		post.id, post.passValues, post.passTargets = postID, true, true
		u.post = &post
		u.include(post.traits)
	}
	u.takes = takersOf(o, u)
	p.units[ref] = u
	return u
}

const (
	postID   = spec.PostProcessID
	senderID = "from"
)

func (p *Plan) compileJob(u *unit, job *spec.Job) {
	u.Job, u.job = job.Name, job
	p.compileWork(u, &job.Task, &job.TaskOptions, job.Stepset)
	usesSecret := func(s spec.Source) bool { return s.Credential != nil || s.SQL != nil }
	if u.connects || slices.ContainsFunc(job.ParameterSources, usesSecret) {
		u.ownApplication = cmp.Or(job.EffectiveApplication, job.Application, spec.DefaultApplication)
	}
	u.connects = false
	u.include(traits{checked: len(job.ParameterSources)+len(job.TargetTypes)+len(job.Targets) > 0 || job.Each()})
	if job.Each() {
		u.perTarget = &unit{
			Label: u.Label, job: job, gate: u.gate, task: u.task, taskOptions: u.taskOptions, features: u.features, body: u.body,
			flow: u.flow, sender: u.sender, passValues: true, traits: u.traits,
		}
		u.Task, u.gate, u.task, u.body, u.flow = "", nil, nil, nil, targetsFlow{}
	}
}

// compileWork gives a unit its task or its stepset.
func (p *Plan) compileWork(u *unit, task *spec.Task, options *spec.TaskOptions, stepset string) {
	if stepset != "" {
		u.Stepset = stepset
		u.setBody(p.compileBody(spec.Ref{Kind: spec.Stepsets, Name: stepset}))
		return
	}
	u.Task, u.task, u.taskOptions, u.flow = task.Kind(), task, options, subrequestsFlow{}
	u.features = featureSuffix(task)
	u.approves = task.Approval != nil
	u.connects = connectionOf(task) != ""
	u.checked = options.Target != "" || task.TransferFile != nil
	u.writesResults = task.Noop == nil && task.Approval == nil
	if task.TransferFile != nil {
		u.sender = &unit{
			Label: Label{Task: u.Task}, id: senderID, task: task, taskOptions: options, features: u.features, passValues: true,
		}
	}
}

// runsTask reports whether its body is one task, once or for each target.
func (u *unit) runsTask() bool {
	return u.task != nil || (u.perTarget != nil && u.perTarget.task != nil)
}

// iterates reports whether its children are iterations.
func (u *unit) iterates() bool {
	return u.body != nil && u.body.iteration != nil && u != u.body.iteration
}

func (u *unit) setBody(b *body) {
	u.body, u.flow, u.traits, u.takes = b, b.flow, b.traits, b.takes
}

// child returns the unit of the child that a path element names, or nil.
func (u *unit) child(key string) *unit {
	switch {
	case u.post != nil && key == postID:
		return u.post
	case u.perTarget != nil:
		return u.perTarget
	case u.body == nil:
		return nil
	case u.iterates():
		return u.body.iteration
	}
	if slot, found := u.body.index[key]; found {
		return u.body.steps[slot]
	}
	return nil
}
