package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupRuns, openCommand) }

func openCommand(a *app) *cobra.Command {
	var printOnly bool
	cmd := &cobra.Command{
		Use:   "open [ID | PAGE]",
		Short: "Open the console in a browser, signed in",
		Long: "Open the console in a browser, signed in as the token's user.\n" +
			"The link works once, within five minutes. The session ends after twelve hours, or with the token.",
		Example: "  tejun open\n  tejun open 1042\n  tejun open --print /triggers",
		Args:    argsBetween(0, 1),
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the sign-in link, and open nothing")
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		var request wire.SignInRequest
		if len(args) == 1 {
			request.Page = args[0]
			if _, err := strconv.ParseUint(args[0], 10, 63); err == nil {
				request.Page = "/runs/" + args[0]
			}
		}
		link, err := c.SignInLink(ctx, request)
		switch {
		case err != nil:
			return err
		case a.json:
			return a.out.printJSON(link)
		case printOnly:
			_, err = fmt.Fprintln(cmd.OutOrStdout(), link.URL)
			return err
		}
		if err := browser.OpenURL(link.URL); err != nil {
			return fmt.Errorf("cannot start a browser: %w; get the link with `tejun open --print`", err)
		}
		return nil
	})
}
