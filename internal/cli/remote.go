package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tejun-scheduler/tejun/server/client"
)

// A remote is how to reach the servers, as the flags give it.
type remote struct {
	config    client.Config
	tokenFile string
}

func (r *remote) addFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&r.config.URLs, "url", nil, "the server's `URL`; several, joined by commas, are tried in turn")
	flags.StringVar(&r.config.Token, "token", "", "the `token`; other users of this host can see a flag, so prefer TEJUN_TOKEN")
	flags.StringVar(&r.tokenFile, "token-file", "", "a `file` that holds the token, in place of --token; it is read for each call")
	flags.StringVar(&r.config.CAFile, "ca-file", "", "a PEM `file` of the certificates to trust")
	flags.BoolVar(&r.config.AllowHTTP, "allow-http", false, "send the token over plain HTTP beyond loopback")
	flags.DurationVar(&r.config.RetryFor, "retry-for", 10*time.Second, "how long to go on trying while no server answers")
}

// connect makes a client from the flags of remote.addFlags.
func (a *app) connect() (*client.Client, error) {
	config := a.remote.config
	config.UserAgent = "tejun/" + a.version
	config.RetryFor = max(config.RetryFor, time.Nanosecond) // to the client, zero means its default
	config.TokenFile = a.remote.tokenFile
	return client.New(config)
}

// clientCommand gives cmd the flags that reach a server, and --json, and has it call run.
func (a *app) clientCommand(cmd *cobra.Command, run func(ctx context.Context, c *client.Client, args []string) error) *cobra.Command {
	a.jsonFlag(cmd)
	a.remote.addFlags(cmd.Flags())
	cmd.Flags().SortFlags = false
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := a.connect()
		if err != nil {
			return err
		}
		defer c.Close()
		return run(cmd.Context(), c, args)
	}
	return cmd
}
