package task

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/agent/remote"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A RemoteTrace is what an attempt has begun on a host or in a bucket.
type RemoteTrace struct {
	Target  string          `json:"target"`
	Tree    *remote.Tree    `json:"tree,omitempty"`
	Partial *remote.Partial `json:"partial,omitempty"`
}

// recoveryLimit is how long an agent that has crashed tries to learn how to log in again.
const recoveryLimit = time.Minute

// Remotes are the agent's connections to hosts and buckets.
func (r *Runner) Remotes() *remote.Pool { return r.remotes }

// fetchAssignment asks for one that the agent holds, with its values from Vault as they are now.
func (r *Runner) fetchAssignment(ctx context.Context, id wire.AttemptID) (*wire.Assignment, error) {
	whole, err := r.server.Assignment(ctx, id)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, aborted("cannot fetch the task: %v", err)
	case whole.Refusal != "":
		return nil, aborted("%s", whole.Refusal)
	}
	return whole, nil
}

// uniqueID tells the attempt from those of all agents that share a host.
func (t *run) uniqueID() string { return fmt.Sprintf("%x", t.runner.mark(t.AttemptID)) }

// doRemotely readies the task's target, and does the task.
func (t *run) doRemotely(ctx context.Context, kind func(context.Context) error) (err error) {
	t.Forked() // no process is to start on this host
	ctx, t.stop = context.WithCancelCause(ctx)
	defer t.stop(nil)
	if t.startsProcess() {
		t.connection, err = t.runner.remotes.Connect(ctx, t.Remote)
	} else {
		t.files, err = t.runner.remotes.Files(t.Remote)
	}
	if err != nil {
		return err
	}
	if t.connection != nil {
		defer t.connection.Release()
	}
	if err := t.placeRoot(ctx); err != nil {
		return err
	}
	return kind(ctx)
}

func (t *run) startsProcess() bool {
	return t.Task.Command != nil || t.Task.Shell != nil || (t.Task.TransferFile != nil && t.transferEnd().Command != nil)
}

func (t *run) remoteHome(ctx context.Context) (string, error) {
	if t.connection != nil {
		return t.connection.ShellHome(ctx)
	}
	return t.files.Home(ctx)
}

// remotePath takes a relative path from the home directory.
func (t *run) remotePath(ctx context.Context, name string) (string, error) {
	if path.IsAbs(name) {
		return name, nil
	}
	home, err := t.remoteHome(ctx)
	return resolveRemote(home, name), err
}

// resolveRemote is resolve for a host whose paths have slashes, whatever this one's have.
func resolveRemote(dir, name string) string {
	if name == "" || path.IsAbs(name) {
		return cmp.Or(name, dir)
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

func (t *run) remoteScratch(home string) string { return path.Join(home, ".tejun", t.uniqueID()) }

// placeRoot puts real paths where the server has left a stand-in for %agent_root% and %scripts_dir%.
func (t *run) placeRoot(ctx context.Context) error {
	text, _ := json.Marshal(t.Task) // it came from JSON
	if t.Remote.Root == "" || !bytes.Contains(text, []byte(t.Remote.Root)) {
		return nil
	}
	home, err := t.remoteHome(ctx)
	if err != nil {
		return err
	}
	inJSON := func(name string) string {
		quoted, _ := json.Marshal(name)
		return string(quoted[1 : len(quoted)-1])
	}
	pairs := []string{t.Remote.Root, inJSON(home)}
	if t.ScriptsDir != "" {
		pairs = append([]string{t.ScriptsDir, inJSON(t.remoteScratch(home) + "/" + remoteScripts)}, pairs...)
	}
	// The agent's own record of the claim shares the assignment.
	t.Assignment = &wire.Assignment{AttemptID: t.AttemptID, Pool: t.Pool, Setting: t.Setting}
	return json.Unmarshal([]byte(strings.NewReplacer(pairs...).Replace(string(text))), &t.Task)
}

// recoverRemote ends what a crash has left on a target. The login is not on disk, so a server is asked for it again.
func (r *Runner) recoverRemote(ctx context.Context, id wire.AttemptID, trace *RemoteTrace) error {
	ctx, cancel := context.WithTimeout(ctx, recoveryLimit)
	defer cancel()
	if trace.Partial != nil {
		return r.discardRemote(ctx, id, trace)
	}
	if err := r.killRemote(ctx, id, *trace.Tree); err != nil {
		return fmt.Errorf("it may still be running on %s: %w", trace.Target, err)
	}
	return nil
}

func (r *Runner) discardRemote(ctx context.Context, id wire.AttemptID, trace *RemoteTrace) error {
	var files remote.Files
	assignment, err := r.fetchAssignment(ctx, id)
	if err == nil {
		files, err = r.remotes.Files(assignment.Remote)
	}
	if err != nil {
		return fmt.Errorf("the unfinished file %s is left on %s: %w", trace.Partial.Path, trace.Target, err)
	}
	return files.Discard(ctx, *trace.Partial)
}

func (r *Runner) killRemote(ctx context.Context, id wire.AttemptID, tree remote.Tree) error {
	assignment, err := r.fetchAssignment(ctx, id)
	if err != nil {
		return err
	}
	connection, err := r.remotes.Connect(ctx, assignment.Remote)
	if err != nil {
		return err
	}
	defer connection.Release()
	_, err = connection.Kill(tree, defaultKillGrace)
	return err
}
