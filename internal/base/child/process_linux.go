package child

import (
	"bytes"
	"fmt"
	"os"
	"strings"
)

// forkedWithoutExec is the kernel's PF_FORKNOEXEC.
const forkedWithoutExec = 0x40

func readProcess(pid int) (p process, known bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return p, false
	}
	var skipped string
	var flags uint64
	// The fields follow the name, which may hold anything: state, parent, group, session, terminal, its group, flags.
	fields := string(stat[bytes.LastIndexByte(stat, ')')+1:])
	if _, err := fmt.Sscan(fields, &skipped, &p.parent, &skipped, &skipped, &skipped, &skipped, &flags); err != nil {
		return p, false
	}
	commandLine, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	p.arguments = strings.Split(strings.TrimSuffix(string(commandLine), "\x00"), "\x00")
	p.forked = flags&forkedWithoutExec != 0
	return p, err == nil
}
