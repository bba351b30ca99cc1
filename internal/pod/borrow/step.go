package borrow

import (
	"regexp"
	"strings"

	"kubeplay/internal/base/shell"
)

// Step says what a call of the connection needs. Its zero value is the copy of a file.
type Step struct {
	// raw is set for the user's own command, which needs only a shell.
	raw bool
	// interpreter is the Python that the step runs, if any.
	interpreter string
}

// StepOf returns the step of a command that Ansible has sent for the shell at shellPath.
func StepOf(shellPath, command string) Step {
	// Ansible wraps every command in this way, except that of a raw task.
	script, wrapped := unwrap(shellPath, command)
	if !wrapped || !strings.HasSuffix(script, " && sleep 0") {
		return Step{raw: true}
	}
	call, _ := parsePythonCall(script)
	return Step{interpreter: call.interpreter}
}

// unwrap returns the script of a command of the form SHELL -c SCRIPT.
func unwrap(shellPath, command string) (script string, wrapped bool) {
	words, _ := shell.Split(command)
	if len(words) != 3 || words[0] != shellPath || words[1] != "-c" {
		return "", false
	}
	return words[2], true
}

// pythonCall is a script that starts by running Python.
type pythonCall struct {
	// environment holds the assignments before the interpreter, and rest is what follows it. Both are text for a shell.
	environment, interpreter, rest string
}

// pythonCallPattern captures the fields of a pythonCall. The interpreter may be given as `/usr/bin/env python3`.
var pythonCallPattern = regexp.MustCompile(
	`(?s)^(\s*(?:\w+=(?:[^\s'"]|'[^']*'|"[^"]*")*\s+)*)(?:[\w/]*/env )?((?:[\w./-]*/)?(?:platform-)?python[\d.]*)( .*|)$`)

// parsePythonCall splits a script that starts by running Python, and returns false for any other.
func parsePythonCall(script string) (pythonCall, bool) {
	found := pythonCallPattern.FindStringSubmatch(script)
	if found == nil {
		return pythonCall{}, false
	}
	return pythonCall{environment: found[1], interpreter: found[2], rest: found[3]}, true
}
