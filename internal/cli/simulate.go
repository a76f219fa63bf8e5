package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/internal/rules/forecast"
	"github.com/tejun-scheduler/tejun/internal/rules/review"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupCode, simulateCommand) }

type simulateFlags struct {
	date, zone          string
	fail, durations     []string
	offline, all, check bool
	includeDisabled     bool
}

func simulateCommand(a *app) *cobra.Command {
	var f simulateFlags
	cmd := &cobra.Command{
		Use:   "simulate PLAN.json --date DATE",
		Short: "Forecast a business date from a Terraform plan, with no program run",
		Long: "Play a business date with the definitions as a plan leaves them, and show it as `tejun day` does.\n\n" +
			"It needs no server. Given one, it takes durations and other states' definitions from there.",
		Example: "  tejun simulate plan.json --date 2027-03-31\n" +
			"  tejun simulate plan.json --date 2027-03-31 --fail deposits/accrue --duration post=2h",
		Args: argsBetween(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.simulate(cmd, args[0], f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.date, "date", "", "the business `date`, such as 2027-03-31")
	flags.StringSliceVar(&f.fail, "fail", nil, "have this `step` fail: SET/PATH, or a job")
	flags.StringSliceVar(&f.durations, "duration", nil, "have a job or a step take this long: `NAME=2h`")
	flags.BoolVar(&f.includeDisabled, "include-disabled", false, "have disabled triggers fire too, as after a cut-over")
	flags.BoolVar(&f.check, "check", false, "exit 1 if a step is at risk or cannot happen")
	flags.StringVar(&f.zone, "time-zone", "",
		"the site's `zone`, for flows whose calendar and trigger have none (default: the server's, or UTC)")
	flags.BoolVar(&f.all, "all", false, allStepsHelp)
	a.planFlags(cmd, &f.offline)
	return cmd
}

func (f *simulateFlags) whatIf() (forecast.WhatIf, error) {
	whatIf := forecast.WhatIf{Fail: f.fail, Durations: map[string]time.Duration{}}
	for _, item := range f.durations {
		name, text, _ := strings.Cut(item, "=")
		length, err := spec.Duration(text).Parse()
		if name == "" || text == "" || err != nil || length < 0 {
			return whatIf, fmt.Errorf("--duration: %q is not a name and a duration, such as post=2h", item)
		}
		whatIf.Durations[name] = length
	}
	return whatIf, nil
}

func (a *app) simulate(cmd *cobra.Command, file string, f simulateFlags) error {
	if f.date == "" {
		return errors.New("--date is required: the business date to play, such as 2027-03-31")
	}
	date, err := forecast.ParseDate(f.date)
	if err != nil {
		return fmt.Errorf("--date: %w", err)
	}
	zone, err := schedule.Zone(f.zone)
	if err != nil {
		return fmt.Errorf("--time-zone: %w", err)
	}
	whatIf, err := f.whatIf()
	if err != nil {
		return err
	}
	plan, server, err := a.loadPlan(cmd, file, f.offline)
	if err != nil {
		return err
	}
	site := review.Site(plan, server, f.includeDisabled)
	if faults := site.Errors; len(faults) > 0 {
		return fmt.Errorf("the plan has errors, which `tejun review` lists; the first is in %s: %s",
			faults[0].Definition, faults[0].Message)
	}
	site.WhatIf = whatIf
	if f.zone != "" {
		site.Zone = zone
	}
	played, err := site.Play(date)
	if err != nil {
		return err
	}
	if names := played.Unmatched(); len(names) > 0 {
		return fmt.Errorf("no job or step called %q runs on %s; name a job, or a job set and a path such as ledger/post",
			names[0], date)
	}
	if err := played.AddLateEnds(); err != nil {
		return err
	}
	day := played.Day(nil)
	if err := a.printDay(day, f.all); err != nil {
		return err
	}
	if len(site.Guessed) > 0 {
		a.hint("These are not in the plan, or not known until apply, and are guessed at: %s.",
			shorten(strings.Join(site.Guessed, ", ")))
	}
	if site.Disabled > 0 {
		a.hint("Disabled triggers, which --include-disabled would play: %d.", site.Disabled)
	}
	for _, run := range day.Runs {
		if f.check && slices.ContainsFunc(run.Steps, func(step wire.DayStep) bool { return step.AtRisk || step.Never != "" }) {
			return exitCode(1)
		}
	}
	return nil
}
