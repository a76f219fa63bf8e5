package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() {
	register(groupServices, tokenCommand)
	register(groupServices, whoamiCommand)
}

func tokenCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "token",
		Short:   "Make, list and revoke tokens",
		Example: "  tejun token create --agent db1 > db1.token\n  tejun token list\n  tejun token revoke 1a2f0c3d9e1k7qxm",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(createTokenCommand(a), listTokensCommand(a), revokeTokenCommand(a))
	return cmd
}

func (a *app) holderFlags(cmd *cobra.Command, user, agent *string, meaning string) {
	a.nameFlag(cmd, user, "user", spec.Users, meaning+" this `user`; only an admin may name another")
	a.nameFlag(cmd, agent, "agent", spec.Agents, meaning+" this `agent`; only an admin may")
}

func createTokenCommand(a *app) *cobra.Command {
	var request wire.TokenRequest
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Make a token and print it, this once",
		Long: "Make a token and print it. The server keeps only its hash.\n" +
			"A user's token ends when the token that made it does. An agent's does not, and a running agent renews it.",
		Example: "  tejun token create --user alice --ttl 90d --description laptop\n  tejun token create --agent db1 > db1.token",
		Args:    argsBetween(0, 0),
	}
	a.holderFlags(cmd, &request.User, &request.Agent, "make it for")
	cmd.Flags().StringVar((*string)(&request.TTL), "ttl", "", "how long it lasts, as a `duration` such as 8h or 90d (default 30d)")
	cmd.Flags().StringVar(&request.Description, "description", "", "a `text` to know it by")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		token, err := c.IssueToken(ctx, request)
		if err != nil {
			return err
		}
		if a.json {
			return a.out.printJSON(token)
		}
		a.out.printf("%s\n", token.Token)
		a.hint("The token %s is for %s until %s.", token.ID, wire.Visible(holder(token.User, token.Agent)), clock(token.ExpiresAt))
		return nil
	})
}

func holder(user, agent string) string { return cmp.Or(user, "agent "+agent) }

func listTokensCommand(a *app) *cobra.Command {
	var filter wire.TokenFilter
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the tokens that still work: yours, or for an admin everyone's",
		Example: "  tejun token list --user alice",
		Args:    argsBetween(0, 0),
	}
	a.holderFlags(cmd, &filter.User, &filter.Agent, "only those of")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		return tokenListing.printAll(a, c.Tokens(ctx, filter))
	})
}

var tokenListing = listing[wire.Token]{
	none:   "There are no such tokens.",
	header: []string{"ID", "FOR", "MADE BY", "MADE", "EXPIRES", ""},
	row:    tokenRow,
}

func tokenRow(t wire.Token) []cell {
	expires := cmp.Or(clock(t.ExpiresAt), "never")
	return cells(t.ID, holder(t.User, t.Agent), t.CreatedBy, clock(t.CreatedAt), expires, shorten(t.Description))
}

func revokeTokenCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "revoke ID",
		Short:   "End a token, and the users' tokens that were made with it",
		Example: "  tejun token revoke 1a2f0c3d9e1k7qxm",
		Args:    argsBetween(1, 1),
		ValidArgsFunction: a.completeWith(func(ctx context.Context, c *client.Client, _ []string) (found []cobra.Completion) {
			tokens, _ := client.Collect(c.Tokens(ctx, wire.TokenFilter{}))
			for _, t := range tokens {
				found = append(found, suggestion(t.ID, holder(t.User, t.Agent)+" "+t.Description))
			}
			return found
		}),
	}
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		id := args[0]
		// A token's text in a path would reach the logs of proxies.
		if strings.HasPrefix(id, wire.TokenPrefix) {
			return errors.New("that is a token, not its id; `TEJUN_TOKEN=... tejun whoami` shows the id")
		}
		if err := c.RevokeToken(ctx, id); err != nil {
			return err
		}
		if a.json {
			return a.out.printJSON(map[string]string{"revoked": id})
		}
		a.out.printf("The token %s is revoked.\n", wire.Visible(id))
		return nil
	})
}

func whoamiCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "whoami",
		Short:   "Show whose the token is, and their roles",
		Example: "  tejun whoami",
		Args:    argsBetween(0, 0),
	}
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		me, err := c.WhoAmI(ctx)
		if err != nil {
			return err
		}
		if a.json {
			return a.out.printJSON(me)
		}
		a.out.printf("%s\n", wire.Visible(holder(me.User, me.Agent)))
		for _, fact := range [][2]string{
			{"roles", strings.Join(me.Roles, ", ")}, {"groups", strings.Join(me.Groups, ", ")},
			{"source", me.GroupsSource}, {"issuer", me.Issuer}, {"token", me.TokenID}, {"expires", clock(me.ExpiresAt)},
		} {
			if fact[1] != "" {
				a.out.printf("  %-8s %s\n", fact[0], wire.Visible(fact[1]))
			}
		}
		return nil
	})
}
