package task

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
)

// layOutFiles writes the job's files under %scripts_dir%, as the task's user.
func (t *run) layOutFiles() error {
	if t.ScriptsDir == "" {
		return nil
	}
	if err := t.makeScriptsDir(); err != nil {
		return aborted("cannot make the scripts directory: %v", err)
	}
	return t.user.Do(func() error {
		for name, text := range t.Files {
			if err := writeScript(t.ScriptsDir, name, text); err != nil {
				return aborted("cannot write the job's file %q: %v", name, err)
			}
		}
		return nil
	})
}

func (t *run) makeScriptsDir() error {
	dir := t.runner.Root()
	below, err := filepath.Rel(dir, t.ScriptsDir)
	if err != nil || !filepath.IsLocal(below) || below == "." {
		return fmt.Errorf("%s is not below %s", t.ScriptsDir, dir)
	}
	for part := range strings.SplitSeq(below, string(filepath.Separator)) {
		dir = filepath.Join(dir, part)
		if err := makePassable(dir); err != nil {
			return err
		}
	}
	t.scratch = append(t.scratch, dir)
	if err := os.Chmod(dir, 0o700); err != nil {
		return err
	}
	return chownTo(dir, t.user.User)
}

func writeScript(dir, name, text string) error {
	if !filepath.IsLocal(name) {
		return fs.ErrInvalid
	}
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if onWindows {
		text = windowsFileText(name, text)
	}
	return host.WriteProgram(path, []byte(jobFileText(name, text)))
}

// jobFileText makes a script fit to run, and leaves any other file as it is.
func jobFileText(name, text string) string {
	if strings.HasPrefix(strings.TrimPrefix(text, byteOrderMark), "#!") || strings.HasSuffix(name, ".sh") {
		return unixText(text)
	}
	return text
}
