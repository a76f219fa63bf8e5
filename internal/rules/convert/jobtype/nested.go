package jobtype

import (
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// passesAll reads allTargets or allParams.
func passesAll(e *element, list, attribute string) (all bool) {
	for _, list := range e.all(list) {
		all = list.flag(attribute) || all
	}
	return all
}

func (t *jobType) convertNestedJob(e *element, step *spec.StepsetStep) {
	name := e.get("type")
	callee := t.byName[name]
	if callee != nil {
		callee.convert()
		if !callee.converted {
			step.Task = t.placeholderTask(e, "the job type "+name+" would be nested in itself")
			return
		}
		step.Job, t.incomplete = callee.job.Name, t.incomplete || callee.incomplete
	} else {
		step.Job, t.incomplete = draft.Name(name, "job"), true
		t.lose(e, "the job type %s is in none of the files: convert them together, or define the job %s", name, step.Job)
	}
	step.PassTargets = passesAll(e, "targetList", "allTargets")
	if !step.PassTargets {
		step.Targets = t.targetList(e)
	}
	for _, param := range e.listed("paramList", "param") {
		t.bind(param, &step.Bindings, callee)
	}
	step.PassValues = passesAll(e, "paramList", "allParams")
	if step.PassValues && callee != nil {
		t.passAll(e, &step.Bindings, callee)
	}
}

// bind converts one <param> of a nested job. The callee is nil if its job type is not at hand.
func (t *jobType) bind(param *element, bindings *spec.Bindings, callee *jobType) {
	name := param.get("name")
	to := &spec.Parameter{Name: name, Secret: secretName.MatchString(name)}
	if callee != nil {
		to = callee.parameters[name]
		if to == nil || to.ReadOnly {
			param.dismiss()
			t.remark(param, "%s is not passed on: the job %s takes no such value", name, callee.job.Name)
			return
		}
	}
	values := param.all("parameterValue")
	if len(values) > 0 {
		to.Type = "list"
	} else {
		values = []*element{param}
	}
	to.Secret = param.flag("encrypted") || to.Secret

	var templates []string
	for _, value := range values {
		text := t.guarded(param, value.text())
		if to.Secret && text != "" && !hasPlaceholder(text) {
			text = t.secretInstead(param, draft.Name(name, "value")+"_secret")
		}
		templates = append(templates, t.template(param, text))
		t.derive(to, text)
		if sole, indexed := soleName(text); value == param && !indexed && t.parameters[sole] != nil {
			t.alike(t.parameters[sole], to)
		}
	}
	// Another step may yet show that the parameter is a list.
	t.afterwards = append(t.afterwards, func() { setBinding(bindings, to, templates) })
}

// alike makes a parameter that is passed on whole fit the one that receives it.
func (t *jobType) alike(from, to *spec.Parameter) {
	if to.IsList() {
		from.Type = to.Type
	}
	t.derived[to] = append(t.derived[to], from)
}

// passAll declares what the callee takes, so that it can be submitted, and binds what pass_values does not pass.
func (t *jobType) passAll(e *element, bindings *spec.Bindings, callee *jobType) {
	for _, name := range slices.Sorted(maps.Keys(callee.parameters)) {
		to := callee.parameters[name]
		if to.ReadOnly || callee.setBy[to] != "" && t.parameters[name] == nil {
			continue
		}
		from := t.parameter(e, name)
		t.alike(from, to)
		t.derived[from] = append(t.derived[from], to)
		t.afterwards = append(t.afterwards, func() {
			_, plain := bindings.Values[to.Name]
			if !plain && bindings.ListValues[to.Name] == nil && (to.Secret || from.Name != to.Name || from.Type != to.Type) {
				setBinding(bindings, to, []string{"%" + from.Name + "%"})
			}
		})
	}
}

func setBinding(bindings *spec.Bindings, to *spec.Parameter, templates []string) {
	if to.IsList() {
		bindings.ListValues = with(bindings.ListValues, to.Name, templates)
	} else {
		bindings.Values = with(bindings.Values, to.Name, templates[0])
	}
}

func with[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}
