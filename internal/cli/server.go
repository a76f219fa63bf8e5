//go:build unix

package cli

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tejun-scheduler/tejun/internal/server/node"
	"github.com/tejun-scheduler/tejun/internal/server/notify"
)

func init() { register(groupServices, serverCommand) }

func serverCommand(a *app) *cobra.Command {
	config := node.Config{Version: a.version}
	cmd := &cobra.Command{
		Use:   "server",
		Short: "Run one of any number of servers",
		Long: "Run a server. Any number may share one PostgreSQL database; each migrates it at its start.\n\n" +
			"Other users of a host can see flags, so give secrets by their variables:\n" +
			"TEJUN_DATABASE_URL, TEJUN_MASTER_KEY and TEJUN_BOOTSTRAP_TOKEN.",
		Example: "  export TEJUN_MASTER_KEY=$(cat /etc/tejun/master-key)  # made once: openssl rand -base64 32\n" +
			"  tejun server --database-url postgres://tejun@db/tejun --listen :7480 \\\n" +
			"    --tls-cert cert.pem --tls-key key.pem --public-url https://tejun.example.com",
		Args:              argsBetween(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := cmd.Flags()
	flags.StringVar(&config.DatabaseURL, "database-url", "", "the PostgreSQL database's `URL`")
	flags.StringVar(&config.MasterKey, "master-key", "", "the `key` that secrets are encrypted under: 32 bytes, in base64")
	flags.StringVar(&config.BootstrapToken, "bootstrap-token", "", "the `token` of the first user, admin: 32 characters or more")
	flags.StringVar(&config.TLSCert, "tls-cert", "", "serve HTTPS with the certificate in this PEM `file`")
	flags.StringVar(&config.TLSKey, "tls-key", "", "the PEM `file` of its key")
	addServerFlags(flags, &config)
	logger := a.logFlags(flags, slog.LevelInfo)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if config.DatabaseURL == "" {
			return errors.New("no database is given: set TEJUN_DATABASE_URL or --database-url, or try `tejun dev`, which has its own")
		}
		defer paceCollector()()
		config.Logger = logger()
		config.Ready = func(url string) { config.Logger.Info("server is ready", "url", url, "version", a.version) }
		return node.Run(cmd.Context(), config)
	}
	return cmd
}

// addServerFlags adds the flags that `tejun server` and `tejun dev` share.
func addServerFlags(flags *pflag.FlagSet, config *node.Config) {
	flags.SortFlags = false
	flags.StringVar(&config.Listen, "listen", node.DefaultListen, "the `address` to listen on")
	flags.StringVar(&config.PublicURL, "public-url", "", "the `URL` that links to this server use (default: the one it listens on)")
	flags.StringVar(&config.TimeZone, "time-zone", "",
		"the site's `zone` for business dates, which its first start stores (default: this host's)")
	config.AgentLostAfter = node.DefaultAgentLostAfter
	flags.Var((*days)(&config.AgentLostAfter), "agent-lost-after",
		"end an agent process's tasks as ABORTED once it has been silent this long")
	config.LogCap = node.DefaultLogCap
	flags.Var((*byteSize)(&config.LogCap), "log-cap", "keep the last so much of each attempt's log")
	flags.Var((*days)(&config.Retention), "retention",
		"delete runs this long after they ended, such as 400d (default: keep them for ever)")
	flags.Var((*days)(&config.LogRetention), "log-retention",
		"delete logs this long after their run ended, such as 30d (default: keep them as long as the run)")
	flags.StringVar(&config.OTLPEndpoint, "otlp-endpoint", "",
		"send a trace of each run to the OpenTelemetry collector at this `URL`, over HTTP")
	flags.StringVar(&config.FilesDir, "files", "", "the `directory` that put_file's from_file reads from; the same on every server")
	flags.StringVar(&config.Vault.Address, "vault-address", "", "read the credentials that are in Vault from this `URL`")
	flags.StringVar(&config.Vault.TokenFile, "vault-token-file", "",
		"the `file` of the token for Vault, read at each use (default: VAULT_TOKEN)")
	flags.StringVar(&config.SMTP.URL, "smtp-url", "",
		"send e-mail through this `URL`: smtp://user:password@host:587?from=tejun@example.com")
	flags.StringVar(&config.SMTP.TokenURL, "smtp-oauth-token-url", "",
		"sign in to the mail server by XOAUTH2, with tokens from this `URL`")
	flags.StringVar(&config.SMTP.ClientID, "smtp-oauth-client-id", "", "this server's client `id` there")
	flags.StringVar(&config.SMTP.ClientSecret, "smtp-oauth-client-secret", "", "its client `secret`")
	flags.StringVar(&config.SMTP.Scope, "smtp-oauth-scope", "", "the `scope` to ask for (default: "+notify.DefaultSMTPScope+")")
	flags.StringSliceVar((*[]string)(&config.WebhookAddresses), "allow-webhook-to", config.WebhookAddresses,
		"let webhooks go to these `kinds` of address too: loopback, link-local")
	flags.StringVar(&config.OIDC.Issuer, "oidc-issuer", "",
		"accept sign-ins and ID tokens from the OpenID Connect provider at this `URL`")
	flags.StringVar(&config.OIDC.ClientID, "oidc-client-id", "", "this server's client `id` there")
	flags.StringVar(&config.OIDC.ClientSecret, "oidc-client-secret", "", "its client `secret`")
	flags.StringVar(&config.OIDC.Audience, "oidc-audience", "",
		"the `audience` that a bearer ID token must have (default: the client id)")
	flags.StringVar(&config.OIDC.UserClaim, "oidc-user-claim", "", "the `claim` that names the user (default: sub)")
	flags.StringVar(&config.OIDC.GroupsClaim, "oidc-groups-claim", "", "the `claim` that lists the user's groups (default: groups)")
	flags.BoolVar(&config.OIDC.GraphGroups, "oidc-graph-groups", false, "ask Microsoft Graph for groups that are too many for a token")
	flags.StringVar(&config.OIDCIssuersFile, "oidc-issuers-file", "", "a YAML `file` that lists more issuers, each with a name")
}
