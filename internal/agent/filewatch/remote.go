package filewatch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// Directories are those of another host, or of a bucket. An answer about a path is an *fs.PathError or
// fs.ErrNotExist. Any other error means that there was no answer.
type Directories interface {
	Entry(path string) (Entry, error)
	// List gives the entries whose names start with a prefix. dir ends with a slash.
	List(dir, prefix string) ([]Entry, error)
}

// An Entry is a file or a directory, or a link's.
type Entry struct {
	Name    string
	IsDir   bool
	Size    int64
	ModTime time.Time
	Tag     string // changes with the content, where a store has such a thing
}

// LookIn is Look for files that are not on this host. A look that fails changes nothing.
func (w *Watch) LookIn(dirs Directories, now time.Time) (stable []File, settled bool, err error) {
	if _, err := path.Match(w.pattern, ""); err != nil {
		return nil, false, fmt.Errorf("%q is not a file pattern: %w", w.pattern, err)
	}
	if !path.IsAbs(w.pattern) {
		return nil, false, errors.New("a pattern on a host or a bucket starts with /, as in /D:/in/*.csv")
	}
	s := search{dirs: dirs}
	if err := s.below("/", strings.Split(strings.TrimLeft(w.pattern, "/"), "/"), true); err != nil {
		return nil, false, err
	}
	slices.SortFunc(s.found, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	for i, file := range s.found {
		// There is no ctime to be had, so the first sight of a version stands for it.
		s.found[i].Changed = now.UnixNano()
		if last := w.seen[file.Path].file; last.sameVersion(file) {
			s.found[i].Changed = last.Changed
		}
	}
	w.outOfSight, w.listed = s.outOfSight, s.listed
	stable, settled = w.settle(s.found, now)
	return stable, settled, nil
}

type search struct {
	dirs       Directories
	found      []File
	listed     int
	outOfSight []string // directories that could not be listed
}

// below finds what matches the segments of a pattern in a directory. As with find, it is an error
// if the one directory that could hold any match may not be read.
func (s *search) below(dir string, segments []string, onlyPlace bool) error {
	segment, rest := segments[0], segments[1:]
	name, isLiteral := literal(segment)
	if isLiteral && len(rest) > 0 {
		return s.below(dir+name+"/", rest, onlyPlace)
	}
	entries, err := s.matching(dir, segment)
	_, isAnswer := errors.AsType[*fs.PathError](err)
	switch {
	case isLiteral && errors.Is(err, fs.ErrNotExist):
	case err != nil && (!isAnswer || (onlyPlace && errors.Is(err, fs.ErrPermission))):
		return err
	case err != nil:
		s.outOfSight = append(s.outOfSight, strings.TrimSuffix(path.Clean(dir), "/")+"/")
	}
	for _, entry := range entries {
		if entry.IsDir && len(rest) > 0 {
			if err := s.below(dir+entry.Name+"/", rest, false); err != nil {
				return err
			}
		} else if !entry.IsDir && len(rest) == 0 {
			file := File{Path: path.Clean(dir + entry.Name), Size: entry.Size, ModTime: entry.ModTime, Tag: entry.Tag}
			s.found = append(s.found, file)
		}
	}
	return nil
}

func (s *search) matching(dir, segment string) ([]Entry, error) {
	if name, isLiteral := literal(segment); isLiteral {
		entry, err := s.dirs.Entry(dir + name)
		if err != nil {
			return nil, err
		}
		return []Entry{entry}, nil
	}
	entries, err := s.dirs.List(dir, segment[:strings.IndexAny(segment, `*?[\`)])
	s.listed += len(entries)
	return slices.DeleteFunc(entries, func(entry Entry) bool { return !matches(segment, entry.Name) }), err
}

// Lost reports whether the last LookIn has shown a file to be moved or deleted, and not merely out of sight.
func (w *Watch) Lost(file File) bool {
	_, present := w.seen[file.Path]
	return !present && !slices.ContainsFunc(w.outOfSight, func(dir string) bool { return strings.HasPrefix(file.Path, dir) })
}
