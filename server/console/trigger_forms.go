package console

import "github.com/tejun-scheduler/tejun/server/wire"

func confirmPause(v *visit) error {
	status, err := v.services.Triggers.Status(v.ctx, v.caller, v.Param("name"))
	if err != nil {
		return err
	}
	return v.show(pausePage(v, status))
}

func pause(v *visit) error {
	paused := v.field("paused") == "true"
	if _, err := v.services.Triggers.SetPaused(v.ctx, v.caller, v.Param("name"), paused, v.field("reason")); err != nil {
		return err
	}
	return v.goTo(triggerURL(v.Param("name")))
}

func confirmBackfill(v *visit) error {
	name := v.Param("name")
	if _, err := v.services.Triggers.Status(v.ctx, v.caller, name); err != nil {
		return err
	}
	if v.field("from") == "" {
		return v.show(backfillPage(v, name, nil, nil))
	}
	request := wire.Backfill{From: v.field("from"), To: v.field("to"), DryRun: true}
	planned, err := v.services.Triggers.Backfill(v.ctx, v.caller, name, request, "")
	if problem := wire.Refusal(err); problem != nil {
		return v.show(backfillPage(v, name, nil, problem))
	} else if err != nil {
		return err
	}
	return v.show(backfillPage(v, name, &planned, nil))
}

func backfill(v *visit) error {
	request := wire.Backfill{From: v.field("from"), To: v.field("to")}
	if _, err := v.services.Triggers.Backfill(v.ctx, v.caller, v.Param("name"), request, ""); err != nil {
		return err
	}
	return v.goTo(triggerURL(v.Param("name")))
}

func confirmFire(v *visit, problem *wire.Problem) error {
	status, err := v.services.Triggers.Status(v.ctx, v.caller, v.Param("name"))
	if err != nil {
		return err
	}
	return v.showRefusal(problem, firePage(v, status, problem))
}

func fire(v *visit) error {
	_, err := v.services.Triggers.Fire(v.ctx, v.caller, v.Param("name"), wire.Fire{InputList: v.items("input_list")}, v.field("key"))
	if problem := wire.Refusal(err); problem != nil {
		return confirmFire(v, problem)
	} else if err != nil {
		return err
	}
	return v.goTo(triggerURL(v.Param("name"))) // the viewer need not be one who may read the run
}
