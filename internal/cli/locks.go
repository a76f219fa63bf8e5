package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupRuns, locksCommand) }

func locksCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "locks",
		Short:   "List who holds each lock, and who waits for it",
		Example: "  tejun locks",
		Args:    argsBetween(0, 0),
	}
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		return lockListing.printAll(a, c.Locks(ctx))
	})
}

var lockListing = listing[wire.LockClaim]{
	none:   "No run that you may read holds a lock or waits for one.",
	header: []string{"LOCKS", "CLAIM", "RUN", "STEP", "STATE", "SINCE"},
	row:    lockRow,
}

func lockRow(claim wire.LockClaim) []cell {
	r := claim.Request
	status, since := cell{"waits", yellow}, r.CreatedAt
	if claim.Held {
		status = cell{"holds", green}
	}
	if claim.Held && !r.StartedAt.IsZero() {
		since = r.StartedAt
	}
	locks := make([]string, len(claim.Locks))
	for i, lock := range claim.Locks {
		locks[i] = lockName(lock)
	}
	run := fmt.Sprint(r.RootID)
	return []cell{{some(locks), plain}, status, {run, plain}, {title(r), plain}, stateCell(r.State), {clock(since), plain}}
}

func lockName(lock wire.ClaimedLock) string {
	name := lock.Name
	if name == "" {
		name = "all of " + lock.Target
	} else if lock.Target != "" {
		name += " on " + lock.Target
	}
	if lock.Units > 0 {
		name += fmt.Sprintf(" (%d of %d units)", lock.Units, lock.Limit)
	} else if lock.Limit > 1 {
		name += fmt.Sprintf(" (limit %d)", lock.Limit)
	}
	return name
}
