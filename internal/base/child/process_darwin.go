package child

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

// calledExec is the kernel's P_EXEC.
const calledExec = 0x4000

// isZombie reports false, since macOS has no /proc to ask.
func isZombie(int) bool { return false }

// readProcess describes a process through sysctl.
func readProcess(pid int) (p process, known bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return p, false
	}
	// This holds the number of arguments, the binary's path, padding, the arguments and the environment.
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return p, false
	}
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count := min(int(binary.NativeEndian.Uint32(raw)), len(words))
	return process{parent: int(info.Eproc.Ppid), arguments: words[:count], forked: info.Proc.P_flag&calledExec == 0}, true
}
