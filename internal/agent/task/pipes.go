package task

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
)

// pipes join a process's feed and drain to its standard input and output.
type pipes struct {
	stdin, stdout     *os.File // our ends
	theirs            [2]*os.File
	running           sync.WaitGroup
	feedErr, drainErr error
}

func openPipes(p process, command *host.Command) (s *pipes, err error) {
	s = &pipes{}
	if p.feed != nil {
		command.Stdin, s.stdin, err = host.InputPipe()
	}
	if p.drain != nil && err == nil {
		command.Stdout, s.stdout, err = host.OutputPipe()
	}
	s.theirs = [2]*os.File{command.Stdin, command.Stdout}
	if err != nil {
		s.close()
	}
	return s, err
}

func (s *pipes) start(p process, kill context.CancelCauseFunc) {
	closeAll(s.theirs[:]...)
	if p.feed != nil {
		s.running.Go(func() {
			s.feedErr = p.feed(s.stdin)
			if s.feedErr != nil {
				kill(s.feedErr)
			} else {
				s.stdin.Close()
			}
		})
	}
	if p.drain != nil {
		s.running.Go(func() {
			s.drainErr = p.drain(&outputPipe{pipe: s.stdout})
			if s.drainErr != nil {
				kill(s.drainErr)
			}
		})
	}
}

// wait is for when the process has exited. A background child that holds a pipe is not waited for.
func (s *pipes) wait() error {
	closeAll(s.stdin)
	if s.stdout != nil {
		_ = s.stdout.SetReadDeadline(time.Now().Add(linger))
	}
	s.running.Wait()
	closeAll(s.stdout)
	return errors.Join(s.feedErr, s.drainErr)
}

func (s *pipes) close() { closeAll(s.stdin, s.stdout, s.theirs[0], s.theirs[1]) }

func closeAll(files ...*os.File) {
	for _, file := range files {
		if file != nil {
			file.Close()
		}
	}
}

// An outputPipe reads a pipe to its end or, once its deadline has passed, what is in it then.
type outputPipe struct {
	pipe *os.File
	rest io.Reader
}

func (r *outputPipe) Read(p []byte) (int, error) {
	if r.rest == nil {
		n, err := r.pipe.Read(p)
		if errors.Is(err, io.EOF) && host.HasWriter(r.pipe) {
			return n, nil
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		_ = r.pipe.SetReadDeadline(time.Time{})
		r.rest = io.LimitReader(r.pipe, int64(host.Unread(r.pipe)))
	}
	return r.rest.Read(p)
}
