package child

import (
	"errors"
	"syscall"
)

// Alive reports whether a process, which may be another user's, still runs. One that was killed but not yet reaped does not.
func Alive(pid int) bool {
	return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) && !isZombie(pid)
}
