package task

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
)

const (
	defaultKillGrace = 10 * time.Second
	// Most processes close their output by exiting. One that has not within this time is watched too.
	watchExitAfter = 50 * time.Millisecond
	// linger is how long after its exit a process's children may still add to the log.
	linger = 100 * time.Millisecond
)

// A process is a program to run to its end.
type process struct {
	path      string
	args, env []string
	dir       string
	user      *host.User
	grace     time.Duration
	log       io.Writer
	// If one of these fails, the process is killed before its pipe closes, so that it cannot take
	// half of its input for all of it.
	feed  func(stdin io.Writer) error
	drain func(stdout io.Reader) error // takes standard output from the log
}

// runProcess returns no exit if the process did not start, and an error if it was killed.
func (t *run) runProcess(ctx context.Context, p process) (*host.Exit, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	command := host.Command{Path: p.path, Args: p.args, Env: p.env, Dir: p.dir, User: p.user, Mark: t.runner.mark(t.AttemptID)}
	pipes, err := openPipes(p, &command)
	if err != nil {
		return nil, aborted("cannot start %s: %v", p.path, err)
	}
	started, err := host.Start(command)
	if err != nil {
		pipes.close()
		return nil, explainStart(command, err)
	}
	t.Forked()
	if tree, needed := started.Tree.Unmarked(); needed {
		if err := t.Remember(Trace{Tree: tree}); err != nil {
			stop(aborted("%v", err))
		}
	}
	pipes.start(p, stop)

	exit, err := supervise(ctx, started, p)
	if pipeErr := pipes.wait(); err == nil {
		err = pipeErr
	}
	return &exit, err
}

// supervise copies a process's output to the log until it has exited, or until ctx ends and its
// whole tree is dead.
func supervise(ctx context.Context, started *host.Process, p process) (exit host.Exit, err error) {
	var signalled bool
	var survivors []int
	killed := make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		defer close(killed)
		signalled, survivors = started.Tree.Kill(p.grace)
	})
	var once sync.Once
	reap := func() {
		exit, err = started.Wait()
		if err != nil {
			err = inDoubt("lost track of the process: %v", err)
		}
		if !spare() {
			<-killed
		}
		started.Release()
	}
	watcher := time.AfterFunc(watchExitAfter, func() {
		once.Do(reap)
		_ = started.Output.SetReadDeadline(time.Now().Add(linger))
	})
	heldOpen := copyOutput(p.log, started.Output)
	watcher.Stop()
	once.Do(reap)
	if heldOpen {
		go discard(started.Output) // a closed pipe would kill the background child that holds it
	} else {
		started.Output.Close()
	}

	if signalled {
		return exit, afterKill(context.Cause(ctx), survivors)
	}
	return exit, err
}

// afterKill is the verdict on a task that was killed for a cause. What has survived may go on with the work.
func afterKill(cause error, survivors []int) error {
	if len(survivors) > 0 {
		return inDoubt("%v; the processes %v could not be killed", cause, survivors)
	}
	return cause
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func copyOutput(log io.Writer, pipe *os.File) (heldOpen bool) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	output := outputPipe{pipe: pipe}
	for {
		n, err := output.Read(buffer[:])
		if n > 0 {
			_, _ = log.Write(buffer[:n]) // the process goes on even if its log cannot
		}
		if err != nil {
			return output.rest != nil
		}
	}
}

func discard(pipe *os.File) {
	defer pipe.Close()
	_, _ = io.Copy(io.Discard, pipe)
}
