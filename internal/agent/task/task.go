// Package task runs one attempt of a task on an agent's host. Each kind has a file.
package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tejun-scheduler/tejun/internal/agent/remote"
	"github.com/tejun-scheduler/tejun/internal/common/secret"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// An Attempt is a claim to run, with what the agent lends it.
type Attempt struct {
	*wire.Assignment
	Log    io.Writer
	LogCap int64
	// Remember writes to disk what Runner.Recover must clean up, should the agent crash.
	Remember func(Trace) error
	// Forked is called once the task has started a process.
	Forked func()
	// HoldsReceiver is set on the sending end of a transfer if this process has the other end too.
	HoldsReceiver bool
	// Resumes is set if the attempt is a Kubernetes Job that an earlier process has started.
	Resumes *Resumption
}

// A run is an attempt under way.
type run struct {
	Attempt
	input   input
	shared  *sharedInput // nil unless its input list is a long one
	runner  *Runner
	user    *account
	mask    secret.Mask
	result  wire.Result
	scratch []string // files to remove at the end

	// On a host or a bucket, a task has a connection if it starts a process, and files otherwise.
	connection *remote.Connection
	files      remote.Files
	stop       context.CancelCauseFunc

	unmaskedLog io.Writer // what Log writes into
}

// Run returns once nothing of the attempt runs any more. To stop it, end ctx with a Verdict as the cause.
func (r *Runner) Run(ctx context.Context, attempt Attempt) wire.Result {
	if attempt.Setting == nil {
		attempt.Setting = &wire.Setting{}
	}
	if attempt.IsDeferred() {
		attempt.Forked() // the wait for Vault must not hold up the agent's calls
		whole, err := r.fetchAssignment(ctx, attempt.AttemptID)
		if err != nil {
			return (&run{Attempt: attempt}).conclude(attempt.notBegun(err))
		}
		attempt.Assignment = whole
	}
	t := &run{Attempt: attempt, runner: r, mask: secret.NewMask(attempt.Secrets), unmaskedLog: attempt.Log}
	log := t.mask.Writer(attempt.Log)
	t.Log = log
	err := t.do(ctx)
	_ = log.Close() // the agent knows of its own log's failures
	t.removeScratch()
	return t.conclude(err)
}

// notBegun is the verdict on a failure before the work begins. If an earlier process has started
// the attempt as a Kubernetes Job, that is still running.
func (a Attempt) notBegun(err error) error {
	if a.Resumes != nil {
		return inDoubt("the agent crashed while this ran, and its Job may be left: %v", err)
	}
	return err
}

func (t *run) do(ctx context.Context) error {
	kind, limit := t.kind()
	if t.Timeout > 0 {
		limit = t.Timeout
	}
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit-t.Resumes.elapsed(), failed("timed out after %s", limit))
		defer cancel()
	}
	done, err := t.takeInput(ctx)
	if err != nil {
		return t.notBegun(err)
	}
	defer done()
	if t.Remote != nil {
		return t.doRemotely(ctx, kind)
	}
	t.user, err = t.runner.account(t.osUser())
	if err != nil {
		return t.notBegun(aborted("%v", err))
	}
	if err := t.layOutFiles(); err != nil {
		return t.notBegun(err)
	}
	return kind(ctx)
}

// kind returns the function that does the task, and its time limit if the definition sets none.
// The function returns nil for SUCCEEDED, a Verdict, or any other error for ERROR.
func (t *run) kind() (do func(context.Context) error, limit time.Duration) {
	switch task := t.Task; {
	case task.Command != nil:
		return t.command, 0
	case task.Shell != nil:
		return t.shell, 0
	case task.JavaScript != nil:
		return t.javaScript, javaScriptTimeLimit
	case task.SQL != nil:
		return t.sql, 0
	case task.HTTP != nil:
		return interruptible(t.http), httpTimeLimit
	case task.PutFile != nil:
		return interruptible(t.putFile), 0
	case task.GetFile != nil:
		return interruptible(t.getFile), 0
	case task.TransferFile != nil:
		return interruptible(t.transferFile), 0
	case task.Kubernetes != nil:
		return t.kubernetes, 0
	case task.Wait != nil:
		return interruptible(t.waitForFile), 0
	}
	return func(context.Context) error {
		return aborted("this agent does not know the kind of this task: upgrade it")
	}, 0
}

// interruptible puts a failure after a cancel or a timeout down to that.
func interruptible(do func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		err := do(ctx)
		if err != nil && ctx.Err() != nil && !errors.Is(err, context.Cause(ctx)) && !isInDoubt(err) {
			return context.Cause(ctx)
		}
		return err
	}
}

func (t *run) osUser() string {
	if t.Task.TransferFile != nil && t.transferEnd().OSUser != "" {
		return t.transferEnd().OSUser
	}
	return t.OSUser
}

func (t *run) logf(format string, args ...any) { fmt.Fprintf(t.Log, format+"\n", args...) }
