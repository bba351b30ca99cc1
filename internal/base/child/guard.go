package child

import (
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
)

// guardScript kills the process group $0 if its input ends without a line, as it does when this process dies.
const guardScript = `read -r line || kill -s KILL -- "-$0"`

// RunGuarded runs a command from Detached. If this process dies first, even by SIGKILL, the command dies with all its descendants.
// Linux's parent-death signal would reach only the command itself, and macOS has none.
func RunGuarded(command *exec.Cmd) error {
	if err := command.Start(); err != nil {
		return err
	}
	release, err := startGuard(command.Process.Pid)
	if err != nil {
		_ = command.Cancel()
		_ = command.Wait()
		return fmt.Errorf("cannot start the shell that guards it: %w", err)
	}
	defer release()
	return command.Wait()
}

// startGuard starts a shell that kills a process group unless release is called.
func startGuard(group int) (release func(), err error) {
	guard := exec.Command("/bin/sh", "-c", guardScript, strconv.Itoa(group)) //nolint:gosec,noctx // It must outlive this process.
	guard.Env = []string{}
	// In a session of its own, it survives a signal to this process's group.
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	return func() {
		_, _ = input.Write([]byte("\n"))
		_ = guard.Wait()
	}, nil
}
