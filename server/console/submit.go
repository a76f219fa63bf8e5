package console

import (
	"strings"

	"github.com/tejun-scheduler/tejun/internal/server/service"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

type submitForm struct {
	ref         spec.Ref
	parameters  []service.OpenParameter
	problem     *wire.Problem
	offersForce bool
}

func (v *visit) submitForm() (form submitForm, err error) {
	form.ref, err = v.ref()
	if err != nil {
		return form, err
	}
	if form.ref.Kind != spec.Jobs && form.ref.Kind != spec.JobSets {
		return form, wire.NotFound("job or job set", form.ref)
	}
	form.parameters, err = v.services.Definitions.Submittable(v.ctx, v.caller, form.ref)
	return form, err
}

func showSubmitForm(v *visit, problem *wire.Problem) error {
	form, err := v.submitForm()
	if err != nil {
		return err
	}
	form.problem = problem
	form.offersForce, err = v.services.Runs.OffersForce(v.ctx, v.caller, form.ref)
	if err != nil {
		return err
	}
	return v.showRefusal(problem, submitPage(v, form))
}

func (v *visit) submission(form submitForm) (s wire.Submission, err error) {
	s = wire.Submission{
		Name: v.field("name"), BusinessDate: v.field("business_date"), StartAt: v.instant("start_at"),
		InputList: v.items("input_list"), Hold: v.field("hold") != "", Force: v.field("force") != "",
		Inputs: spec.Inputs{Targets: v.items("targets")},
	}
	if form.ref.Kind == spec.Jobs {
		s.Job = form.ref.Name
	} else {
		s.JobSet = form.ref.Name
	}
	s.Values, s.ListValues, err = v.values()
	if err != nil {
		return s, err
	}
	// A browser takes 26 for the year 26, and a time in the past means now.
	if strings.HasPrefix(string(s.StartAt), "0") {
		return s, wire.Invalidf("start_at", "%s", v.T("needs a year of four digits"))
	}
	if v.field("priority") != "" {
		s.Priority = new(int(v.numberField("priority")))
	}
	return s, checkTags(s)
}

func submit(v *visit) error {
	form, err := v.submitForm()
	if err != nil {
		return err
	}
	var root wire.Request
	submission, err := v.submission(form)
	if err == nil {
		root, err = v.services.Runs.Submit(v.ctx, v.caller, submission, v.field("key"))
	}
	if problem := wire.Refusal(err); problem != nil {
		return showSubmitForm(v, problem)
	} else if err != nil {
		return err
	}
	return v.goTo(requestURL(root.ID))
}
