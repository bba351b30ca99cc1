package engine

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
)

// alive reports whether a process of ours still runs. One that was killed but not yet reaped does not.
func alive(pid int) bool {
	if syscall.Kill(pid, 0) != nil {
		return false
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil { // macOS has no /proc.
		return true
	}
	return !bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}
