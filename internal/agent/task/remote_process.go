package task

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
	"github.com/tejun-scheduler/tejun/internal/agent/remote"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// The names in a command's scratch directory on a host.
const (
	remoteScript  = "script"
	remoteInput   = "input"
	remoteScripts = "scripts"
)

// runOverSSH is runHere for a target with ssh.
func (t *run) runOverSSH(ctx context.Context, p process, options *spec.Process) (*host.Exit, outputReader, error) {
	home, err := t.remoteHome(ctx)
	if err != nil {
		return nil, nil, err
	}
	command := remote.Command{
		Tree: remote.Tree{Mark: t.uniqueID(), Scratch: t.remoteScratch(home)},
		Args: slices.Clone(p.args), Dir: resolveRemote(home, options.Directory), Files: map[string]string{},
		Grace: p.grace, Log: p.log, Feed: p.feed, Drain: p.drain,
	}
	if strings.Contains(command.Args[0], "/") {
		command.Args[0] = resolveRemote(command.Dir, command.Args[0])
	}
	if err := t.addVariablesAndFiles(&command, options.Env); err != nil {
		return nil, nil, err
	}
	if err := t.Remember(Trace{Remote: &RemoteTrace{Target: t.Remote.Target, Tree: &command.Tree}}); err != nil {
		return nil, nil, aborted("%v", err)
	}

	exit, err := t.connection.Run(ctx, t.stop, command)
	if exit == nil {
		return nil, nil, err
	}
	if err == nil && exit.Unread && t.Task.TransferFile != nil {
		err = failed("%s stopped reading before the end of the transfer", p.args[0])
	}
	readOutput := func(charset encoding.Encoding) error { return t.takeOutput(exit.Output, charset) }
	return &host.Exit{Code: exit.Code}, readOutput, err
}

// addVariablesAndFiles gives a command its variables, and the files that they and its arguments name.
func (t *run) addVariablesAndFiles(command *remote.Command, own map[string]string) error {
	env := t.variables(own)
	if err := t.checkLeftOut(env); err != nil {
		return err
	}
	command.Env = env
	env["TEJUN_OUTPUT"] = command.Scratch + "/" + remote.OutputFile
	env["TEJUN_INPUT"] = command.Scratch + "/" + remoteInput
	switch {
	case len(t.InputList) == 0:
		env["TEJUN_INPUT"] = "/dev/null"
	case t.input.broken < 0:
		command.Files[remoteInput] = t.input.lines()
	}
	if t.Task.Shell != nil {
		command.Files[remoteScript] = unixText(t.Task.Shell.Script)
		command.Args = append(command.Args, command.Scratch+"/"+remoteScript)
	}
	for name, text := range t.Files {
		if !fs.ValidPath(name) {
			return aborted("cannot write the job's file %q: %v", name, fs.ErrInvalid)
		}
		command.Files[remoteScripts+"/"+name] = jobFileText(name, text)
	}
	return nil
}
