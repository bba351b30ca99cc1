package child

import (
	"os"
	"slices"
)

// process is what the system tells of a running process.
type process struct {
	parent    int
	arguments []string
	// forked is set if the process has not called exec since its fork.
	forked bool
}

// Caller returns the process ID of the script, shell or other command that ran this one. It looks past the processes that may end
// as soon as this one does: the subshells of $(...) and of a pipeline, and wrappers such as timeout and sudo.
// Those are returned in between, since a subshell in the background may also outlive its script.
func Caller() (caller int, between []int) { return callerOf(os.Getppid(), os.Args, readProcess) }

// callerOf walks up from pid past subshells, and past wrappers whose arguments end with command.
func callerOf(pid int, command []string, read func(pid int) (process, bool)) (caller int, between []int) {
	for {
		current, known := read(pid)
		if !known || current.parent == 0 {
			return pid, between
		}
		parent, known := read(current.parent)
		isSubshell := known && current.forked && slices.Equal(current.arguments, parent.arguments)
		extra := len(current.arguments) - len(command)
		isWrapper := extra > 0 && slices.Equal(current.arguments[extra:], command)
		if !isSubshell && !isWrapper {
			return pid, between
		}
		between = append(between, pid)
		pid = current.parent
	}
}
