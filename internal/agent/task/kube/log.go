package kube

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"
)

const (
	// longestPart is how much of a line is held until its end has come.
	longestPart = 64 << 10
	// lastLogTries is how often the end of a log is asked for before the Job is deleted, and its log with it.
	lastLogTries = 8
)

// A Cursor is a place in a container's log.
type Cursor struct {
	Time  time.Time `json:"time"`  // of the last line before it
	Lines int       `json:"lines"` // how many lines before it have that very time
}

// A follower copies a container's log, and after a broken stream goes on from its last line.
// It has a goroutine of its own, since the stream from a dead node never ends.
type follower struct {
	job    *Job
	to     Recorder
	pod    string
	cursor Cursor
	heard  atomic.Int64 // grows with each read

	life      context.Context
	cut       context.CancelFunc // ends the stream that is open
	reopening context.Context
	letEnd    context.CancelFunc // opens no further stream
	wantRest  atomic.Bool        // but for one that reads to the log's end
	done      chan struct{}      // nil until it starts
}

func newFollower(job *Job, from Cursor, to Recorder) *follower {
	f := &follower{job: job, to: to, cursor: from}
	f.life, f.cut = context.WithCancel(context.Background())
	f.reopening, f.letEnd = context.WithCancel(f.life)
	return f
}

func (f *follower) start(pod string) {
	if f.done != nil {
		return
	}
	f.pod, f.done = pod, make(chan struct{})
	go func() {
		defer close(f.done)
		for pace := newPace(); f.reopening.Err() == nil; _ = pace.Wait(f.reopening) {
			_ = f.copy(false) // the next stream makes up for it
		}
		if f.wantRest.Load() {
			f.copyRest()
		}
	}()
}

// finish returns once it has all the log of a container that has exited.
func (f *follower) finish() {
	f.wantRest.Store(true)
	f.drain()
}

// drain lets the stream that is open end, unless that falls silent.
func (f *follower) drain() {
	f.letEnd()
	for heard := int64(-1); f.done != nil && heard != f.heard.Load(); {
		heard = f.heard.Load()
		select {
		case <-f.done:
			return
		case <-time.After(callTimeout):
		}
	}
	f.stop()
}

func (f *follower) stop() {
	f.cut()
	if f.done != nil {
		<-f.done
	}
}

func (f *follower) copyRest() {
	for pace, tries := newPace(), 1; ; tries++ {
		err := f.copy(true)
		if err == nil {
			return
		}
		if !isTransient(err) || tries == lastLogTries || pace.Wait(f.life) != nil {
			f.to.Note("cannot read the pod's log: " + err.Error())
			return
		}
	}
}

// copy returns when the stream ends. Unless that is the end of the log, half a line is left for the next.
func (f *follower) copy(toEnd bool) error {
	request := f.job.core.Get().Namespace(f.job.namespace).Resource("pods").Name(f.pod).SubResource("log").
		Param("container", containerName).Param("follow", "true").Param("timestamps", "true")
	if !f.cursor.Time.IsZero() {
		request.Param("sinceTime", f.cursor.Time.UTC().Format(time.RFC3339))
	}
	stream, err := request.Stream(f.life)
	if err != nil {
		return err
	}
	defer stream.Close()

	lines, copied := bufio.NewReaderSize(stream, longestPart), f.cursor
	for atStart, isNew := true, false; ; {
		part, err := lines.ReadSlice('\n')
		f.heard.Add(1)
		goesOn, ended := errors.Is(err, bufio.ErrBufferFull), errors.Is(err, io.EOF)
		switch {
		case ended && (!toEnd || len(part) == 0):
			return nil
		case err != nil && !goesOn && !ended:
			return err
		case atStart:
			part, isNew = f.pass(part, &copied, toEnd)
		}
		if isNew && goesOn {
			f.to.Output(part, nil)
		} else if isNew {
			f.to.Output(part, new(f.cursor))
		}
		atStart = !goesOn
	}
}

// pass takes the time off a line, and moves the cursor past it if it is new. A stream starts at a whole
// second, so it repeats the lines up to copied, which this counts down.
func (f *follower) pass(line []byte, copied *Cursor, toEnd bool) (text []byte, isNew bool) {
	stamp, text, _ := bytes.Cut(line, []byte(" "))
	at, err := time.Parse(time.RFC3339Nano, string(stamp))
	switch {
	case err != nil: // the kubelet's own words, which each stream would repeat
		if toEnd {
			f.to.Note(string(bytes.TrimSpace(line)))
		}
		return nil, false
	case at.Before(copied.Time):
		return nil, false
	case at.Equal(copied.Time) && copied.Lines > 0:
		copied.Lines--
		return nil, false
	case at.Equal(f.cursor.Time):
		f.cursor.Lines++
	case at.After(f.cursor.Time):
		f.cursor = Cursor{at, 1}
	}
	return text, true
}
