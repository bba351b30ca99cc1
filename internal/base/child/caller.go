package child

import (
	"os"
	"slices"
)

// process is what the system tells of a running process.
type process struct {
	parent    int
	arguments []string
	// forked is set if the process has run no program of its own since its fork.
	forked bool
}

// Caller returns the process ID of the script, shell or program that ran this one. It looks past the processes that end
// as soon as this one does: the subshells of $(...) and of a pipeline, and wrappers such as timeout and sudo.
func Caller() int { return callerOf(os.Getppid(), os.Args, readProcess) }

func callerOf(pid int, command []string, read func(pid int) (process, bool)) int {
	for {
		current, known := read(pid)
		if !known || current.parent == 0 {
			return pid
		}
		parent, known := read(current.parent)
		isSubshell := known && current.forked && slices.Equal(current.arguments, parent.arguments)
		extra := len(current.arguments) - len(command)
		isWrapper := extra > 0 && slices.Equal(current.arguments[extra:], command)
		if !isSubshell && !isWrapper {
			return pid
		}
		pid = current.parent
	}
}
