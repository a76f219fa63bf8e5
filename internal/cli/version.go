package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register("", versionCommand) }

func versionCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print this program's version",
		Example: "  tejun version --json",
		Args:    argsBetween(0, 0),
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if a.json {
				return a.out.printJSON(map[string]any{
					"version": a.version, "protocol": wire.Protocol, "go": runtime.Version(), "platform": platform,
				})
			}
			a.out.printf("tejun %s (agent protocol %d, %s, %s)\n", a.version, wire.Protocol, runtime.Version(), platform)
			return nil
		},
	}
	a.jsonFlag(cmd)
	return cmd
}
