// Package wake tells a loop that it has work.
package wake

// A Signal wakes the one goroutine that receives from it. Several that are sent before it wakes count as one.
type Signal chan struct{}

// New makes a signal.
func New() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Clear takes back a signal that nobody has received.
func (s Signal) Clear() {
	select {
	case <-s:
	default:
	}
}
