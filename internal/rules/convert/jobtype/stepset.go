package jobtype

import (
	"cmp"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/server/spec"
)

var stepsetTypes = map[string]string{
	"serial": spec.Serial, "parallel": spec.Parallel, "switch": spec.Switch,
	"iterativeSerial": spec.IterativeSerial, "iterativeParallel": spec.IterativeParallel,
}

func idOf(e *element) string { return cmp.Or(e.get("ID"), e.get("name")) }

func stepsOf(e *element) []*element { return e.all("step", "stepset", "job") }

func restartMode(e *element) string {
	if e.choice("restartMode", "always", "failure") == "always" {
		return spec.RestartAlways
	}
	return ""
}

// addStepset converts a <stepset> and those in it, and returns its name.
func (t *jobType) addStepset(e *element, wanted string) string {
	set := &spec.Stepset{Type: cmp.Or(e.translate("type", stepsetTypes), spec.Serial)}
	t.draft.Add(e.at, spec.Stepsets, wanted, set)
	idOf(e)
	e.get("editable")
	defer func(outer bool) { t.overTargets = outer }(t.overTargets)
	if set.Iterative() {
		t.convertIteration(e, set)
	}
	if set.Type == spec.Switch {
		set.SwitchOn, _ = t.resolve(e, strings.Trim(e.get("switchVarName"), "%"))
	}

	earlier, taken := siblings{}, draft.StepIDs()
	children := stepsOf(e)
	set.Steps = make([]spec.StepsetStep, len(children))
	for i, child := range children {
		step := &set.Steps[i]
		step.ID, step.RestartMode = taken.Take(draft.Name(idOf(child), "step")), restartMode(child)
		if step.ID != idOf(child) {
			t.remark(child, "the step %q is called %s", idOf(child), step.ID)
		}
		if value, found := child.lookup("switchCaseVal"); found {
			step.Case = &value
		}
		t.convertConditions(child, step, earlier)
		t.convertStep(child, step)
		earlier.add(child, sibling{id: step.ID, exact: true})
	}
	if status := e.get("stepsetStatus"); status != "" {
		set.StatusFrom = t.siblingID(e, status, earlier)
	}
	// Enterprise Manager goes on past a failed step.
	set.ContinueOnFailure = set.Type != spec.Parallel && set.Type != spec.Switch && len(set.Steps) > 1 && set.StatusFrom == ""
	return set.Name
}

func (t *jobType) convertIteration(e *element, set *spec.Stepset) {
	set.IterateOver = t.listName(e, strings.Trim(e.get("iterateParam"), "%"))
	// The published DTD misspells the filter.
	if filter, found := e.lookup("iterateParamFilter", "iterateParamFilyer"); found {
		set.IterateFilter = new(t.template(e, filter))
	}
	set.HaltOnFailure = e.flag("iterateHaltOnFailure")
	if set.HaltOnFailure && set.Type != spec.IterativeSerial {
		set.HaltOnFailure = false
		t.remark(e, "iterateHaltOnFailure is left out: it has no effect on a parallel iteration")
	}
	t.overTargets = strings.HasPrefix(set.IterateOver, "job_target_")
}

func (t *jobType) convertStep(e *element, step *spec.StepsetStep) {
	switch {
	case e.is("stepset"):
		step.Stepset = t.addStepset(e, t.job.Name+"-"+step.ID)
	case e.is("job"):
		t.convertNestedJob(e, step)
	default:
		t.convertCommand(e, step)
	}
}

func (t *jobType) convertConditions(e *element, step *spec.StepsetStep, earlier siblings) {
	for i, condition := range []*string{&step.SuccessOf, &step.FailureOf, &step.AbortOf} {
		if id := e.get([]string{"successOf", "failureOf", "abortOf"}[i]); id != "" {
			*condition = t.siblingID(e, id, earlier)
		}
	}
}

// siblings finds, for an ID in the XML, the step of one stepset that is it or holds it.
type siblings map[string]sibling

type sibling struct {
	id    string
	exact bool // the step always ends as that ID does
}

func (s siblings) add(e *element, step sibling) {
	if e.is("stepset") {
		steps := stepsOf(e)
		for _, child := range steps {
			if _, found := s[idOf(child)]; !found {
				s.add(child, sibling{step.id, step.exact && (len(steps) == 1 || e.get("stepsetStatus") == idOf(child))})
			}
		}
	}
	s[idOf(e)] = step
}

// siblingID keeps an ID that it cannot find, so that the validator refuses the stepset: with its
// condition left out, a step would always run.
func (t *jobType) siblingID(e *element, id string, earlier siblings) string {
	step, found := earlier[id]
	if found && !step.exact {
		t.lose(e, "%s is inside %s, and only a sibling can be named: this goes by all of %[2]s", id, step.id)
	}
	return cmp.Or(step.id, id)
}
