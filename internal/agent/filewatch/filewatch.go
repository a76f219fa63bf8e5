// Package filewatch tells when the files that match a pattern have stopped changing.
package filewatch

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
)

// A File is one version of a file.
type File struct {
	Path    string
	Size    int64
	ModTime time.Time
	// Changed is its ctime, in nanoseconds. No copy can set that, but a chmod moves it too.
	Changed int64
	Tag     string // that of its Entry, if it is not on this host

	local  bool
	device uint64 // of its directory
}

// A Watch remembers what it has seen of a pattern's files.
type Watch struct {
	pattern   string
	stableFor time.Duration
	seen      map[string]sighting
	listed    int // the names that the last look read in directories

	outOfSight []string // the directories that the last LookIn could not list
}

type sighting struct {
	file   File
	since  time.Time
	stable bool
}

// New watches an absolute pattern of path.Match. As in a shell, a name that starts with a dot matches
// only if the pattern's does, so the hidden file of an unfinished upload is passed over.
func New(pattern string, stableFor time.Duration) *Watch {
	return &Watch{pattern: pattern, stableFor: stableFor}
}

// Look returns, by name, the files that it has seen unchanged for long enough. They are settled if
// there are some, and no other match is still changing. A file's own time is not trusted: a copy
// may set it, and a file server's clock may be wrong.
func (w *Watch) Look(now time.Time) (stable []File, settled bool, err error) {
	w.listed = 0
	paths, err := w.find()
	if err != nil {
		return nil, false, err
	}
	files := make([]File, 0, len(paths))
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || info.IsDir() {
			continue
		}
		file := File{Path: path, Size: info.Size(), ModTime: info.ModTime(), Changed: host.InodeOf(path, info).Changed, local: true}
		if last := w.seen[path].file; last.sameVersion(file) {
			file.device = last.device
		} else {
			file.device = deviceOfDirectory(path)
		}
		files = append(files, file)
	}
	stable, settled = w.settle(files, now)
	return stable, settled, nil
}

// Rest is how much longer than usual to wait for the next look, so that a large directory takes about a fiftieth of a core.
func (w *Watch) Rest() time.Duration {
	const forEachName, forEachMatch, longest = 20 * time.Microsecond, 100 * time.Microsecond, 10 * time.Second
	return min(time.Duration(w.listed)*forEachName+time.Duration(len(w.seen))*forEachMatch, longest)
}

// settle takes the files that one look has found, and picks those that have been the same for long enough.
func (w *Watch) settle(files []File, now time.Time) (stable []File, settled bool) {
	seen := make(map[string]sighting, len(files))
	for _, file := range files {
		sight := sighting{file: file, since: now}
		if last := w.seen[file.Path]; last.file.sameVersion(file) {
			sight.since, sight.stable = last.since, last.stable
		}
		sight.stable = now.Sub(sight.since) >= w.stableFor && (sight.stable || !file.isBeingWritten())
		seen[file.Path] = sight
		if sight.stable {
			stable = append(stable, file)
		}
	}
	w.seen = seen
	return stable, len(stable) > 0 && len(stable) == len(seen)
}

// isBeingWritten matters on Windows, where a copy has its whole size from the start, and its time may move only at the end.
func (f File) isBeingWritten() bool { return f.local && host.IsBeingWritten(f.Path) }

func (f File) sameVersion(other File) bool {
	return f.Path == other.Path && f.Size == other.Size && f.ModTime.Equal(other.ModTime) && f.Tag == other.Tag
}

// HasGone reports whether the file has been moved or deleted. One that is merely out of sight, on a file
// system that fails or has been unmounted, has not.
func (f File) HasGone() bool {
	_, err := os.Stat(f.Path)
	return errors.Is(err, fs.ErrNotExist) && f.device != 0 && deviceOfDirectory(f.Path) == f.device
}

// deviceOfDirectory is that of the nearest directory above a path that exists, or 0 if that is not known.
func deviceOfDirectory(path string) uint64 {
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err == nil {
			return host.InodeOf(dir, info).Device
		}
		if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return 0
		}
	}
}

// Digest sums the file's content. It returns "" if it cannot read that, or the file has changed since it was seen.
func (f File) Digest() string {
	if f.Size == 0 {
		return "" // there is nothing to compare, and to open a named pipe would release its writer
	}
	file, err := host.OpenToRead(f.Path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.CopyN(sum, file, f.Size); err != nil {
		return ""
	}
	if info, err := file.Stat(); err != nil || host.InodeOf(f.Path, info).Changed != f.Changed {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
