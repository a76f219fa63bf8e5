//go:build linux || darwin

package host

import (
	"os"
	"sync"
	"syscall"
	"time"
)

// killPatience is how long a process may take to die of KILL.
const killPatience = 5 * time.Second

// An identity is one process for good: an id is used again, but not with the same start time.
type identity struct {
	pid  int
	born uint64
}

// An entry is a live process.
type entry struct {
	identity
	parent, group int
	mark          Mark
}

// Kill ends a tree: TERM, then after grace KILL. It reports whether the leader was still there to
// be signalled, and the ids of any processes that would not die.
func (t Tree) Kill(grace time.Duration) (signalled bool, survivors []int) {
	hunt := hunt{tree: t, known: map[identity]bool{}}
	members := hunt.members(processTable())
	for _, member := range members {
		signalled = signalled || member.pid == t.Leader
		member.signal(syscall.SIGTERM)
		member.signal(syscall.SIGCONT) // a stopped process would not see TERM
	}
	// What starts during the grace is left alone until its end: it may be the clean-up.
	graceEnds := time.Now().Add(grace)
	for pause := time.Millisecond; len(members) > 0 && time.Now().Before(graceEnds); pause = min(2*pause, 100*time.Millisecond) {
		time.Sleep(min(pause, time.Until(graceEnds)))
		members = hunt.members(processTable())
	}
	// A process can fork and exit between the listing of the table and the reading of its entry, so
	// one empty look proves nothing.
	for empty, patience := 0, time.Now().Add(killPatience); empty < 2 && time.Now().Before(patience); {
		for _, member := range members {
			member.signal(syscall.SIGKILL)
		}
		time.Sleep(2 * time.Millisecond)
		members = hunt.members(processTable())
		if len(members) == 0 {
			empty++
		}
	}
	for _, member := range members {
		survivors = append(survivors, member.pid)
	}
	return signalled, survivors
}

// A hunt follows a tree from one look at the process table to the next.
type hunt struct {
	tree      Tree
	known     map[identity]bool
	groupGone bool // its id may now be another's
}

// members picks those that bear the mark, are in the leader's group, were members before, or
// descend from any of these. Parents come before their children where the table allows.
func (h *hunt) members(table []entry) []entry {
	if h.tree.Born != 0 && len(h.known) == 0 {
		h.groupGone = true
		for _, e := range table {
			h.groupGone = h.groupGone && e.identity != identity{h.tree.Leader, h.tree.Born}
		}
	}
	var members []entry
	children, groupSeen := map[int][]entry{}, false
	for _, e := range table {
		inGroup := !h.groupGone && h.tree.Leader != 0 && e.group == h.tree.Leader
		groupSeen = groupSeen || inGroup
		if inGroup || h.known[e.identity] || (e.mark != 0 && e.mark == h.tree.Mark) {
			members = append(members, e)
		} else {
			children[e.parent] = append(children[e.parent], e)
		}
	}
	h.groupGone = !groupSeen
	for i := 0; i < len(members); i++ {
		h.known[members[i].identity] = true
		members = append(members, children[members[i].pid]...)
	}
	return members
}

func (i identity) signal(signal syscall.Signal) {
	if now, live := readEntry(i.pid); live && now.identity == i {
		_ = syscall.Kill(i.pid, signal) // a failure shows as a survivor
	}
}

var lastTable struct {
	sync.Mutex
	begun   time.Time
	entries []entry
}

// processTable lists the other live processes as of no earlier than the call. Callers share a
// reading, so that cancelling a thousand tasks does not read a thousand entries a thousand times.
func processTable() []entry {
	asked := time.Now()
	lastTable.Lock()
	defer lastTable.Unlock()
	if !lastTable.begun.After(asked) {
		lastTable.begun, lastTable.entries = time.Now(), nil
		self := os.Getpid()
		for _, pid := range listProcesses() {
			if e, live := readEntry(pid); live && pid != self {
				e.mark = readMark(pid)
				lastTable.entries = append(lastTable.entries, e)
			}
		}
	}
	return lastTable.entries
}
