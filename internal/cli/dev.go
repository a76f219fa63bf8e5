//go:build unix

package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/internal/cli/dev"
	"github.com/tejun-scheduler/tejun/internal/server/node"
	"github.com/tejun-scheduler/tejun/internal/server/notify"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupServices, devCommand) }

func devCommand(a *app) *cobra.Command {
	config := dev.Config{Server: node.Config{Version: a.version, WebhookAddresses: notify.AddressRule{notify.Loopback}}}
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run a server, an agent and a private PostgreSQL, to try Tejun out",
		Long: "Run a server, a private PostgreSQL and the agent `local`, which serves the application `default`\n" +
			"and the target `local`. The data is kept. Tasks run as you, and nothing is isolated.\n\n" +
			"Once it is ready it writes the file env in its data directory, for a shell to read.\n" +
			"On an interrupt, tasks have " + dev.Grace.String() + " to finish; a second one kills them at once.",
		Example:           "  tejun dev\n  . ~/.tejun/env && tejun runs  # in another terminal",
		Args:              argsBetween(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Dir, "data", "", "the `directory` of the database, the key and the token (default: ~/.tejun)")
	slots := slotsFlag(flags)
	flags.StringSliceVar(&config.Agent.Tasks.AllowedUsers, "allow-os-user", nil, "as root: the other OS `users` that os_user may name")
	addServerFlags(flags, &config.Server)
	addKubernetesFlags(flags, &config.Agent.Tasks)
	logger := a.logFlags(flags, slog.LevelWarn)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		config.Agent.Slots, err = slots()
		if err != nil {
			return err
		}
		if config.Dir == "" {
			home, err := os.UserHomeDir()
			if err != nil {
				return fmt.Errorf("%w: give --data", err)
			}
			config.Dir = filepath.Join(home, ".tejun")
		}
		config.Server.Logger, config.Agent.Logger, config.Hurry = logger(), logger(), secondInterrupt()
		config.Ready = func(url, envFile string) {
			a.out.printf("Tejun is ready at %s. In another terminal:\n\n  . %s\n  tejun runs\n  tejun open\n\n",
				url, wire.Visible(envFile))
			context.AfterFunc(cmd.Context(), func() { a.hint("Stopping. Tasks that still run have %s to finish.", dev.Grace) })
		}
		return dev.Run(cmd.Context(), config)
	}
	return cmd
}
