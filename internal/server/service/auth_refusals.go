package service

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// badTokensPerMinute keeps those who have no good token from filling the database.
const badTokensPerMinute = 60

// A badTokenCounter counts calls with no good token.
type badTokenCounter struct {
	mu       sync.Mutex
	minute   time.Time
	admitted int
	skipped  int
}

// admit reports whether a call is to be recorded, and how many were not since the last that was.
func (l *badTokenCounter) admit(now time.Time) (admitted bool, skipped int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if minute := now.Truncate(time.Minute); !minute.Equal(l.minute) {
		l.minute, l.admitted = minute, 0
	}
	if l.admitted == badTokensPerMinute {
		l.skipped++
		return false, 0
	}
	l.admitted++
	skipped, l.skipped = l.skipped, 0
	return true, skipped
}

func (s *Auth) auditBadToken(ctx context.Context, was access.Caller, from string, problem *wire.Problem) {
	admitted, skipped := s.badTokens.admit(s.store.Now())
	if !admitted {
		return
	}
	record := wire.AuditRecord{
		Actor: was.String(), Action: "authenticate", Object: "*", Detail: "from " + from + ": " + problem.Detail,
	}
	if was.TokenID != "" {
		record.Object = "tokens/" + was.TokenID
	}
	if skipped > 0 {
		record.Detail += fmt.Sprintf(" (after %d such calls that were not recorded)", skipped)
	}
	if err := s.store.AuditDenial(context.WithoutCancel(ctx), record, 0); err != nil {
		s.log.Error("cannot audit a refused token", "error", err)
	}
}

// Deny audits a refusal that an interface makes itself, and returns it.
func (s *Auth) Deny(ctx context.Context, caller access.Caller, call string, problem *wire.Problem) error {
	return s.deny(ctx, caller, "call", call, problem)
}
