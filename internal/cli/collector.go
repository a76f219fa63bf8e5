//go:build unix

package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// paceCollector lets a server's heap grow by about 25 MB and a quarter between collections, unless GOGC
// is set. By Go's own rule a small heap is collected many times a second, and a large one doubles.
// The ballast is never touched, so it takes no memory.
func paceCollector() (release func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	ballast := make([]byte, 100<<20)
	debug.SetGCPercent(25)
	return func() { runtime.KeepAlive(ballast) }
}
