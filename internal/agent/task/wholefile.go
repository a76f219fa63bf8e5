package task

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
	"github.com/tejun-scheduler/tejun/internal/agent/remote"
)

// A wholeFile is written under a hidden name beside its target, and takes the target's at once.
type wholeFile struct {
	*os.File
	user     *account
	target   string
	replaced fs.FileInfo

	unsynced int
	syncing  errgroup.Group // it keeps the error, which the system reports only once
}

// syncEvery has the disk work while more arrives, so that little is left to wait for at the end.
const syncEvery = 64 << 20

func (w *wholeFile) Write(p []byte) (int, error) {
	w.unsynced += len(p)
	if w.unsynced >= syncEvery && w.syncing.TryGo(w.Sync) {
		w.unsynced = 0
	}
	return w.File.Write(p)
}

func (t *run) createWhole(path string) (*wholeFile, error) {
	w := &wholeFile{user: t.user, target: t.path(path)}
	w.syncing.SetLimit(1)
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
	partial := dir + t.hiddenName()
	if err == nil {
		err = t.rememberPartial(partial, Trace{Partial: partial, OSUser: t.osUser()})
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

func (w *wholeFile) Target() string { return w.target }

func (w *wholeFile) Commit(permissions remote.Permissions) error {
	return w.user.Do(func() error {
		if w.replaced != nil {
			host.KeepOwners(w.File, w.target, w.replaced)
		}
		if err := errors.Join(w.syncing.Wait(), host.SetMode(w.File, permissions.Over(w.replaced)), w.Sync(), w.Close()); err != nil {
			return fmt.Errorf("writing %s: %w", w.target, err)
		}
		if err := host.Rename(w.Name(), w.target); err != nil {
			return err
		}
		// A drop directory may be written and not read, and some file systems sync no directory.
		_ = host.SyncDir(filepath.Dir(w.target))
		return nil
	})
}

// Abandon does nothing after a commit.
func (w *wholeFile) Abandon() error {
	w.Close()
	_ = w.user.Do(func() error { return syscall.Unlink(w.Name()) })
	return nil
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
