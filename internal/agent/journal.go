package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	// journalRoom is written ahead as zeros. A sync then moves no metadata, and the results of
	// what runs still fit when the disk fills.
	journalRoom = 1 << 20
	// largestResult leaves room in the 64 MiB that a server takes.
	largestResult = 56 << 20
)

// A journal is the record on disk of the attempts that have started and that no server has the result of.
type journal struct {
	path string
	// suspect means that a start may be missing from it. It is the agent's to clear, under its lock.
	suspect bool

	syncing sync.RWMutex // held to close the file
	mu      sync.Mutex
	file    *os.File
	end     int64 // of the records
	size    int64 // of the file; zero if it cannot be trusted
	live    map[wire.AttemptID][]byte
}

func openJournal(path string, fresh bool) (*journal, error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	j := &journal{path: path}
	j.live, j.suspect = replay(content)
	j.suspect = j.suspect || (len(content) == 0 && !fresh)
	// The first write compacts it. Until then, damage stays in view, and a full disk stops nothing.
	if len(content) == 0 && fresh {
		return j, j.compact()
	}
	return j, nil
}

func (j *journal) unfinished() map[wire.AttemptID]past {
	j.mu.Lock()
	defer j.mu.Unlock()
	all := make(map[wire.AttemptID]past, len(j.live))
	for id, lines := range j.live {
		all[id] = readPast(lines)
	}
	return all
}

// commit returns once the records would outlast a loss of power.
func (j *journal) commit(records ...record) error {
	var lines []byte
	j.mu.Lock()
	for _, r := range records {
		line := r.line()
		lines, j.live[r.ID] = append(lines, line...), append(j.live[r.ID], line...)
	}
	err := j.write(lines)
	file := j.file
	j.syncing.RLock()
	j.mu.Unlock()
	if err == nil {
		err = host.SyncData(file)
	}
	j.syncing.RUnlock()
	if err == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.size = 0 // after a failed sync, nobody knows what the file holds
	return fmt.Errorf("the agent cannot write its journal: %w", err)
}

// keep writes a result with no sync. If it is lost the attempt is reported ABORTED, and is not run again.
func (j *journal) keep(result wire.Result) report {
	line := record{ID: result.AttemptID, Result: &result}.line()
	if len(line) > largestResult {
		reason := fmt.Sprintf("its output takes more than the limit of %d MiB as JSON", largestResult>>20)
		return j.keep(wire.Result{
			AttemptID: result.AttemptID, State: spec.Aborted, Reason: reason, Log: result.Log, LogOffset: result.LogOffset,
		})
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.live[result.AttemptID] = append(j.live[result.AttemptID], line...)
	_ = j.write(line) // it is sent all the same
	return report{Result: result, size: len(line), journalled: true}
}

// forget needs no sync: a result that is sent twice changes nothing.
func (j *journal) forget(ids []wire.AttemptID) {
	if len(ids) == 0 {
		return
	}
	var lines []byte
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, id := range ids {
		delete(j.live, id)
		lines = append(lines, record{ID: id, Done: true}.line()...)
	}
	_ = j.write(lines)
}

// write appends lines that live already reflects.
func (j *journal) write(lines []byte) error {
	if j.size == 0 || j.end+int64(len(lines)) > j.size {
		return j.compact()
	}
	if _, err := j.file.WriteAt(lines, j.end); err != nil {
		j.size = 0
		return err
	}
	j.end += int64(len(lines))
	return nil
}

// compact starts a new file with what is live, and at least as much room again.
func (j *journal) compact() error {
	var content []byte
	for _, lines := range j.live {
		content = append(content, lines...)
	}
	end := len(content)
	content = append(content, make([]byte, max(end, journalRoom))...)
	j.size = 0
	j.close()
	file, err := host.ReplaceFile(j.path, content)
	if err != nil {
		return err
	}
	j.file, j.end, j.size = file, int64(end), int64(len(content))
	return nil
}

func (j *journal) close() {
	j.syncing.Lock()
	defer j.syncing.Unlock()
	if j.file != nil {
		j.file.Close()
	}
}
