// Package backoff spaces polls and retries.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

// A Pace waits longer each time, from First up to Longest, with jitter so that many do not keep step.
type Pace struct {
	First, Longest time.Duration
	last           time.Duration
}

// Wait returns the cause of ctx if that ends first.
func (p *Pace) Wait(ctx context.Context) error {
	p.last = min(max(p.First, p.last*3/2), p.Longest)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(p.last - rand.N(p.last/4)): //nolint:gosec // jitter
		return nil
	}
}

// Reset starts again from First.
func (p *Pace) Reset() { p.last = 0 }
