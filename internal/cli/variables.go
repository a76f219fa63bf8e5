package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

func variableOf(flag string) string {
	return "TEJUN_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// readVariables sets each flag that was not given from its variable. It runs after parsing, not as
// a default, so that help never shows a secret.
func readVariables(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := variableOf(flag.Name)
		value := os.Getenv(name)
		if flag.Changed || value == "" || flag.Name == "help" || flag.Name == "version" {
			return
		}
		if flags.Set(flag.Name, value) != nil {
			err = errors.Join(err, fmt.Errorf("%s is not a valid %s for --%s", name, flag.Value.Type(), flag.Name))
		}
	})
	return err
}
