package plugin

import (
	"bytes"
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

// explainFailure returns an error that names the cause if one of Ansible's own steps failed for lack of Python or of a writable directory.
// Ansible would report such a failure without its cause. For any other command or failure, it returns nil.
func (a *connectionCommand) explainFailure(c pod.Container, workspace host.Workspace, output host.Output) error {
	if output.Code == 0 {
		return nil
	}
	isModule := bytes.Contains(a.Command, []byte("/AnsiballZ_")) || bytes.Contains(a.Stdin, []byte("_ANSIBALLZ_WRAPPER"))
	makesTempDir := tempDirCommand.Match(a.Command)
	const withoutPython = "Without Python, `raw` works, and so do k8s_exec and k8s_cp from the controller"
	python := pythonNotFound.FindSubmatch(output.Stderr)
	moduleLacksTempDir := isModule && bytes.Contains(output.Stderr, []byte("No usable temporary directory"))
	switch {
	case isModule && output.Code == 127 && python != nil:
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
