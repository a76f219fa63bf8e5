package spec

// A Stepset is the steps inside a job. It declares no parameters: it sees those of the job.
type Stepset struct {
	Meta
	Type  string        `json:"type" required:"true" enum:"serial,parallel,iterative_serial,iterative_parallel,switch" doc:"How its steps run."`
	Steps []StepsetStep `json:"steps" required:"true" block:"step" doc:"Its steps."`

	StatusFrom        string  `json:"status_from,omitempty" doc:"The step whose state is the result."`
	ContinueOnFailure bool    `json:"continue_on_failure,omitempty" doc:"Serial and iterative: go on after a step has ended ERROR or ABORTED."`
	MaxParallel       int     `json:"max_parallel,omitempty" minimum:"1" doc:"Parallel and iterative_parallel: how many run at a time. Default: all."`
	IterateOver       string  `json:"iterate_over,omitempty" doc:"Iterative: the name of a list; the steps run once for each item."`
	IterateFilter     *string `json:"iterate_filter,omitempty" template:"true" doc:"Iterative: only the items that equal this."`
	HaltOnFailure     bool    `json:"halt_on_failure,omitempty" doc:"Iterative: start no iteration after one has ended ERROR or ABORTED."`
	SwitchOn          string  `json:"switch_on,omitempty" doc:"Switch: the name of the parameter that chooses the step."`
}

// Iterative reports whether the steps run once for each item of a list.
func (s *Stepset) Iterative() bool { return s.Type == IterativeSerial || s.Type == IterativeParallel }

// A StepsetStep runs a task, a stepset or a job.
type StepsetStep struct {
	StepMeta
	Task
	TaskOptions
	Attempts
	Stepset string `json:"stepset,omitempty" ref:"stepsets" doc:"A stepset to run."`
	Job     string `json:"job,omitempty" ref:"jobs" doc:"A job to run."`
	Bindings
	PassValues  bool `json:"pass_values,omitempty" doc:"With job: it receives each value that it declares, not only its bindings."`
	PassTargets bool `json:"pass_targets,omitempty" doc:"With job: it receives the target list."`

	SuccessOf string  `json:"success_of,omitempty" doc:"Run only if this earlier step ended SUCCEEDED or WARNING."`
	FailureOf string  `json:"failure_of,omitempty" doc:"Run only if this earlier step ended ERROR."`
	AbortOf   string  `json:"abort_of,omitempty" doc:"Run only if this earlier step ended ABORTED."`
	Case      *string `json:"case,omitempty" doc:"Switch: the value that chooses this step."`
}
