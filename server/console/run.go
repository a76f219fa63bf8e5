package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/flowchart"
	"github.com/tejun-scheduler/tejun/internal/server/service"
	"github.com/tejun-scheduler/tejun/server/console/view"
	"github.com/tejun-scheduler/tejun/server/wire"
)

type runPageData struct {
	*view.Run
	timeline timeline
	log      *logWindow // nil if the step is no task
}

func showRun(v *visit) error {
	id, err := v.requestID()
	if err != nil {
		return err
	}
	run, err := v.views.Run(v.ctx, v.caller, id, view.Choice{Root: v.field("step") == "root", Path: v.field("path")})
	if err != nil {
		return err
	}
	data := runPageData{Run: run, timeline: newTimeline(run.Outline, v.now)}
	if run.Step.ID != 0 && run.Step.Task != "" && run.Step.Task != "approval" {
		data.log, err = v.readLog(run.Step.Request, stepPanelLog)
		if err != nil {
			return err
		}
	}
	return v.show(runPage(v, data))
}

// atAttempt is a request as its attempt of some number left it.
func atAttempt(r wire.Request, number int) wire.Request {
	for _, a := range r.Attempts {
		if a.Attempt == number {
			r.Attempt, r.State, r.ExitCode, r.Agent = a.Attempt, a.State, a.ExitCode, a.Agent
			r.StartedAt, r.EndedAt = a.StartedAt, a.EndedAt
			r.Reason, r.Why, r.Message, r.Remark = a.Reason, a.Why, a.Message, nil
			r.OutputList, r.InDoubt, r.Reused = nil, false, false
		}
	}
	return r
}

// shownIn is a step as it is beside a log: at that log's attempt, if the viewer has chosen one.
func (v *visit) shownIn(log *logWindow, step wire.Request) wire.Request {
	if log == nil || v.field("attempt") == "" {
		return step
	}
	return atAttempt(step, log.attempt)
}

// pace is how often, in seconds, the page of a request looks for news. An ended run may yet be restarted.
func pace(r wire.Request) int {
	if r.State.Ended() {
		return 10
	}
	return 1
}

// buttonOrder puts the operations that end work first, and the usual next step last.
var buttonOrder = []wire.Operation{
	wire.ConfirmStopped, wire.Cancel, wire.Terminate, wire.Hold, wire.Skip, wire.Unskip, wire.Release,
	wire.Rerun, wire.Resubmit, wire.Reject, wire.Resume, wire.Approve, wire.Retry, wire.Restart,
}

// among returns those of some operations that are offered, in the order given.
func among(offered []wire.Operation, wanted ...wire.Operation) []wire.Operation {
	return slices.DeleteFunc(slices.Clone(wanted), func(o wire.Operation) bool { return !slices.Contains(offered, o) })
}

// news are the causes that an operator should read first: not those that simply run or await their turn.
func (d runPageData) news() []service.Offer {
	return slices.DeleteFunc(slices.Clone(d.Causes), func(cause service.Offer) bool {
		return !cause.State.Ended() && (cause.Reason == "" || lookOf(cause.Request).tone == "busy")
	})
}

// causeOperations are those that answer a cause, beside it. The step's own panel has the rest.
func causeOperations(cause service.Offer) []wire.Operation {
	if cause.State.Ended() || cause.Unfit {
		return among(cause.Operations, wire.ConfirmStopped, wire.Skip, wire.Resume, wire.Retry)
	}
	return among(cause.Operations, wire.Reject, wire.Approve)
}

// A chartBox is a step of a chart, as one page shows it.
type chartBox struct {
	flowchart.Box
	look   look // zero outside a run
	note   string
	url    string
	chosen bool
}

func (v *visit) boxOf(box flowchart.Box) chartBox {
	shown := chartBox{Box: box, note: cmp.Or(box.Task, v.label(box.Runs))}
	if box.Case != nil {
		shown.note = "= " + *box.Case
	}
	return shown
}

func (v *visit) runBoxes(d runPageData) []chartBox {
	set := d.Flow.Trail[len(d.Flow.Trail)-1]
	boxes := make([]chartBox, len(d.Flow.Chart.Boxes))
	for i, box := range d.Flow.Chart.Boxes {
		boxes[i] = v.boxOf(box)
		switch at := slices.IndexFunc(d.Flow.Children, func(r wire.Request) bool { return r.Order == i }); {
		case at >= 0:
			child := d.Flow.Children[at]
			boxes[i].look, boxes[i].note, boxes[i].url = lookOf(child), v.took(child), stepURL(child)
			boxes[i].chosen = strings.HasPrefix(d.Step.Path+"/", child.Path+"/")
		case set.Reused:
			boxes[i].look, boxes[i].note = keptLook, ""
		case set.State.Ended():
			boxes[i].look, boxes[i].note = notRunLook, ""
		default:
			boxes[i].look, boxes[i].note = notStartedLook, ""
			step := wire.Request{RootID: set.RootID, Path: strings.TrimPrefix(set.Path+"/"+box.ID, "/")}
			boxes[i].url, boxes[i].chosen = stepURL(step), strings.HasPrefix(d.Step.Path+"/", step.Path+"/")
			if at := slices.IndexFunc(d.Outline.Upcoming, func(u wire.Upcoming) bool { return u.Path == step.Path }); at >= 0 {
				boxes[i].look = upcomingLook(d.Outline.Upcoming[at])
			}
		}
	}
	return boxes
}
