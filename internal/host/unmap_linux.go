package host

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// UnmapUnused lets go of the pages of this program that its start has touched. The one binary
// holds a server and every driver too, and each package's initialisation draws in the pages around
// it. Those that are needed come back from the file.
func UnmapUnused() {
	self, _ := os.Readlink("/proc/self/exe")
	mappings, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	for line := range strings.Lines(string(mappings)) {
		var from, to uintptr
		var access string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &access); err == nil {
			if start, end = 0, 0; !strings.Contains(access, "w") && strings.HasSuffix(line, " "+self+"\n") {
				start, end = from, to
			}
		} else if end != 0 && strings.Join(strings.Fields(line), " ") == "Anonymous: 0 kB" { // the loader has changed no page
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
