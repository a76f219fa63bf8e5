package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// keepInputFor is how long a list that no task uses is kept for the next.
const keepInputFor = 10 * time.Second

// An input is a task's input list, with what takes a pass over it to know.
type input struct {
	items    []string
	variable *string // TEJUN_INPUT_LIST, unless it would be too long
	broken   int     // the index of the first item that has a line break, or -1
}

func newInput(items []string) input {
	in := input{items: items, broken: slices.IndexFunc(items, func(item string) bool { return strings.Contains(item, "\n") })}
	if spec.ListBytes(items) <= spec.MaxVariableBytes+1 {
		in.variable = new(strings.Join(items, ";"))
	}
	return in
}

func (in input) lines() string { return strings.Join(in.items, "\n") + "\n" }

// A sharedInput is a long list. It is fetched once, and written once for each OS user, however many tasks have it.
type sharedInput struct {
	users int // under sharedInputs.mu
	timer *time.Timer

	mu sync.Mutex
	input
	files map[int]sharedFile // by user id
}

type sharedFile struct {
	path string
	info os.FileInfo // as it was written
}

type sharedInputs struct {
	mu       sync.Mutex
	byDigest map[string]*sharedInput
}

func (s *sharedInputs) use(digest string) (shared *sharedInput, done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byDigest == nil {
		s.byDigest = map[string]*sharedInput{}
	}
	shared = s.byDigest[digest]
	if shared == nil {
		shared = &sharedInput{files: map[int]sharedFile{}}
		shared.timer = time.AfterFunc(keepInputFor, func() { s.dropIfIdle(digest) })
		s.byDigest[digest] = shared
	}
	shared.users++
	return shared, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		shared.users--
		shared.timer.Reset(keepInputFor)
	}
}

func (s *sharedInputs) dropIfIdle(digest string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if shared := s.byDigest[digest]; shared != nil && shared.users == 0 {
		delete(s.byDigest, digest)
		for _, file := range shared.files {
			_ = os.Remove(file.path) // what stays goes at the next start
		}
	}
}

// takeInput gives the task its input list. One that the assignment only names comes from another task, or the server.
func (t *run) takeInput(ctx context.Context) (done func(), err error) {
	if t.InputDigest == "" {
		t.input = newInput(t.InputList)
		return func() {}, nil
	}
	t.shared, done = t.runner.inputs.use(t.InputDigest)
	t.shared.mu.Lock()
	defer t.shared.mu.Unlock()
	if t.shared.items == nil {
		items, err := t.runner.server.InputList(ctx, t.AttemptID)
		if err != nil {
			done()
			return nil, cmp.Or(context.Cause(ctx), aborted("cannot fetch the input list: %v", err))
		}
		t.shared.input = newInput(items)
	}
	t.input, t.InputList = t.shared.input, t.shared.items
	return done, nil
}

// inputFile holds the input list, an item a line. An item with a line break would be read as two, so then there is
// no such file. A task that takes its list in another way, or not at all, still runs.
func (t *run) inputFile() (path string, err error) {
	switch {
	case len(t.InputList) == 0:
		return os.DevNull, nil
	case t.input.broken < 0 && t.shared != nil:
		return t.linkSharedInput()
	case t.input.broken < 0:
		return t.scratchFile(".input", t.input.lines())
	}
	return fmt.Sprintf("%s/scratch/item-%d-of-the-input-list-has-a-line-break", t.runner.Root(), t.input.broken+1), nil
}

// linkSharedInput gives the task a name of its own for a read-only file, so that it may move, replace or delete it.
// If a task has written to the file all the same, those that follow get a new one.
func (t *run) linkSharedInput() (string, error) {
	t.shared.mu.Lock()
	defer t.shared.mu.Unlock()
	file := t.shared.files[t.user.UID]
	now, err := os.Stat(file.path)
	if err != nil || now.Size() != file.info.Size() || !now.ModTime().Equal(file.info.ModTime()) || now.Mode() != file.info.Mode() {
		_ = os.Remove(file.path) // there may be none
		if file, err = t.writeSharedInput(); err != nil {
			return "", err
		}
		t.shared.files[t.user.UID] = file
	}
	path := t.scratchPath(".input")
	if err := os.Link(file.path, path); err != nil {
		return "", cannotWriteScratch(err)
	}
	t.scratch = append(t.scratch, path)
	return path, nil
}

func (t *run) writeSharedInput() (file sharedFile, err error) {
	if file.path, err = t.scratchFile(".shared", t.input.lines()); err != nil {
		return file, err
	}
	t.scratch = t.scratch[:len(t.scratch)-1] // it outlasts the attempt
	// With a time in the past, a write shows even within the file system's tick.
	err = errors.Join(os.Chmod(file.path, 0o400), os.Chtimes(file.path, time.Time{}, time.Now().Add(-time.Minute)))
	if err == nil {
		file.info, err = os.Stat(file.path)
	}
	if err != nil {
		return file, cannotWriteScratch(err)
	}
	return file, nil
}
