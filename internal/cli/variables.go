package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func variableOf(flag string) string {
	return "TEJUN_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// readVariables sets each flag that was not given from its variable. It runs after parsing, not as
// a default, so that help never shows a secret.
func readVariables(cmd *cobra.Command) (err error) {
	flags, inTask := cmd.Flags(), os.Getenv("TEJUN_REQUEST_ID") != ""
	ignored := map[string]bool{
		"help": true, "version": true,
		"token-file": flags.Changed("token"),
		// A task's variables describe the task. Only what it submits should take its date.
		"attempt": inTask, "business-date": inTask && cmd.Name() != "run",
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		name := variableOf(flag.Name)
		value := os.Getenv(name)
		if flag.Changed || value == "" || ignored[flag.Name] {
			return
		}
		if flags.Set(flag.Name, value) != nil {
			err = errors.Join(err, fmt.Errorf("%s is not a valid %s for --%s", name, flag.Value.Type(), flag.Name))
		}
	})
	return err
}
