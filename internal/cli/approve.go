package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() {
	register(groupOperations, verdictCommand(wire.Approve, "Approve a step that waits for it"))
	register(groupOperations, verdictCommand(wire.Reject, "Reject a step that waits for approval, which ends it ERROR"))
}

func verdictCommand(operation wire.Operation, short string) func(*app) *cobra.Command {
	return func(a *app) *cobra.Command {
		cmd := &cobra.Command{
			Use:               string(operation) + " ID [PATH]",
			Short:             short,
			Long:              short + ".\nThe run's id is enough if just one of its steps waits.",
			Example:           fmt.Sprintf(`  tejun %s 412 sign-off --reason "compared with the bank's totals"`, operation),
			Args:              argsBetween(1, 2),
			ValidArgsFunction: a.completeWith(runsThenPaths(spec.UnfinishedStates...)),
		}
		options := reasonFlag(cmd)
		return a.requestCommand(cmd, func(ctx context.Context, c *client.Client, request wire.Request) error {
			approval, err := findApproval(ctx, c, request)
			if err != nil {
				return err
			}
			return a.operate(ctx, c, approval.ID, operation, *options)
		})
	}
}

const approvalTask = "approval"

func awaitsApproval(r wire.Request) bool { return r.Task == approvalTask && r.State == spec.Blocked }

func findApproval(ctx context.Context, c *client.Client, top wire.Request) (found wire.Request, _ error) {
	if top.Task == approvalTask {
		return top, nil
	}
	var paths []string
	for r, err := range subtree(ctx, c, top, spec.Blocked) {
		if err != nil {
			return found, err
		}
		if awaitsApproval(r) {
			found, paths = r, append(paths, r.Path)
		}
	}
	switch len(paths) {
	case 0:
		return found, fmt.Errorf("%d is %s, and nothing in it waits for an approval", top.ID, top.State)
	case 1:
		return found, nil
	}
	return found, fmt.Errorf("several steps of run %d wait for an approval; name one: %s", top.RootID, some(paths))
}
