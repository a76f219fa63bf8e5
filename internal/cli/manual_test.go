//go:build unix

package cli

import (
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "rewrite docs/cli.md")

const (
	manualFile = "../../docs/cli.md"
	manualMark = "<!-- The rest is generated from the commands' help by `make docs`. -->\n"
)

func testRoot() *cobra.Command {
	return (&app{out: newScreen(io.Discard), err: newScreen(io.Discard)}).rootCommand()
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		eachCommand(child, visit)
	}
}

func TestEveryCommandHasAnExampleWhoseFlagsExist(t *testing.T) {
	root := testRoot()
	eachCommand(root, func(cmd *cobra.Command) {
		if cmd.Example == "" && cmd.Runnable() {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		if cmd.Flag("url") != nil && cmd.Flag("json") == nil && cmd.Name() != "agent" {
			t.Errorf("%s has no --json", cmd.CommandPath())
		}
		for line := range strings.Lines(strings.ReplaceAll(cmd.Example, "\\\n", "")) {
			_, call, _ := strings.Cut(line, "tejun ")
			call, _, _ = strings.Cut(call, "|")
			called, words, _ := root.Find(strings.Fields(call))
			for _, word := range words {
				if name, isFlag := strings.CutPrefix(strings.TrimRight(word, ")"), "--"); isFlag && called.Flag(strings.Split(name, "=")[0]) == nil {
					t.Errorf("%s: the example has %s", cmd.CommandPath(), word)
				}
			}
		}
	})
}

func TestTheManualIsCurrent(t *testing.T) {
	stored, err := os.ReadFile(manualFile)
	if err != nil {
		t.Fatal(err)
	}
	written, _, _ := strings.Cut(string(stored), manualMark)
	want := written + manualMark + manual()
	if *update {
		if err := os.WriteFile(manualFile, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(stored) != want {
		t.Error("docs/cli.md is stale: run `go test ./internal/cli -run Manual -update`")
	}
}

func manual() string {
	var text strings.Builder
	shared := pflag.NewFlagSet("", pflag.PanicOnError)
	shared.SortFlags = false
	new(remote).addFlags(shared)
	text.WriteString("\n## Reaching a server\n\nEach command that calls a server has these flags.\n")
	text.WriteString(flagTable(shared, func(*pflag.Flag) bool { return true }))

	root := testRoot()
	for _, group := range append(root.Groups(), &cobra.Group{Title: "Others"}) {
		fmt.Fprintf(&text, "\n## %s\n", strings.TrimSuffix(group.Title, ":"))
		for _, top := range root.Commands() {
			if top.GroupID != group.ID {
				continue
			}
			eachCommand(top, func(cmd *cobra.Command) {
				about := cmd.Long
				if about == "" {
					about = cmd.Short + "."
				}
				fmt.Fprintf(&text, "\n### `%s`\n\n%s\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"), about)
				if cmd.Example != "" {
					fmt.Fprintf(&text, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
				}
				text.WriteString(flagTable(cmd.Flags(), func(f *pflag.Flag) bool { return shared.Lookup(f.Name) == nil && f.Name != "json" }))
			})
		}
	}
	return text.String()
}

func flagTable(flags *pflag.FlagSet, wanted func(*pflag.Flag) bool) string {
	var rows strings.Builder
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden || !wanted(f) {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value))
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			usage += " (default: `" + f.DefValue + "`)"
		}
		fmt.Fprintf(&rows, "| `%s` | %s |\n", name, strings.ReplaceAll(usage, "|", `\|`))
	})
	if rows.Len() == 0 {
		return ""
	}
	return "\n| Flag | Meaning |\n|---|---|\n" + rows.String()
}
