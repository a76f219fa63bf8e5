package cli

import (
	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// The functions here add the flags that several commands have.

func (a *app) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
}

// nameFlag adds one that names a definition of a kind.
func (a *app) nameFlag(cmd *cobra.Command, name *string, flag string, kind spec.Kind, usage string) {
	cmd.Flags().StringVar(name, flag, "", usage)
	completeFlag(cmd, flag, a.completeWith(names(kind)))
}

// stateFlag adds --state. failed says what that group is.
func stateFlag(cmd *cobra.Command, states *[]spec.State, failed string) {
	cmd.Flags().Var((*stateList)(states), "state", "only these `states`; active is any unfinished one, failed is "+failed)
	completeFlag(cmd, "state", choices(stateWords...))
}

// spanFlags adds --since and --until. verb says which time of an item they go by.
func spanFlags(cmd *cobra.Command, since, until *spec.Instant, verb string) {
	cmd.Flags().Var(pastTime(since), "since", verb+" at or after this `time`: how long ago (12h), a date, or an RFC 3339 instant")
	cmd.Flags().Var(pastTime(until), "until", verb+" before this `time`")
}

func reasonFlag(cmd *cobra.Command) *wire.Options {
	var options wire.Options
	cmd.Flags().StringVar(&options.Reason, "reason", "", "why; this `text` is kept in the audit log")
	return &options
}

func forceFlag(cmd *cobra.Command, force *bool) {
	cmd.Flags().BoolVar(force, "force", false, "run even what has once_per_business_date, and has run for that date")
}

func detachFlag(cmd *cobra.Command, detach *bool) {
	cmd.Flags().BoolVarP(detach, "detach", "d", false, "print the new run's id, and do not watch it")
}
