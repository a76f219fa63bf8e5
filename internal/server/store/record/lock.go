package record

import "github.com/tejun-scheduler/tejun/internal/rules/lock"

type lockClaim struct {
	Request int64      `json:"request"`
	Run     int64      `json:"run"`
	Locks   []lockName `json:"locks"`
	Above   []int64    `json:"above,omitempty"`
	Arrival int64      `json:"arrival,omitempty"`
	Held    bool       `json:"held,omitempty"`
	Paused  bool       `json:"paused,omitempty"`
	NoWait  bool       `json:"no_wait,omitempty"`
	Unknown bool       `json:"unknown,omitempty"`
}

type lockName struct {
	Name   string `json:"name,omitempty"`
	Target string `json:"target,omitempty"`
	Limit  int    `json:"limit"`
	Units  int    `json:"units,omitempty"`
}

func lockClaimOf(c *lock.Claim) *lockClaim {
	if c == nil {
		return nil
	}
	locks := each(c.Locks, func(l lock.Lock) lockName { return lockName(l) })
	return &lockClaim{c.Request, c.Run, locks, c.Above, c.Arrival, c.Held, c.Paused, c.NoWait, c.Unknown}
}

func (s *lockClaim) read() *lock.Claim {
	if s == nil {
		return nil
	}
	return &lock.Claim{
		Request: s.Request, Run: s.Run, Locks: each(s.Locks, func(l lockName) lock.Lock { return lock.Lock(l) }),
		Above: s.Above, Arrival: s.Arrival, Held: s.Held, Paused: s.Paused, NoWait: s.NoWait, Unknown: s.Unknown,
	}
}
