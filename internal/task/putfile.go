package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const (
	defaultFileMode = 0o644
	downloadTries   = 5
)

func (t *run) putFile(ctx context.Context) error {
	task := t.Task.PutFile
	file, err := t.createWhole(task.Path)
	if err != nil {
		return err
	}
	defer file.abandon()
	mode := file.modeOr(defaultFileMode)
	if task.Mode != "" {
		octal, err := strconv.ParseUint(task.Mode, 8, 12)
		if err != nil {
			return aborted("the mode %q is not permissions in octal, such as 0640", task.Mode)
		}
		mode = fileMode(octal)
	}

	var size int64
	if task.Content != nil {
		size, err = io.Copy(file, strings.NewReader(*task.Content))
	} else {
		size, err = t.download(ctx, file.File)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", file.target, err)
	}
	if err := file.commit(mode); err != nil {
		return err
	}
	t.logf("wrote %d bytes to %s", size, file.target)
	return nil
}

// download starts again if the content breaks off, since the next server may have another version of it.
func (t *run) download(ctx context.Context, file *os.File) (size int64, err error) {
	for range downloadTries {
		var content io.ReadCloser
		if content, err = t.runner.server.Content(ctx, t.AttemptID); err != nil {
			return 0, err
		}
		if err = file.Truncate(0); err == nil {
			size, err = io.Copy(io.NewOffsetWriter(file, 0), content)
		}
		content.Close()
		if _, local := errors.AsType[*fs.PathError](err); err == nil || local {
			break
		}
	}
	return size, err
}

func fileMode(octal uint64) fs.FileMode {
	mode := fs.FileMode(octal & 0o777)
	for bit, flag := range map[uint64]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky} {
		if octal&bit != 0 {
			mode |= flag
		}
	}
	return mode
}

// A wholeFile is written under a hidden name beside its target, and takes the target's at once.
type wholeFile struct {
	*os.File
	user     *account
	target   string
	replaced fs.FileInfo
}

func (t *run) createWhole(path string) (*wholeFile, error) {
	w := &wholeFile{user: t.user, target: t.path(path)}
	err := t.user.Do(func() error {
		if resolved, err := filepath.EvalSymlinks(w.target); err == nil {
			w.target = resolved
			w.replaced, _ = os.Stat(resolved)
		}
		if w.replaced != nil && !w.replaced.Mode().IsRegular() {
			return errors.New("it is not a regular file")
		}
		return nil
	})
	dir, _ := filepath.Split(w.target)
	partial := fmt.Sprintf("%s.tejun-%x.part", dir, t.runner.mark(t.AttemptID))
	if err == nil && t.mask.Text(partial) == partial {
		err = t.Remember(Trace{Partial: partial, OSUser: t.osUser()})
	}
	if err == nil {
		err = t.user.Do(func() (err error) {
			w.File, err = os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			return errors.Unwrap(err) // the hidden name would only puzzle
		})
	}
	if err != nil {
		return nil, failed("the OS user %q cannot write %s: %v", t.user.Name, w.target, err)
	}
	return w, nil
}

// modeOr keeps the permissions of a file that is replaced.
func (w *wholeFile) modeOr(fallback fs.FileMode) fs.FileMode {
	if w.replaced != nil {
		return w.replaced.Mode().Perm()
	}
	return fallback
}

func (w *wholeFile) commit(mode fs.FileMode) error {
	return w.user.Do(func() error {
		if err := errors.Join(w.Chmod(mode), w.Sync(), w.Close()); err != nil {
			return fmt.Errorf("writing %s: %w", w.target, err)
		}
		if err := os.Rename(w.Name(), w.target); err != nil {
			return err
		}
		// A drop directory may be written and not read, and some file systems sync no directory.
		if dir, err := os.Open(filepath.Dir(w.target)); err == nil {
			_ = dir.Sync()
			dir.Close()
		}
		return nil
	})
}

// abandon does nothing after a commit.
func (w *wholeFile) abandon() {
	w.Close()
	_ = w.user.Do(func() error { return syscall.Unlink(w.Name()) })
}

func (r *Runner) removePartial(trace Trace) error {
	user, err := r.account(trace.OSUser)
	if err != nil {
		return err
	}
	if err := user.Do(func() error { return os.Remove(trace.Partial) }); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
