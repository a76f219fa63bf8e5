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
	var (
		filter       wire.AuditFilter
		denied       bool
		since, until string
		limit        int
	)
	cmd := &cobra.Command{
		Use:     "audit",
		Short:   "List changes, operations and denials, newest first",
		Example: "  tejun audit --denied --since 24h\n  tejun audit --object 'grants/*' --json",
		Args:    argsBetween(0, 0),
	}
	flags := cmd.Flags()
	flags.StringVar(&filter.Actor, "actor", "", "only what this `user` did, or agents/NAME")
	flags.StringVar(&filter.Action, "action", "", "only this `action`, such as update, delete or cancel")
	flags.StringVar(&filter.Object, "object", "", "only this `object`, such as jobs/extract or requests/412, or a kind: jobs/*")
	flags.BoolVar(&denied, "denied", false, "only denials; with =false, none")
	flags.StringVar(&since, "since", "", "at or after this `time`: how long ago (12h), a date, or an RFC 3339 instant")
	flags.StringVar(&until, "until", "", "before this `time`")
	flags.IntVarP(&limit, "limit", "n", 50, "the most records to list")
	completeFlag(cmd, "actor", a.completeWith(names(spec.Users)))
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, _ []string) (err error) {
		if flags.Changed("denied") {
			filter.Denied = &denied
		}
		if filter.Since, filter.Until, err = parseSpan(since, until); err != nil {
			return err
		}
		filter.Limit = pageFor(limit)
		return auditListing.printNewest(a, c.Audit(ctx, filter), limit)
	})
}

var auditListing = listing[wire.AuditRecord]{"There are no such records.", []string{"AT", "WHO", "ACTION", "OBJECT", ""}, auditRow}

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
