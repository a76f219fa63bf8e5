package task

import (
	"context"
	"io"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
	"github.com/tejun-scheduler/tejun/server/spec"
)

func (t *run) command(ctx context.Context) error {
	command := t.Task.Command
	return t.runProgram(ctx, process{args: append([]string{command.Program}, command.Args...)}, &command.Process)
}

// runProgram runs a user's program with the process options, and reads its TEJUN_OUTPUT.
func (t *run) runProgram(ctx context.Context, p process, options *spec.Process) error {
	charset, err := findEncoding(options.Encoding)
	if err != nil {
		return err
	}
	p.log, p.grace = lossyWriter{t.Log}, options.KillGrace.Or(defaultKillGrace)
	if options.Stdin != "" {
		p.feed = func(stdin io.Writer) error {
			_, _ = io.WriteString(stdin, options.Stdin) // a program need not read it
			return nil
		}
	}
	rules, err := newOutputRules(options)
	if err != nil {
		return err
	}
	matched := t.mask.Writer(rules) // a line that becomes the reason is cut, and half a secret could not be masked then
	if rules.any() {
		p.log = io.MultiWriter(matched, p.log)
	}
	if charset != nil {
		decoder := transform.NewWriter(p.log, charset.NewDecoder())
		defer decoder.Close()
		p.log = decoder
	}

	run := t.runHere
	if t.Remote != nil {
		run = t.runOverSSH
	}
	exit, readOutput, err := run(ctx, p, options)
	if exit == nil {
		return err
	}
	t.result.ExitCode = &exit.Code
	if err == nil {
		_ = matched.Close() // the rules take every write
		err = rules.worsen(judgeExit(*exit, options))
	}
	if fault := readOutput(charset); fault != nil && stateOf(err).Passed() {
		return fault
	}
	return err
}

// A lossyWriter drops what it cannot write, as when the disk is full. The program goes on, and the output
// rules still see every line. The agent adds the loss to the reason.
type lossyWriter struct{ io.Writer }

func (w lossyWriter) Write(p []byte) (int, error) {
	_, _ = w.Writer.Write(p)
	return len(p), nil
}

// An outputReader adds the lines of TEJUN_OUTPUT to the result.
type outputReader func(charset encoding.Encoding) error

// runHere runs a user's program on the agent's own host. What it returns is as for runProcess.
func (t *run) runHere(ctx context.Context, p process, options *spec.Process) (*host.Exit, outputReader, error) {
	env, outputFile, err := t.processEnvironment(options.Env)
	if err != nil {
		return nil, nil, err
	}
	if t.Task.Shell != nil {
		p.args, err = t.writeShellScript(p.args, env)
		if err != nil {
			return nil, nil, err
		}
	}
	if onWindows && options.KillGrace == "" {
		p.grace = 0 // after Ctrl+C a script may go on to its next line, so a task must ask for it
	}
	p.env, p.user, p.dir = env.list(), t.user.User, t.path(options.Directory)
	p.path, err = findProgram(p.args[0], env["PATH"], p.dir)
	if err != nil {
		return nil, nil, err
	}
	exit, err := t.runProcess(ctx, p)
	return exit, func(charset encoding.Encoding) error { return t.readOutput(outputFile, p.dir, charset) }, err
}

func judgeExit(exit host.Exit, options *spec.Process) error {
	var reason string
	if exit.Signal != "" {
		reason = "the process was killed by " + exit.Signal
	}
	switch code := exit.Code; {
	case slices.Contains(options.SuccessCodes, code):
		return nil
	case slices.Contains(options.WarningCodes, code):
		return &Verdict{State: spec.Warning, Reason: reason}
	case slices.Contains(options.FailureCodes, code):
	case code == 0 && len(options.SuccessCodes) == 0:
		return nil
	case len(options.FailureCodes) > 0:
		return aborted("%s; exit code %d is in none of success_codes, warning_codes and failure_codes", reason, code)
	}
	return &Verdict{State: spec.Error, Reason: reason}
}

// findEncoding returns nil for UTF-8, whose log stays byte for byte.
func findEncoding(name string) (charset encoding.Encoding, err error) {
	if name == "" {
		return charset, nil
	}
	if charset, err = spec.FindEncoding(name); err != nil {
		return nil, aborted("%q is not an encoding that this agent knows", name)
	}
	if charset == unicode.UTF8 {
		charset = nil
	}
	return charset, nil
}
