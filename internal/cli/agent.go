package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tejun-scheduler/tejun/internal/agent"
	"github.com/tejun-scheduler/tejun/internal/agent/task"
	"github.com/tejun-scheduler/tejun/internal/agent/task/kube"
)

func init() { register(groupServices, agentCommand) }

// An agentRun drains when its context ends, and kills its tasks once abort is closed.
type agentRun = func(ctx context.Context, abort <-chan struct{}) error

// A supervisor runs an agent, and passes on the system's orders to stop.
type supervisor func(cmd *cobra.Command, run agentRun) error

func untilInterrupted(cmd *cobra.Command, run agentRun) error {
	return run(cmd.Context(), secondInterrupt())
}

func agentCommand(a *app) *cobra.Command {
	var config agent.Config
	var slots func() (map[string]int, error)
	var logger func() *slog.Logger
	var supervise supervisor
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Run tasks on this host",
		Long: "An agent dials out to the servers, claims tasks and runs them. It opens no port.\n\n" +
			"On TERM or an interrupt it claims no more, finishes what it has, and exits. A second\n" +
			"kills its tasks, and reports them ABORTED.\n\n" +
			"On Windows, --service install makes a service of the command line.",
		Example: "  tejun agent --url https://tejun.example.com --token-file /etc/tejun/token \\\n" +
			"    --data /var/lib/tejun --slots default=25,long=10",
		Args:              argsBetween(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			config.Slots, err = slots()
			if err != nil {
				return err
			}
			if config.Tasks.User == "" && os.Geteuid() == 0 {
				config.Tasks.User = "nobody"
			}
			config.Client, config.TokenFile = a.remote.config, a.remote.tokenFile
			config.Client.UserAgent = "tejun-agent/" + a.version
			return supervise(cmd, func(ctx context.Context, abort <-chan struct{}) error {
				config.Logger, config.Abort = logger(), abort
				return agent.Run(ctx, config)
			})
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	a.remote.addFlags(flags)
	_ = flags.MarkHidden("retry-for") // an agent tries for as long as it lives
	flags.StringVar(&config.Dir, "data", "", "the `directory` of this process's id, journal and unsent logs")
	slots = slotsFlag(flags)
	flags.StringVar(&config.Tasks.User, "task-user", "",
		"the OS `user` of tasks that name none (default: nobody for root, else the agent's own)")
	flags.StringSliceVar(&config.Tasks.AllowedUsers, "allow-os-user", nil, "the OS `users` that os_user may name")
	flags.StringSliceVar(&config.Tasks.IdentityBuckets, "allow-identity-for", nil,
		"the S3 `buckets` that a target with no credential may reach with this host's own cloud identity")
	addKubernetesFlags(flags, &config.Tasks)
	logger = a.logFlags(flags, slog.LevelInfo)
	supervise = a.serviceFlags(flags)
	return cmd
}

// slotsFlag adds --slots, and returns what reads it once the flags are parsed.
func slotsFlag(flags *pflag.FlagSet) func() (map[string]int, error) {
	text := flags.String("slots", agent.DefaultSlots, "how many tasks run at once in each pool: a `list` such as default=25,long=10")
	return func() (map[string]int, error) {
		slots, err := agent.ParseSlots(*text)
		if err != nil {
			return nil, fmt.Errorf("--slots: %w", err)
		}
		return slots, nil
	}
}

func addKubernetesFlags(flags *pflag.FlagSet, config *task.Config) {
	flags.StringSliceVar(&config.Namespaces, "allow-namespace", nil,
		"the Kubernetes `namespaces` that tasks may use; the first is the default")
	flags.StringSliceVar(&config.ServiceAccounts, "allow-service-account", nil,
		"the service `accounts` that Kubernetes tasks may name, each as name or namespace/name")
	flags.DurationVar(&config.PodLimits.Start, "pod-start-timeout", kube.DefaultStartLimit,
		"how long a node may take to pull a task's image and start it")
	flags.StringVar(&config.Kubeconfig, "kubeconfig", "", "the cluster's `file` (default: kubectl's, or the pod's service account)")
}

// secondInterrupt keeps the second interrupt from ending the process, which would leave tasks behind. A third does.
func secondInterrupt() <-chan struct{} {
	signals, second := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		<-signals
		signal.Stop(signals)
		close(second)
	}()
	return second
}
