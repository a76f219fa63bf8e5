package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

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
		if limit < 1 {
			return errors.New("--limit must be 1 or more")
		}
		if flags.Changed("denied") {
			filter.Denied = &denied
		}
		if filter.Since, filter.Until, err = parseSpan(since, until); err != nil {
			return err
		}
		filter.Limit = min(limit+1, longestPage)
		records, err := first(c.Audit(ctx, filter), limit+1)
		if err != nil {
			return err
		}
		if len(records) > limit {
			records = records[:limit]
			defer a.hint("There are older records: raise --limit.")
		}
		return a.printAudit(records)
	})
}

func parseSpan(sinceText, untilText string) (since, until spec.Instant, err error) {
	if since, err = parseTime("--since", sinceText, time.Now(), -1); err == nil {
		until, err = parseTime("--until", untilText, time.Now(), -1)
	}
	return since, until, err
}

func (a *app) printAudit(records []wire.AuditRecord) error {
	if a.json {
		return a.out.printJSON(records)
	}
	if len(records) == 0 {
		a.hint("There are no such records.")
		return nil
	}
	rows := make([][]cell, len(records))
	for i, r := range records {
		action, object := r.Action, r.Object
		if r.Denied {
			action = "DENIED " + action
		}
		if r.Version != 0 {
			object += fmt.Sprintf(" v%d", r.Version)
		}
		rows[i] = cells(clock(r.At), r.Actor, action, object, oneLine(r.Detail))
	}
	a.out.printTable([]string{"AT", "WHO", "ACTION", "OBJECT", ""}, rows)
	return nil
}
