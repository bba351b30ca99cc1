package plugin

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"kubeplay/internal/pod"
	"kubeplay/internal/pod/host"
)

var (
	// tempDirCommand matches the command with which Ansible creates a task's temporary directory.
	tempDirCommand = regexp.MustCompile(`\( umask 77 && mkdir -p .*ansible-tmp-`)
	// pythonNotFound matches a shell's error for a missing Python, and captures the interpreter's path.
	pythonNotFound = regexp.MustCompile(`(\S*python[\d.]*): (?:not found|No such file|command not found)`)
)

// explainMissingShell adds the cause and the remedy to the error for a shell that was not found. It returns any other error as it is.
func (a *connectionCommand) explainMissingShell(c pod.Container, err error) error {
	missing, isMissing := errors.AsType[*pod.NoCommandError](err)
	switch {
	case !isMissing:
		return err
	case missing.Executable != a.Shell:
		return fmt.Errorf("The debug container of %s has just ended, as it does when that container restarts. "+
			"Use wait_for_connection, which adds another", c)
	}
	return fmt.Errorf("There is no shell at %s in %s, and the connection needs one. If it is elsewhere, set ansible_shell_executable. "+
		"To borrow a shell and Python from another image, set %s, such as to python:3-slim. k8s_exec runs a command without a shell",
		a.Shell, c, a.Options.debugImageVariable())
}

// explainFailure returns an error that names the cause if one of Ansible's own steps failed for lack of Python or of a writable directory.
// Ansible would report such a failure without its cause. For any other command or failure, it returns nil.
func (a *connectionCommand) explainFailure(c pod.Container, workspace host.Workspace, input []byte, output host.Output) error {
	if output.Code == 0 {
		return nil
	}
	isModule := a.runsModule(input)
	makesTempDir := tempDirCommand.Match(a.Command)
	withoutPython := "To borrow Python from another image, set " + a.Options.debugImageVariable() + ", such as to python:3-slim. " +
		"Without Python, `raw` works, and so do k8s_exec and k8s_cp from the controller"
	python := pythonNotFound.FindSubmatch(output.Stderr)
	lacksPython := isModule && output.Code == 127 && python != nil
	moduleLacksTempDir := isModule && bytes.Contains(output.Stderr, []byte("No usable temporary directory"))
	switch {
	case lacksPython && a.Options.DebugImage != "" && a.Become != nil:
		return fmt.Errorf("Python is missing from %s: there is no %s. The Python of %s cannot be combined with become, "+
			"since only the container's own user can reach it", c, python[1], a.Options.debugImageVariable())
	case lacksPython && a.Options.DebugImage != "":
		return fmt.Errorf("Python is missing from %s: there is no %s. %s stands in only for a plain path, "+
			"in a container with no Python on its PATH. Correct ansible_python_interpreter, or leave it unset",
			c, python[1], a.Options.debugImageVariable())
	case lacksPython:
		return fmt.Errorf("Python is missing from %s: there is no %s, and modules need it. If it is elsewhere, "+
			"set ansible_python_interpreter. %s. `script` works if the image has mkdir, chmod and rm", c, python[1], withoutPython)
	case workspace.ReadOnly && (makesTempDir || moduleLacksTempDir):
		return fmt.Errorf("Nothing is writable in %s, and modules need a temporary directory. Mount an emptyDir volume, or use `raw`", c)
	case makesTempDir && output.Code == 127 && workspace.NoPython:
		return fmt.Errorf("Python is missing from %s, and so are the tools that Ansible copies files with (%s). %s",
			c, bytes.TrimSpace(output.Stderr), withoutPython)
	case makesTempDir:
		return fmt.Errorf("Ansible's temporary directory cannot be made in %s: %s. Leave remote_tmp unset, or name a writable directory",
			c, bytes.TrimSpace(output.Stderr))
	}
	return nil
}

// killedCode is a shell's exit code for a process that SIGKILL has ended.
const killedCode = 128 + 9

// explainKill returns a command's stderr, with the likely causes added if it was a module that was killed.
// Ansible would report only that the module printed no JSON. This is no error, since playbooks test such a result's rc.
func (a *connectionCommand) explainKill(c pod.Container, input []byte, output host.Output) []byte {
	if output.Code != killedCode || !a.runsModule(input) {
		return output.Stderr
	}
	return fmt.Appendf(output.Stderr, "\nThe module was killed in %s, and may have done a part of its work. "+
		"That happens when a container runs out of memory or is stopped, or when another process kills the module. "+
		"Check the container's memory limit, and the pod's status.\n", c)
}

// runsModule reports whether the command runs a module, from a file or from this input.
func (a *connectionCommand) runsModule(input []byte) bool {
	return bytes.Contains(a.Command, []byte("/AnsiballZ_")) || bytes.Contains(input, []byte("_ANSIBALLZ_WRAPPER"))
}
