package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// OutputFile is the name, in a command's scratch directory, of the file that comes back as Exit.Output.
const OutputFile = "output"

// linger is how long a session may take to end after its command. One that has not is held by a child
// in the background, and would go on counting toward the host's limit of sessions for the connection.
const linger = 250 * time.Millisecond

// A Tree names a command on a host, and all that it starts.
type Tree struct {
	Mark    string `json:"mark"`    // letters and digits
	Scratch string `json:"scratch"` // a directory of its own, which goes when it ends
}

// name is on the command line of the shell that runs the command.
func (t Tree) name() string { return "tejun-task-" + t.Mark }

// A Command is a program to run on a host.
type Command struct {
	Tree
	Args  []string          // the first is an absolute path, or a name to find on PATH
	Env   map[string]string // beside those of the login
	Dir   string            // an absolute path
	Files map[string]string // to write below Scratch; those in a directory are made executable
	Grace time.Duration     // between TERM and KILL
	Log   io.Writer         // it must not fail, or the program would block
	// If one of these fails, the program is killed, and never sees the end of its input.
	Feed  func(stdin io.Writer) error
	Drain func(stdout io.Reader) error // takes standard output from the log
}

// An Exit is how a command ended. A signal makes the code 128 plus its number.
type Exit struct {
	Code   int
	Unread bool   // it ended before the end of its input
	Output []byte // at most one byte more than the limit
}

// A running is a command that has been told to start.
type running struct {
	*Command
	*shell
	conn *Connection
	stop context.CancelCauseFunc
	fed  atomic.Bool // all of its input has been sent
}

// Run returns no exit if the program did not start, or if its end is not known. It returns an error if it was killed.
// stop must end ctx, on which Feed and Drain may wait: it is called when anything fails.
func (c *Connection) Run(ctx context.Context, stop context.CancelCauseFunc, command Command) (*Exit, error) {
	sh, err := c.prepare(ctx, &command)
	if err != nil {
		return nil, err
	}
	defer sh.Close()
	r := &running{Command: &command, shell: sh, conn: c, stop: stop}
	r.fed.Store(command.Feed == nil)
	_, _ = io.WriteString(sh.stdin, "go\n") // a failure shows as output that is cut short

	var signalled bool
	var killErr, feedErr error
	killed := make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		defer close(killed)
		signalled, killErr = r.kill()
	})
	var log, feed sync.WaitGroup
	log.Go(r.copyLog)
	feed.Go(func() { feedErr = r.feed() })
	exit, drainErr := r.awaitExit()
	log.Wait()
	wasStopped := !spare()
	if wasStopped {
		<-killed
	}
	r.awaitEndOfSession()

	switch {
	case killErr != nil:
		err = InDoubt.errorf("%v; it could not be stopped on %s, and may still be running: %v",
			context.Cause(ctx), c.host.login, killErr)
	case signalled || (wasStopped && exit == nil):
		exit, err = cmp.Or(exit, &Exit{Code: 128 + int(syscall.SIGKILL)}), context.Cause(ctx)
	case exit == nil:
		err = r.explainSilence()
		stop(err)
	}
	feed.Wait()
	return exit, cmp.Or(err, feedErr, drainErr)
}

// prepare sends the script, and returns once that has found nothing to keep the program from starting.
func (c *Connection) prepare(ctx context.Context, command *Command) (_ *shell, err error) {
	keep := c.closeOnCancel(ctx)
	defer func() {
		if !keep() {
			err = context.Cause(ctx)
		}
	}()
	sh, err := c.startShell(command.name())
	if err != nil {
		return nil, Unreachable.errorf("cannot start a session as %s: %v", c.host.login, err)
	}
	script, err := command.script(sh.marker)
	if err == nil {
		_, _ = io.WriteString(sh.stdin, script) // a failure shows as output that is cut short
		_, _ = sh.stdout.text(0)
		answer, _ := sh.stdout.text(longestComplaint)
		if answer == "ready" {
			return sh, nil
		}
		complaint, _ := sh.stderr.text(longestComplaint)
		err = c.explainRefusal(command, answer, strings.TrimSpace(complaint))
	}
	sh.Close()
	return nil, err
}

func (c *Connection) explainRefusal(command *Command, answer, complaint string) error {
	login, program := c.host.login, command.Args[0]
	switch answer {
	case "files":
		return Refused.errorf("%s cannot write the task's files in %s: %s", login, command.Scratch, complaint)
	case "directory":
		return Refused.errorf("%s cannot enter the directory %s", login, command.Dir)
	case "absent":
		return Refused.errorf("there is no program %s for %s", program, login)
	case "forbidden":
		return Refused.errorf("%s may not run %s", login, program)
	}
	return Unreachable.errorf("the session of %s ended before %s had started; it said %q", login, program, complaint)
}

func (r *running) explainSilence() error {
	cause := "the connection to " + r.conn.host.login.String() + " broke"
	if r.conn.works() {
		cause = "the shell that ran it as " + r.conn.host.login.String() + " was killed"
	}
	return InDoubt.errorf("%s, so it may still be running; ps shows it below %s", cause, r.name())
}

func (r *running) copyLog() {
	_, _ = r.stderr.text(0)
	_, _ = io.Copy(r.Log, r.stderr.next()) // awaitExit notices a broken connection
}

func (r *running) feed() error {
	if r.Feed == nil {
		return nil
	}
	if err := r.Feed(pipeWriter{r.stdin}); err != nil {
		r.stop(err)
		return err
	}
	if _, err := r.conn.ask("true >" + quote(r.Scratch+"/whole")); err != nil {
		r.conn.close() // which has the program killed, if it is still there
		return nil
	}
	r.fed.Store(true)
	r.stdin.Close()
	return nil
}

// A pipeWriter fails as a pipe does.
type pipeWriter struct{ io.Writer }

func (w pipeWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		return n, syscall.EPIPE
	}
	return n, nil
}

// awaitExit returns no exit if the output ends without one.
func (r *running) awaitExit() (exit *Exit, drainErr error) {
	data := r.stdout.next()
	if r.Drain != nil {
		drainErr = r.Drain(data)
	}
	if drainErr != nil && !errors.Is(drainErr, errCutShort) {
		r.stop(drainErr)
	}
	_, _ = io.Copy(io.Discard, data)
	status, _ := r.stdout.text(longestComplaint)
	output, err := r.stdout.text(spec.MaxOutputBytes + 1)
	number, unread := strings.CutSuffix(status, " unread")
	code, notNumber := strconv.Atoi(number)
	if err != nil || notNumber != nil {
		return nil, drainErr
	}
	const kshSignals = 256 // what ksh adds to the number of a signal, where other shells add 128
	if code > kshSignals {
		code = code - kshSignals + 128
	}
	return &Exit{Code: code, Unread: unread, Output: []byte(output)}, drainErr
}

func (r *running) awaitEndOfSession() {
	limit := time.AfterFunc(linger, r.conn.close)
	defer limit.Stop()
	_ = r.Wait() // its status is the wrapper's, not the program's
}

func (r *running) kill() (signalled bool, err error) {
	grace := r.Grace
	if !r.fed.Load() {
		grace = 0 // its input must not end while it lives
	}
	signalled, err = r.conn.Kill(r.Tree, grace)
	if err != nil {
		r.conn.close()
		return signalled, err
	}
	// What the program printed last is on its way. But a process that was not found may hold the output open.
	time.AfterFunc(probeLimit, func() { r.Close() })
	return signalled, nil
}
