package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/internal/rules/review"
	"github.com/tejun-scheduler/tejun/server/spec"
)

func init() { register(groupCode, reviewCommand) }

// maxHorizon keeps the end of the comparison a time that every schedule can reach.
const maxHorizon = 3660 * 24 * time.Hour

type reviewFlags struct {
	horizon string
	from    spec.Instant
	failOn  []string
	offline bool
}

func reviewCommand(a *app) *cobra.Command {
	var f reviewFlags
	cmd := &cobra.Command{
		Use:   "review PLAN.json",
		Short: "Say what a Terraform plan would change, and what would break",
		Long: "Read the output of `terraform show -json`, from a file or with - from standard input, and write\n" +
			"Markdown for a pull request. It exits 1 if it finds an error, or anything that --fail-on names.\n\n" +
			"It needs no server. Given one, it also covers other states' definitions and the runs in flight.",
		Example: "  terraform plan -out=tfplan && terraform show -json tfplan > plan.json\n" +
			"  tejun review plan.json\n  tejun review plan.json --fail-on access,schedule --horizon 90d",
		Args: argsBetween(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.review(cmd, args[0], f) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.failOn, "fail-on", nil, "also exit 1 on these `kinds` of finding: "+findingNames())
	flags.StringVar(&f.horizon, "horizon", "400d", "how far ahead to compare fire times and deadlines, as a `duration`")
	flags.Var(futureTime(&f.from), "from", "compare fire times from this `time` (default: when the plan was made)")
	a.planFlags(cmd, &f.offline)
	completeFlag(cmd, "fail-on", choices(review.Findings...))
	return cmd
}

func findingNames() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(review.Findings), "[]"), " ", ", ")
}

func (a *app) review(cmd *cobra.Command, file string, f reviewFlags) error {
	horizon, err := spec.Duration(f.horizon).Parse()
	if err != nil || horizon <= 0 || horizon > maxHorizon {
		return fmt.Errorf("--horizon: %q is not a duration such as 90d, of at most 3660d", f.horizon)
	}
	for _, kind := range f.failOn {
		if !slices.Contains(review.Findings, review.Finding(kind)) {
			return fmt.Errorf("--fail-on: %q is not one of %s", kind, findingNames())
		}
	}
	plan, server, err := a.loadPlan(cmd, file, f.offline)
	if err != nil {
		return err
	}
	given, _ := f.from.Parse() // the flag has checked it
	options := review.Options{From: cmp.Or(given, plan.Timestamp, time.Now()), Horizon: horizon, Server: server}
	report := review.Review(plan, options)
	if a.json {
		err = a.out.printJSON(report)
	} else {
		_, err = io.WriteString(a.out, report.Markdown())
	}
	for _, kind := range append([]string{string(review.FoundError)}, f.failOn...) {
		if n := report.Counts[review.Finding(kind)]; n > 0 && err == nil {
			a.hint("The review fails on findings of the kind %s: %d.", kind, n)
			return exitCode(1)
		}
	}
	return err
}
