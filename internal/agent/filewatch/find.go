package filewatch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const onWindows = runtime.GOOS == "windows"

// find lists, by name, the paths that may match an absolute pattern. Unlike filepath.Glob it reads
// only the directories in which it has a wildcard to match, so the others need not be readable.
//
// It fails if there is no match and the one directory that could hold any may not be entered or read,
// where it would otherwise find nothing for ever.
func (w *Watch) find() ([]string, error) {
	pattern := w.pattern
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, fmt.Errorf("%q is not a file pattern: %w", pattern, err)
	}
	pattern = withSlashes(pattern)
	volume := filepath.VolumeName(pattern) // a drive or a share, on Windows
	if !isRooted(pattern) {
		name, _ := literal(strings.NewReplacer("*", `\*`, "?", `\?`).Replace(pattern))
		return nil, fmt.Errorf("%s is not an absolute path on this host", name)
	}
	if name, isLiteral := literal(pattern); isLiteral {
		if onWindows {
			name = filepath.Clean(name)
		}
		_, err := os.Stat(name)
		return []string{name}, onlyDenial(err)
	}
	paths := []string{volume}
	firstWildcard := true
	for segment := range strings.SplitSeq(strings.TrimPrefix(pattern[len(volume):], "/"), "/") {
		name, isLiteral := literal(segment)
		var next []string
		for _, dir := range paths {
			if isLiteral {
				next = append(next, dir+"/"+name)
				continue
			}
			names, err := namesIn(dir + "/")
			if firstWildcard && onlyDenial(err) != nil {
				return nil, err
			}
			w.listed += len(names)
			names = slices.DeleteFunc(names, func(name string) bool { return !matches(segment, name) })
			slices.Sort(names)
			for _, name := range names {
				next = append(next, dir+"/"+name)
			}
		}
		paths, firstWildcard = next, firstWildcard && isLiteral
	}
	for i := range paths {
		paths[i] = filepath.Clean(paths[i])
	}
	return paths, nil
}

// namesIn lists a directory in no order. To sort a large one would cost more than to read it.
func namesIn(dir string) ([]string, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(-1)
}

// withSlashes makes a slash of each literal backslash, if that is a separator here.
func withSlashes(pattern string) string {
	if onWindows {
		return strings.ReplaceAll(pattern, `\\`, "/")
	}
	return pattern
}

func isRooted(slashed string) bool { return strings.HasPrefix(slashed, "/") || filepath.IsAbs(slashed) }

// From takes a relative pattern from a directory, which is given as a pattern too.
func From(dir, pattern string) string {
	switch {
	case pattern == "":
		return dir
	case isRooted(withSlashes(pattern)):
		return pattern
	}
	return dir + "/" + pattern
}

// matches lets no wildcard match the dot that starts a name.
func matches(segment, name string) bool {
	if onWindows {
		segment, name = strings.ToUpper(segment), strings.ToUpper(name)
	}
	matched, _ := path.Match(segment, name) // find has checked the pattern
	return matched && (strings.HasPrefix(segment, ".") || !strings.HasPrefix(name, "."))
}

// literal returns the one text that a pattern matches, if it has no wildcard.
func literal(pattern string) (text string, isLiteral bool) {
	var out strings.Builder
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '*', '?', '[':
			return "", false
		case '\\':
			i = min(i+1, len(pattern)-1)
		}
		out.WriteByte(pattern[i])
	}
	return out.String(), true
}

func onlyDenial(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}
