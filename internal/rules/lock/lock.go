// Package lock decides who holds which locks. It does no I/O: a Table is rebuilt from the claims
// that unfinished requests carry.
package lock

import "slices"

// A Lock is a global lock (no target), a named lock on a target, or an exclusive one (no name).
type Lock struct {
	Name   string
	Target string
	Limit  int
	Units  int // of a lock pool, whose capacity is then the limit; 0 for any other lock
}

// A Claim is one request's hold on its locks, or its wait for them.
type Claim struct {
	Request int64
	Run     int64
	Locks   []Lock
	Above   []int64 // the ancestors that hold locks, nearest first
	Arrival int64
	Held    bool
	Paused  bool // on hold, so passed over
	NoWait  bool
	// Unknown says that the holder's record cannot be read. It may hold any lock, so none is granted until it leaves.
	Unknown bool
}

func (c *Claim) descendsFrom(request int64) bool { return slices.Contains(c.Above, request) }

// An Outcome is what became of a claim.
type Outcome int

// The outcomes.
const (
	Waits Outcome = iota
	Granted
	Refused // it would have had to wait, and may not
	Deadlocked
	Oversized // it takes more units of a pool than there are
)

// A Verdict tells a request about its claim.
type Verdict struct {
	Request, Run int64
	Outcome      Outcome
	Arrival      int64
	Lock         Lock    // unless granted, one that it could not get
	Rivals       []int64 // if refused or deadlocked, the runs in its way
}
