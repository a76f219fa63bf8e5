package task

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
)

// path takes a relative path from the user's working directory.
func (t *run) path(path string) string { return resolve(t.user.dir, path) }

// resolve takes a relative path from dir. It does not clean the path: link/.. is not the directory that holds link.
func resolve(dir, path string) string {
	switch {
	case path == "":
		return dir
	case onWindows:
		return resolveOnWindows(dir, path)
	case filepath.IsAbs(path):
		return path
	}
	return dir + "/" + path
}

// findProgram searches the task's PATH, where exec.LookPath would search the agent's.
func findProgram(program, search, dir string) (string, error) {
	if onWindows {
		return findWindowsProgram(program, search, dir)
	}
	if strings.Contains(program, "/") {
		return resolve(dir, program), nil
	}
	for _, place := range filepath.SplitList(search) {
		path := resolve(dir, filepath.Join(place, program))
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path, nil
		}
	}
	return "", aborted("there is no program %q on PATH (%s)", program, search)
}

// explainStart names what is at fault, since one error number stands for the directory, the
// program and its interpreter.
func explainStart(c host.Command, cause error) error {
	return c.User.Do(func() error {
		if _, err := os.Stat(c.Dir + "/."); err != nil {
			return aborted("the OS user %q cannot enter the directory %s: %v", c.User.Name, c.Dir, errors.Unwrap(err))
		}
		switch first, err := firstLine(c.Path); {
		case errors.Is(cause, syscall.EINVAL):
			return aborted("cannot start %s: an argument or a variable holds a NUL byte", c.Path)
		case errors.Is(cause, syscall.E2BIG):
			return aborted("cannot start %s: its arguments and variables are too long; pass them in stdin or a file", c.Path)
		case errors.Is(err, fs.ErrNotExist):
			return aborted("there is no program %s", c.Path)
		case errors.Is(cause, fs.ErrPermission):
			return aborted("the OS user %q may not run %s: %v", c.User.Name, c.Path, cause)
		case onWindows: // it reads no #! line
		case strings.HasPrefix(first, byteOrderMark):
			return aborted("cannot start %s: it begins with a byte order mark; save it without one", c.Path)
		case strings.HasPrefix(first, "#!") && strings.HasSuffix(first, "\r\n"):
			return aborted("cannot start %s: its lines end in CRLF; save it with LF", c.Path)
		case strings.HasPrefix(first, "#!") && errors.Is(cause, fs.ErrNotExist):
			return aborted("cannot start %s: there is no interpreter %s", c.Path, strings.TrimSpace(first[2:]))
		case errors.Is(cause, syscall.ENOEXEC):
			return aborted("cannot start %s: it is not a program for this host, and has no #! line", c.Path)
		}
		return aborted("cannot start %s: %v", c.Path, cause)
	})
}

func firstLine(path string) (string, error) {
	file, _, err := openRegular(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadSlice('\n') // at most one buffer of it
	return string(line), nil
}

// openRegular refuses a pipe or a device, whose reads could not be cancelled.
func openRegular(path string) (*os.File, fs.FileInfo, error) {
	file, err := host.OpenToRead(path)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New(path + " is not a regular file")
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}
