package console

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/service"
	"github.com/tejun-scheduler/tejun/server/console/view"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const pathsListed = 200

// A confirmation is what an operator sees before an operation.
type confirmation struct {
	view.Subject
	operation   wire.Operation
	options     wire.Options
	problem     *wire.Problem
	offersForce bool

	parameters []service.OpenParameter // that a restart or a retry can give other values; each default is the present value
	skipEffect wire.Effect
	preview    *wire.Preview // of a restart with those options
	paths      view.RestartPaths
}

func (c confirmation) offered() bool { return slices.Contains(c.Operations, c.operation) }

// ready reports whether it can be confirmed. A restart needs a preview in which something happens.
func (c confirmation) ready() bool {
	if c.operation != wire.Restart {
		return true
	}
	return c.preview != nil && !c.idle() && (len(c.preview.Changed) == 0 || c.options.Definitions != "")
}

// idle reports whether a restart would only end as the run has.
func (c confirmation) idle() bool {
	return c.preview != nil && !c.preview.RunsAnything() && len(c.preview.Held)+len(c.options.Skip) == 0
}

// promise is a digest of what the page says will happen. An operation is done only if that still holds of what is posted.
func (c confirmation) promise() string {
	said := c.effect()
	if o := c.options; c.operation == wire.Restart {
		said = fmt.Sprintf("%q %t", []any{o.From, o.Skip, o.Only, o.Release, o.Definitions, o.Values, o.ListValues}, o.Force)
	}
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(said)))
}

// effect says what the operation does to a request in this state.
func (c confirmation) effect() string {
	toCome, isStep := c.ID == 0, c.Path != ""
	switch operation := c.operation; {
	case operation == wire.Hold && c.State == spec.Terminating:
		return phrase("This takes back the terminate: the run will not end, and it goes on when it is resumed.")
	case operation == wire.Hold && toCome:
		return phrase("It goes on hold when its turn comes. The steps before it go on.")
	case operation == wire.Hold && isStep && c.Task != "" && c.State == spec.Running:
		return phrase("Its work finishes, but nothing that follows it starts until it is resumed.")
	case operation == wire.Hold && isStep:
		return phrase("Nothing more of this step starts until it is resumed. The other branches go on.")
	case operation == wire.Resume && c.State == spec.Terminating:
		return phrase("This takes back the terminate, and the run goes on.")
	case operation == wire.Resume && c.Unfit:
		return phrase("It runs again, in place of its earlier result.")
	case operation == wire.Resume && toCome:
		return phrase("It is no longer held when its turn comes.")
	case operation == wire.Resume && c.Halted != nil:
		return phrase("Its own hold is lifted.")
	case operation == wire.Skip && c.Unfit:
		return phrase("It does not run again: its earlier result and output are kept.")
	case operation == wire.Skip && toCome:
		return phrase("It ends Skipped when its turn comes, with no output, and the flow goes on as after a success.")
	case operation == wire.Cancel && isStep:
		return phrase("Whatever runs in it is killed now. The set around it goes on by its own rules.")
	case operation == wire.Approve && c.Halted != nil:
		return phrase("Your name and reason are recorded.")
	case operation == wire.Restart && c.State == spec.Succeeded:
		return phrase("A new run does again the steps that you name, and keeps the rest.")
	}
	return actions[c.operation].effect
}

// operationURL confirms an operation. A step that has not started is named by its path.
func operationURL(r wire.Request, operation wire.Operation) string {
	if r.ID == 0 {
		return link(requestURL(r.RootID)+"/"+string(operation), "path", r.Path)
	}
	return requestURL(r.ID) + "/" + string(operation)
}

// confirmation reads what is asked for, and of what.
func (v *visit) confirmation(operation wire.Operation) (c confirmation, err error) {
	id, err := v.requestID()
	if err != nil {
		return c, err
	}
	c = confirmation{operation: operation, options: wire.Options{
		Reason: v.field("reason"), Path: v.field("path"), From: v.field("from"), Definitions: v.field("definitions"),
		Skip: slices.Concat(v.items("skip"), v.items("skip_paths")), Only: v.items("only"), Release: v.items("release"),
		Force: v.field("force") != "",
	}}
	if err := checkTags(c.options); err != nil {
		return c, err
	}
	c.options.Values, c.options.ListValues, err = v.values()
	c.problem = wire.Refusal(err)
	c.Subject, err = v.views.Subject(v.ctx, v.caller, id, c.options.Path)
	return c, err
}

func confirmOperation(v *visit, operation wire.Operation) error {
	c, err := v.confirmation(operation)
	if err != nil {
		return err
	}
	return v.showConfirmation(c)
}

func (v *visit) showConfirmation(c confirmation) (err error) {
	refusal := c.problem
	if c.offered() && c.operation.StartsRun() {
		c.offersForce, err = v.services.Runs.OffersForce(v.ctx, v.caller, c.Ref())
		if err != nil {
			return err
		}
	}
	switch {
	case !c.offered():
	case c.operation == wire.Skip:
		c.skipEffect, err = v.services.Runs.SkipEffect(v.ctx, v.caller, c.RootID, c.Path)
	case c.operation == wire.Retry:
		c.parameters, err = v.changeableParameters(c.Request)
	case c.operation == wire.Restart:
		err = v.previewRestart(&c)
	}
	if err != nil {
		return err
	}
	return v.showRefusal(refusal, confirmPage(v, c))
}

func (v *visit) previewRestart(c *confirmation) (err error) {
	if c.MayGiveOptions {
		c.paths, err = v.views.RestartPaths(v.ctx, v.caller, c.ID)
		if err != nil {
			return err
		}
		c.parameters, err = v.changeableParameters(c.Request)
		if err != nil {
			return err
		}
	}
	if c.State == spec.Succeeded && c.options.From == "" && len(c.options.Only) == 0 {
		return nil // there is nothing to preview until a step is named
	}
	preview, err := v.services.Runs.PreviewRestart(v.ctx, v.caller, c.ID, c.options)
	if problem := wire.Refusal(err); problem != nil {
		c.problem = cmp.Or(c.problem, problem)
		return nil
	}
	c.preview = &preview
	return err
}

// changeableParameters lists what a request can be given other values of.
func (v *visit) changeableParameters(r wire.Request) (parameters []service.OpenParameter, err error) {
	if r.Ref().Name != "" && v.may(access.Execute, r.Ref()) {
		parameters, err = v.services.Definitions.Submittable(v.ctx, v.caller, r.Ref())
		if err != nil {
			return nil, err
		}
	} else {
		for _, name := range slices.Sorted(maps.Keys(r.Values)) {
			secret := r.Values[name] == wire.Masked
			parameters = append(parameters, service.OpenParameter{Parameter: spec.Parameter{Name: name, Secret: secret}})
		}
		for _, name := range slices.Sorted(maps.Keys(r.ListValues)) {
			secret := slices.Contains(r.ListValues[name], wire.Masked)
			parameters = append(parameters, service.OpenParameter{Parameter: spec.Parameter{Name: name, Type: "list", Secret: secret}})
		}
	}
	for i := range parameters {
		p := &parameters[i]
		p.Required, p.DefaultsDiffer, p.Default, p.DefaultList = false, false, nil, r.ListValues[p.Name]
		if value, has := r.Values[p.Name]; has {
			p.Default = &value
		}
	}
	return head(parameters, pathsListed), nil
}

func operate(v *visit, operation wire.Operation) error {
	c, err := v.confirmation(operation)
	if err != nil {
		return err
	}
	if v.field("preview") != "" || c.problem != nil {
		return v.showConfirmation(c)
	}
	if promised := v.field("promise"); promised != "" && promised != c.promise() && c.offered() {
		c.problem = wire.Conflictf("%s", v.T("Nothing was done, since that is not what was shown. Read this again, and confirm it."))
		return v.showConfirmation(c)
	}
	id, _ := v.requestID() // the confirmation has read it
	options := c.options
	options.Revision = max(v.numberField("revision"), 0)
	result, err := v.services.Runs.Operate(v.ctx, v.caller, id, operation, options, v.field("key"))
	c.problem = wire.Refusal(err)
	if c.problem != nil {
		return v.showConfirmation(c)
	} else if err != nil {
		return err
	}
	return v.goTo(requestURL(result.RootID))
}
