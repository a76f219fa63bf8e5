package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/spec"
)

const maxFires = 10_000

// The positions of the arguments.
const (
	triggerArgument = iota
	afterArgument
	countArgument
	calendarArgument
)

type nextFires struct{}

func (nextFires) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "next_fires"
}

func (nextFires) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	// A resource's version is unknown until apply, and must not put the answer off.
	resp.Definition = function.Definition{
		Summary: "Lists the coming fire times of a trigger",
		MarkdownDescription: "Lists the times at which a trigger fires when it is enabled, in UTC, with no server. " +
			"A trigger that fires on an event has none. A `repeat` with no `start_at` counts from `after`.",
		Parameters: []function.Parameter{
			function.DynamicParameter{Name: "trigger", AllowUnknownValues: true,
				MarkdownDescription: "A `tejun_trigger`, or an object with its attributes. It needs no name or job."},
			function.StringParameter{Name: "after", MarkdownDescription: "The times are later than this one (RFC 3339)."},
			function.Int64Parameter{Name: "count",
				MarkdownDescription: fmt.Sprintf("The most times to list, from 1 to %d.", maxFires)},
		},
		VariadicParameter: function.DynamicParameter{Name: "calendar", AllowUnknownValues: true,
			MarkdownDescription: "If the trigger has one, its `tejun_calendar`, or an object with its attributes."},
		Return: function.ListReturn{ElementType: types.StringType},
	}
}

func (nextFires) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var (
		trigger   types.Dynamic
		after     string
		count     int64
		calendars []types.Dynamic
	)
	resp.Error = req.Arguments.Get(ctx, &trigger, &after, &count, &calendars)
	if resp.Error != nil {
		return
	}
	var values []tftypes.Value
	for _, argument := range append([]types.Dynamic{trigger}, calendars...) {
		value, err := argument.ToTerraformValue(ctx)
		if err != nil {
			resp.Error = function.NewFuncError(err.Error())
			return
		}
		values = append(values, value)
	}
	times, failure := fireTimes(values[0], after, count, values[1:])
	switch {
	case failure != nil:
		resp.Error = failure
	case times == nil:
		resp.Error = resp.Result.Set(ctx, types.ListUnknown(types.StringType))
	default:
		resp.Error = resp.Result.Set(ctx, times)
	}
}

// fireTimes returns nil if they depend on a value that is not known yet.
func fireTimes(
	triggerValue tftypes.Value, after string, count int64, calendarValues []tftypes.Value,
) ([]string, *function.FuncError) {
	from, err := spec.Instant(cmp.Or(after, " ")).Parse()
	switch {
	case err != nil:
		return nil, function.NewArgumentFuncError(afterArgument, err.Error())
	case count < 1 || count > maxFires:
		return nil, function.NewArgumentFuncError(countArgument, fmt.Sprintf("must be from 1 to %d", maxFires))
	case len(calendarValues) > 1:
		return nil, function.NewArgumentFuncError(calendarArgument, "a trigger has one calendar at most")
	}
	trigger, calendar, failure := parseSchedule(triggerValue, calendarValues)
	if trigger == nil {
		return nil, failure
	}
	compiled, err := trigger.Schedule(calendar, from)
	if err != nil {
		return nil, function.NewArgumentFuncError(triggerArgument, err.Error())
	}
	times := []string{}
	for fire := range compiled.After(from) {
		times = append(times, fire.At.Format(time.RFC3339Nano))
		if len(times) == int(count) {
			break
		}
	}
	return times, nil
}

// parseSchedule returns no trigger if there is a failure, or if the schedule is not known yet.
func parseSchedule(triggerValue tftypes.Value, calendarValues []tftypes.Value) (*spec.Trigger, *spec.Calendar, *function.FuncError) {
	trigger, known := scheduleOf(spec.Triggers, triggerValue)
	if !known {
		return nil, nil, nil
	}
	var calendar *spec.Calendar
	if len(calendarValues) > 0 {
		doc, known := scheduleOf(spec.Calendars, calendarValues[0])
		if !known {
			return nil, nil, nil
		}
		parsed, faults := spec.Parse(spec.Calendars, doc.Raw(), []string{"name"})
		if len(faults) > 0 {
			return nil, nil, function.NewArgumentFuncError(calendarArgument, invalid(faults).Error())
		}
		calendar = parsed.(*spec.Calendar)
		if trigger != nil && trigger["calendar"] == nil {
			trigger["calendar"] = "unnamed"
		}
	} else if name := trigger.Text("calendar"); name != "" {
		return nil, nil, function.NewArgumentFuncError(triggerArgument, "it has the calendar "+name+": pass that as a fourth argument")
	}
	parsed, faults := spec.Parse(spec.Triggers, trigger.Raw(), []string{"name", "job"})
	if len(faults) > 0 {
		return nil, nil, function.NewArgumentFuncError(triggerArgument, invalid(faults).Error())
	}
	return parsed.(*spec.Trigger), calendar, nil
}

var notOfSchedule = slices.Concat(shape.Fields[spec.Meta](), shape.Fields[spec.Runnable](), shape.Fields[spec.Inputs]())

// scheduleOf converts a trigger or a calendar, leaving out what has no bearing on times.
func scheduleOf(kind spec.Kind, value tftypes.Value) (doc shape.Document, known bool) {
	doc, unknown := shape.Of(spec.Fields(kind.Type())).JSON(value)
	for _, field := range notOfSchedule {
		delete(doc, field.Name)
	}
	return doc, value.IsKnown() && !slices.ContainsFunc(unknown, func(location string) bool {
		_, kept := doc[spec.FirstAttribute(location)]
		return kept
	})
}
