package agent

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/wake"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	// logDelay is how long output may wait for more. A short task's log thus never has a file, and
	// travels with its result.
	logDelay    = 200 * time.Millisecond
	segmentSize = 8 << 20
)

// A spool takes an attempt's log at the speed of the disk, and keeps it until a server has it.
// It is a row of files named by their offsets, so that what is sent, or past the cap, can go.
type spool struct {
	agent *agent
	id    wire.AttemptID
	cap   int64

	mu        sync.Mutex
	memory    []byte
	timer     *time.Timer
	segments  []int64
	file      *os.File // the last segment
	sent, end int64
	closed    bool
	lost      error
	// Both are nil until the log leaves memory.
	changed   wake.Signal
	uploaded  chan struct{} // closed when the upload ends, with uploadErr
	uploadErr error
}

func (a *agent) newSpool(id wire.AttemptID) *spool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return &spool{agent: a, id: id, cap: a.logCap}
}

// oldSpools takes up the logs of unfinished attempts, and removes all others.
func (a *agent) oldSpools(unfinished map[wire.AttemptID]past) map[wire.AttemptID]*spool {
	spools, byKey := map[wire.AttemptID]*spool{}, map[string]*spool{}
	for id, past := range unfinished {
		spools[id] = &spool{agent: a, id: id, cap: 1 << 62, closed: !past.resumes()} // the server applies the cap
		byKey[id.Key()] = spools[id]
	}
	files, _ := os.ReadDir(a.dir.logs())
	for _, file := range files {
		key, offset, _ := strings.Cut(file.Name(), ".")
		start, _ := strconv.ParseInt(offset, 10, 64)
		if info, err := file.Info(); err == nil && byKey[key] != nil {
			s := byKey[key]
			s.segments, s.end = append(s.segments, start), max(s.end, start+info.Size())
		} else {
			_ = os.Remove(filepath.Join(a.dir.logs(), file.Name()))
		}
	}
	for _, s := range spools {
		slices.Sort(s.segments)
		if len(s.segments) > 0 {
			s.sent = s.segments[0]
			s.startUploading()
		}
	}
	return spools
}

func (s *spool) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil && len(s.memory)+len(p) <= wire.MaxInlineLog {
		s.memory = append(s.memory, p...)
		if s.timer == nil {
			s.timer = time.AfterFunc(logDelay, func() {
				s.mu.Lock()
				defer s.mu.Unlock()
				s.spill()
			})
		}
		return len(p), nil
	}
	s.spill()
	return s.append(p)
}

func (s *spool) spill() {
	if s.changed == nil && !s.closed {
		s.startUploading()
		_, _ = s.append(s.memory) // a failure stays in lost
		s.memory = nil
	}
}

func (s *spool) append(p []byte) (n int, err error) {
	if s.file == nil || s.end-s.segments[len(s.segments)-1] >= segmentSize {
		err = s.nextSegment()
	}
	if err == nil {
		n, err = s.file.Write(p)
	}
	before := s.end - s.sent
	s.end, s.lost = s.end+int64(n), cmp.Or(s.lost, err)
	if before == 0 || s.end-s.sent >= wire.MaxChunk {
		s.changed.Send()
	}
	s.advance(s.end - s.cap)
	return n, err
}

func (s *spool) nextSegment() error {
	file, err := os.OpenFile(s.path(s.end), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	s.file.Close()
	s.file, s.segments = file, append(s.segments, s.end)
	return nil
}

// advance lets go of the bytes before an offset.
func (s *spool) advance(to int64) {
	s.sent = max(s.sent, to)
	for len(s.segments) > 1 && s.segments[1] <= s.sent {
		_ = os.Remove(s.path(s.segments[0]))
		s.segments = s.segments[1:]
	}
}

func (s *spool) path(start int64) string {
	return filepath.Join(s.agent.dir.logs(), s.id.Key()+"."+strconv.FormatInt(start, 10))
}

// close returns a log that never left memory, and the first failure to write one that did.
func (s *spool) close() (inline []byte, offset int64, lost error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer != nil {
		s.timer.Stop()
	}
	s.closed = true
	s.file.Close()
	s.changed.Send()
	offset = max(int64(len(s.memory))-s.cap, 0)
	return s.memory[offset:], offset, s.lost
}
