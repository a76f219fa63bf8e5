package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupRuns, agentsCommand) }

func agentsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "agents",
		Short:   "List the agents' processes: which are up, and how many tasks each runs",
		Example: "  tejun agents",
		Args:    argsBetween(0, 0),
	}
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		return agentListing.printAll(a, c.AgentProcesses(ctx))
	})
}

var agentListing = listing[wire.AgentProcess]{
	none:   "There is no agent that you may read.",
	header: []string{"AGENT", "STATE", "HOST", "RUNNING", "POOLS", "LAST SEEN", "PROCESS", "REASON"},
	row:    agentRow,
}

func agentRow(p wire.AgentProcess) []cell {
	state := cell{"✗ " + p.State, red}
	switch p.State {
	case "up":
		state = cell{"● up", green}
	case "draining":
		state = cell{"● draining", yellow}
	}
	seen := ""
	if !p.SeenAt.IsZero() {
		seen = length(time.Since(p.SeenAt)) + " ago"
	}
	pools := slices.DeleteFunc(slices.Clone(p.Pools), func(pool string) bool { return pool == wire.NoSlot })
	row := append(cells(p.Agent), state)
	return append(row, cells(p.Host, figure(p.Running), strings.Join(pools, ","), seen, p.Process, p.Reason)...)
}
