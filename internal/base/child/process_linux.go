package child

import (
	"bytes"
	"fmt"
	"os"
	"strings"
)

// forkedWithoutExec is the kernel's PF_FORKNOEXEC.
const forkedWithoutExec = 0x40

// procStat holds the fields of /proc/PID/stat that this package uses.
type procStat struct {
	state  string
	parent int
	flags  uint64
}

// readStat parses /proc/PID/stat.
func readStat(pid int) (stat procStat, err error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return stat, err
	}
	// The fields follow the name, which may hold anything: state, parent, group, session, terminal, its group, flags.
	fields := string(text[bytes.LastIndexByte(text, ')')+1:])
	var skipped string
	_, err = fmt.Sscan(fields, &stat.state, &stat.parent, &skipped, &skipped, &skipped, &skipped, &stat.flags)
	return stat, err
}

// isZombie reports whether a process has ended, and has not been reaped yet.
func isZombie(pid int) bool {
	stat, err := readStat(pid)
	return err == nil && stat.state == "Z"
}

// readProcess describes a process through /proc.
func readProcess(pid int) (p process, known bool) {
	stat, err := readStat(pid)
	if err != nil {
		return p, false
	}
	p.parent = stat.parent
	commandLine, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	p.arguments = strings.Split(strings.TrimSuffix(string(commandLine), "\x00"), "\x00")
	p.forked = stat.flags&forkedWithoutExec != 0
	return p, err == nil
}
