package footprint

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// unmapProgram lets go of the pages of the program's own file. Linux maps them in
// long runs around each one that is touched, so most were never used. They stay
// in the system's cache, from where those that are needed come back.
func unmapProgram() {
	program, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps") // Without it there is nothing to do.
	for _, r := range untouchedRanges(string(mappings), program) {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, r.from, r.to-r.from, syscall.MADV_DONTNEED)
	}
}

type addresses struct{ from, to uintptr }

// untouchedRanges lists the read-only mappings of a file that have no private copy
// of a page, which a loader or a debugger may have made and would be lost.
func untouchedRanges(smaps, file string) (ranges []addresses) {
	var current addresses
	for line := range strings.Lines(smaps) {
		if size, ok := strings.CutPrefix(line, "Anonymous:"); ok {
			if current.to != 0 && strings.TrimSpace(size) == "0 kB" {
				ranges = append(ranges, current)
			}
			current = addresses{}
		} else if strings.HasSuffix(line, " "+file+"\n") {
			var mode string
			if _, err := fmt.Sscanf(line, "%x-%x %s", &current.from, &current.to, &mode); err != nil || strings.Contains(mode, "w") {
				current = addresses{}
			}
		}
	}
	return ranges
}
