package task

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
)

// passable lets every user reach a name that they know, and list or create none.
const passable = 0o711

// A workspace holds tasks' files. Its directories stay the agent's, so no task can plant a link
// where a root agent is about to write.
type workspace struct {
	root      string
	lock      *os.File
	temporary bool
}

// openWorkspace uses DATA/work, unless it is shared with other users and they cannot get there.
func openWorkspace(dataDir, process string, shared bool) (w *workspace, err error) {
	w = &workspace{root: filepath.Join(dataDir, "work")}
	if shared && !reachable(dataDir) {
		parent := os.TempDir()
		if !reachable(parent) {
			parent = "/tmp"
		}
		w.root, w.temporary = filepath.Join(parent, "tejun-"+process), true
	}
	if onWindows { // there it would inherit permissions that let every user read it
		if err := host.MakePrivateDir(w.root); err != nil {
			return nil, err
		}
	}
	for _, dir := range []string{w.root, filepath.Join(w.root, "users"), filepath.Join(w.root, "scratch")} {
		if err := makePassable(dir); err != nil {
			return nil, err
		}
	}
	if w.lock, err = os.Open(w.root); err != nil {
		return nil, err
	}
	// Cleaners of the temporary directory pass over what is locked.
	if errors.Is(host.Lock(w.lock), host.ErrLocked) {
		w.temporary = false // it is not ours to remove: an agent whose data directory was copied uses it
	}
	return w, nil
}

// Sweep removes the files of attempts that a crash cut short. Call it before any task runs.
func (r *Runner) Sweep() {
	for _, dir := range []string{"scratch", "scripts"} {
		left, _ := os.ReadDir(filepath.Join(r.Root(), dir))
		for _, entry := range left {
			_ = os.RemoveAll(filepath.Join(r.Root(), dir, entry.Name()))
		}
	}
}

// close removes a temporary workspace, but for what tasks have left in it.
func (w *workspace) close() {
	if w.temporary {
		users, _ := filepath.Glob(filepath.Join(w.root, "users", "*"))
		top, _ := filepath.Glob(filepath.Join(w.root, "*"))
		for _, dir := range slices.Concat(users, top, []string{w.root}) {
			_ = os.Remove(dir)
		}
	}
	w.lock.Close()
}

func reachable(dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	for ; err == nil; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
			return false
		}
		if dir == filepath.Dir(dir) {
			return true
		}
	}
	return false
}

func makePassable(dir string) error {
	if err := os.Mkdir(dir, passable); err != nil && !os.IsExist(err) {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if owner, _ := host.Owner(info); !info.IsDir() || owner != os.Geteuid() {
		return fmt.Errorf("%s is not a directory of the agent's user: remove it", dir)
	}
	return os.Chmod(dir, passable) // whatever the umask
}

func chownTo(path string, user *host.User) error {
	if !user.Other {
		return nil
	}
	return os.Lchown(path, user.UID, user.GID)
}

func (t *run) scratchPath(suffix string) string {
	const scratch = string(filepath.Separator) + "scratch" + string(filepath.Separator)
	return t.runner.Root() + scratch + t.Key() + suffix
}

// scratchFile makes a file of the task's user that lasts as long as the attempt.
func (t *run) scratchFile(suffix, content string) (string, error) {
	path := t.scratchPath(suffix)
	// O_NONBLOCK spares the calls with which Go would try the file in its poller.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return "", cannotWriteScratch(err)
	}
	defer file.Close()
	t.scratch = append(t.scratch, path)
	if content != "" {
		_, err = file.WriteString(content)
	}
	if err == nil && t.user.Other {
		err = file.Chown(t.user.UID, t.user.GID)
	}
	if err != nil {
		return "", cannotWriteScratch(err)
	}
	return path, nil
}

func cannotWriteScratch(err error) error { return aborted("cannot write the task's files: %v", err) }

func (t *run) removeScratch() {
	for _, path := range t.scratch {
		_ = os.RemoveAll(path) // what stays goes at the next start
	}
}
