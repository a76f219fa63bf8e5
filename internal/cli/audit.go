package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupServices, auditCommand) }

func auditCommand(a *app) *cobra.Command {
	var filter wire.AuditFilter
	cmd := &cobra.Command{
		Use:     "audit",
		Short:   "List changes, operations and denials, newest first",
		Example: "  tejun audit --denied --since 24h\n  tejun audit --object 'grants/*' --json",
		Args:    argsBetween(0, 0),
	}
	flags := cmd.Flags()
	a.nameFlag(cmd, &filter.Actor, "actor", spec.Users, "only what this `user` did, or agents/NAME")
	flags.StringVar(&filter.Action, "action", "", "only this `action`, such as update, delete or cancel")
	flags.StringVar(&filter.Object, "object", "", "only this `object`, such as jobs/extract or requests/412, or a kind: jobs/*")
	denied := flags.Bool("denied", false, "only denials; with =false, none")
	spanFlags(cmd, &filter.Since, &filter.Until, "recorded")
	limit := flags.IntP("limit", "n", 50, "the most records to list")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		if flags.Changed("denied") {
			filter.Denied = denied
		}
		filter.Limit = pageFor(*limit)
		return auditListing.printNewest(a, c.Audit(ctx, filter), *limit)
	})
}

var auditListing = listing[wire.AuditRecord]{
	none:   "There are no such records.",
	header: []string{"AT", "WHO", "ACTION", "OBJECT", ""},
	row:    auditRow,
}

func auditRow(r wire.AuditRecord) []cell {
	action, object := r.Action, r.Object
	if r.Denied {
		action = "DENIED " + action
	}
	if r.Version != 0 {
		object += fmt.Sprintf(" v%d", r.Version)
	}
	return cells(clock(r.At), r.Actor, action, object, oneLine(r.Detail))
}
