// Package cli is the tejun command. Each file adds one command, by calling register from its init.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// The headings of `tejun help`.
const (
	groupRuns       = "Runs"
	groupOperations = "Operations"
	groupTriggers   = "Triggers"
	groupCode       = "Definitions as code"
	groupServices   = "Servers, agents and access"
)

type registration struct {
	group string
	build func(*app) *cobra.Command
}

var registrations []registration

func register(group string, build func(*app) *cobra.Command) {
	registrations = append(registrations, registration{group, build})
}

// An app is what the commands share.
type app struct {
	version string
	// Results go to out; progress, hints and errors to err.
	out, err *screen
	json     bool
	remote   remote
}

// An exitCode ends the program with that status and no message.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Main runs the command that the process's arguments name, and returns its exit status.
// The first interrupt ends the command's context, and a second the process.
func Main(version string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return execute(ctx, version, os.Args[1:], os.Stdout, os.Stderr)
}

func execute(ctx context.Context, version string, args []string, stdout, stderr io.Writer) int {
	a := &app{version: version, out: newScreen(stdout), err: newScreen(stderr)}
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	for _, line := range a.explain(cmd, err) {
		a.err.printf("%s %s\n", a.err.paint(red, "tejun:"), wire.Visible(oneLine(line)))
	}
	return 1
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "tejun",
		Short: "A batch scheduler managed as code",
		Long: "Tejun runs the jobs and job sets that Terraform defines.\n\n" +
			"Each flag has a variable: --business-date is TEJUN_BUSINESS_DATE. The flag wins.",
		Example:           "  tejun dev\n  . ~/.tejun/env && tejun runs  # in another terminal",
		Version:           a.version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return readVariables(cmd) },
	}
	root.SetOut(a.out)
	root.SetErr(a.err)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	for _, group := range []string{groupRuns, groupOperations, groupTriggers, groupCode, groupServices} {
		root.AddGroup(&cobra.Group{ID: group, Title: group + ":"})
	}
	for _, registration := range registrations {
		cmd := registration.build(a)
		cmd.GroupID = registration.group
		root.AddCommand(cmd)
	}
	return root
}

// argsBetween checks the number of arguments, and shows the usage if it is wrong. A most of -1 is no limit.
func argsBetween(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// hint tells a person something that is no part of the result.
func (a *app) hint(format string, args ...any) {
	if !a.json {
		a.err.printf("%s\n", a.err.paint(faint, fmt.Sprintf(format, args...)))
	}
}
