package spec

import (
	"slices"
	"strings"
)

var (
	stepBodies = slices.Concat(taskKinds, []string{"stepset", "job"})
	conditions = []string{"success_of", "failure_of", "abort_of"}

	serialTypes    = []string{Serial, IterativeSerial, IterativeParallel}
	iterativeTypes = []string{IterativeSerial, IterativeParallel}

	// typesWith lists the types of stepset that have an option.
	typesWith = map[string][]string{
		"status_from":         {Serial, Parallel, IterativeSerial, IterativeParallel},
		"continue_on_failure": serialTypes,
		"max_parallel":        {Parallel, IterativeParallel},
		"iterate_over":        iterativeTypes,
		"iterate_filter":      iterativeTypes,
		"halt_on_failure":     iterativeTypes,
		"switch_on":           {Switch},
	}
)

func (s *Stepset) check(c *checker) {
	for _, option := range sortedKeys(typesWith) {
		if types := typesWith[option]; s.Type != "" && !slices.Contains(types, s.Type) {
			c.forbid("", s, "needs the type "+either(types), option)
		}
	}
	if s.Iterative() {
		c.bareName("iterate_over", s.IterateOver, s.Type)
	}
	steps := c.siblings(len(s.Steps), func(i int) *StepMeta { return &s.Steps[i].StepMeta })
	for i := range s.Steps {
		s.checkBody(c, steps.at[i], &s.Steps[i])
		s.checkCondition(c, i, steps)
	}
	if s.Type == Switch {
		c.bareName("switch_on", s.SwitchOn, s.Type)
		s.checkCases(c, steps)
	}
	if s.StatusFrom != "" {
		if i := c.sibling("status_from", s.StatusFrom, -1, steps); i >= 0 && s.Steps[i].conditional() {
			c.failf("status_from", "%s has a condition, so it may not run; name a step that always does", s.StatusFrom)
		}
	}
	c.undoes(steps, func(a, b int) bool { return a < b })
	c.templates(s, declarations{open: true})
}

func (s *StepsetStep) conditional() bool {
	return s.SuccessOf != "" || s.FailureOf != "" || s.AbortOf != ""
}

// bareName checks an attribute that names a parameter or a built-in value.
func (c *checker) bareName(at, name, setType string) {
	switch {
	case name == "":
		c.failf(at, "is required for the type %s", setType)
	case leadingName(name) != "":
		c.failf(at, "is a name, not a template: write %.80q", leadingName(name))
	case !strings.HasPrefix(name, "job_"):
		c.parameterName(at, name)
	default:
		as := map[string]role{"iterate_over": asList, "switch_on": asSelector}[at]
		if fault := (use{name, as}).faultIn("any job", declarations{}); fault != "" {
			c.failf(at, "%s", fault)
		}
	}
}

func (s *Stepset) checkBody(c *checker, at string, step *StepsetStep) {
	body := c.exactlyOne(at, step, stepBodies...)
	if body == "stepset" || body == "job" {
		c.forbid(at, step, "belongs beside a task, not a "+body, taskOptions...)
	}
	if body != "" && body != "job" {
		c.forbid(at, step, "belongs to a step that runs a job; other steps see the values and targets of their own job",
			"values", "list_values", "targets", "pass_values", "pass_targets")
	}
	if step.Stepset != "" && step.Stepset == s.Name {
		c.failf(at+".stepset", "a stepset cannot be a step of itself")
	}
	if step.Timeout != "" {
		c.positive(at+".timeout", step.Timeout)
	}
	c.task(at, &step.Task, &step.TaskOptions)
	c.bindings(at, &step.Bindings)
}

func (s *Stepset) checkCondition(c *checker, i int, steps siblings) {
	step, at := &s.Steps[i], steps.at[i]
	if step.Case != nil && s.Type != "" && s.Type != Switch {
		c.failf(at+".case", "needs the type switch")
	}
	if !step.conditional() {
		return
	}
	if s.Type == Parallel || s.Type == Switch {
		c.forbid(at, step, "needs the type "+either(serialTypes), conditions...)
	} else if condition := c.atMostOne(at, step, conditions...); condition != "" {
		id := step.SuccessOf + step.FailureOf + step.AbortOf
		if c.sibling(Within(at, condition), id, i, steps) > i {
			c.failf(Within(at, condition), "%s comes later: a condition names an earlier step", id)
		}
	}
}

func (s *Stepset) checkCases(c *checker, steps siblings) {
	taken := make(map[string]bool, len(s.Steps))
	for i := range s.Steps {
		switch value := s.Steps[i].Case; {
		case value == nil:
			c.failf(steps.at[i]+".case", "is required in a switch")
		case taken[*value]:
			c.failf(steps.at[i]+".case", "%.80q is the case of an earlier step too", *value)
		default:
			taken[*value] = true
		}
	}
}
