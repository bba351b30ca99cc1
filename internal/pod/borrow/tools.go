package borrow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kubeplay/internal/base/shell"
)

// standInPython is what interpreter discovery finds in a container with no Python. Ansible may keep that result for days,
// so it can't be the borrowed Python's real path, which changes when the container restarts.
const standInPython = "/usr/bin/python3"

// discovery matches the end of the script with which Ansible looks for Python, and captures its searches.
var discovery = regexp.MustCompile(`echo FOUND; (command -v .*); echo ENDFOUND`)

// asyncLauncher is the program that starts Ansible's async wrapper. The wrapper runs its module with the words of the module's
// first line, so this puts the borrowed Python there. Its arguments are those words, and then the wrapper's command line.
const asyncLauncher = `import os, sys
python, arguments = sys.argv[1], sys.argv[2:]
wrapper = [word.endswith("async_wrapper.py") for word in arguments].index(True)
with open(arguments[wrapper + 3], "rb+") as module:
    first, rest = module.readline(), module.read()
    if first.startswith(b"#!") and b"python" in first:
        module.seek(0)
        module.write(b"#!" + os.fsencode(python) + b"\n" + rest)
        module.truncate()
os.execv(python.split()[0], python.split() + arguments)`

// tools implements host.Tools. It uses what the target has, and borrowed programs for the rest.
type tools struct {
	// shell is the path of the shell that Ansible expects.
	shell string
	// raw is set if the command is the user's own, and must stay as it is.
	raw    bool
	target targetContents
	// borrowed is empty if the step needs nothing that the target lacks.
	borrowed programs
}

// Argv implements host.Tools. Each missing tool becomes a function of the shell, which no child inherits.
func (t tools) Argv(argv []string) []string {
	if t.borrowed.Python == nil || t.target.runsAnsiblesScripts() {
		return argv
	}
	shellWords := argv[:1]
	if !t.target.hasShell {
		shellWords = t.borrowed.Tools["sh"]
	}
	var functions strings.Builder
	for _, name := range t.target.missing {
		if words := t.borrowed.Tools[name]; len(words) > 0 {
			fmt.Fprintf(&functions, `%s() { %s "$@"; }; `, name, shell.Join(words))
		}
	}
	return slices.Concat(shellWords, []string{"-c", functions.String() + argv[2]}, argv[3:])
}

// Script implements host.Tools. Where it changes a command, it also drops the command's own shell, which would lack the functions.
func (t tools) Script(command string) string {
	script, wrapped := unwrap(t.shell, command)
	if t.raw || !wrapped {
		return command
	}
	if found := discovery.FindStringSubmatch(script); found != nil {
		anyFound := strings.ReplaceAll(found[1], "; ", " || ")
		return strings.Replace(script, "echo ENDFOUND", "{ "+anyFound+"; } >/dev/null || echo "+standInPython+"; echo ENDFOUND", 1)
	}
	if t.borrowed.Python == nil {
		return command
	}
	call, runsPython := parsePythonCall(script)
	if !runsPython {
		return script
	}
	python := t.borrowed.Python
	if strings.Contains(call.rest, "async_wrapper.py") {
		python = slices.Concat(python, []string{"-c", asyncLauncher, strings.Join(python, " ")})
	}
	withBorrowed := call.environment + shell.Join(python) + call.rest
	return fmt.Sprintf("if %s; then %s\nelse %s\nfi", ownPythonTest(call.interpreter), script, withBorrowed)
}
