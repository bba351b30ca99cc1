package borrow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kubeplay/internal/base/shell"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/debug"
	"kubeplay/internal/pod/host"
)

var (
	// neededTools are the commands that Ansible's own scripts fail without.
	neededTools = []string{"cat", "chmod", "mkdir", "rm", "sleep"}
	// lentTools also has those that Ansible and the connection use if they are there.
	lentTools = append([]string{"chown", "id", "mv", "rmdir", "setsid", "stat", "uname"}, neededTools...)
)

// contentsScript prints the shell's UID and GID on one line, and then each of its arguments that is no command.
const contentsScript = `while read -r key _ id _; do case $key in Uid:|Gid:) printf '%s ' "$id";; esac; done </proc/self/status
echo
for tool; do command -v "$tool" >/dev/null || echo "$tool"; done`

// targetContents describes what the target's own image has.
type targetContents struct {
	hasShell bool
	// missing lists those of lentTools that are not known to be there.
	missing []string
	// user is the user of the target's commands, or nil if that is not known.
	user *debug.User
}

// runsAnsiblesScripts reports whether the target has all that Ansible needs besides Python.
func (c targetContents) runsAnsiblesScripts() bool {
	return c.hasShell && !slices.ContainsFunc(neededTools, func(tool string) bool { return slices.Contains(c.missing, tool) })
}

// contentsOf returns what the target has. It asks once for each run of the container, or each time if the pod can't be read.
func (l *Lender) contentsOf(ctx context.Context, s host.Session) (targetContents, error) {
	if known, found := l.contents.Load(s.InstanceKey()); found {
		return known.(targetContents), nil
	}
	contents := targetContents{missing: lentTools}
	output, err := run(ctx, s.Streamed(), append([]string{s.Shell, "-c", contentsScript, s.Shell}, lentTools...))
	_, noShell := errors.AsType[*pod.NoCommandError](err)
	switch {
	case noShell:
	case err != nil:
		return contents, err
	case output.Code != 0:
		return contents, fmt.Errorf("the shell in %s failed: %s", s.Container, describe(output))
	default:
		contents = parseContents(string(output.Stdout))
	}
	if s.Pod != nil {
		l.contents.Store(s.InstanceKey(), contents)
	}
	return contents, nil
}

// parseContents reads the output of contentsScript.
func parseContents(output string) targetContents {
	ids, missing, _ := strings.Cut(output, "\n")
	contents := targetContents{hasShell: true}
	for _, tool := range lentTools {
		if slices.Contains(strings.Fields(missing), tool) {
			contents.missing = append(contents.missing, tool)
		}
	}
	var user debug.User
	if _, err := fmt.Sscan(ids, &user.UID, &user.GID); err == nil {
		contents.user = &user
	}
	return contents
}

// ownPythonTest returns a shell command that succeeds if the target has the interpreter, or any Python 3 on its PATH.
// In the second case a missing interpreter is a mistake to report, since the borrowed Python lacks the target's packages.
func ownPythonTest(interpreter string) string {
	return "{ command -v " + shell.Quote(interpreter) + " || command -v python3; } >/dev/null 2>&1"
}

// hasPython reports whether ownPythonTest succeeds. So does a test that could not be run: the step then meets the same error,
// and no debug container is added on a guess.
func (l *Lender) hasPython(ctx context.Context, s host.Session, interpreter string) bool {
	key := s.InstanceKey() + " " + interpreter
	if _, found := l.pythons.Load(key); found {
		return true
	}
	output, err := run(ctx, s.Streamed(), []string{s.Shell, "-c", ownPythonTest(interpreter)})
	if err == nil && output.Code == 0 && s.Pod != nil {
		l.pythons.Store(key, true)
	}
	return err != nil || output.Code == 0
}

// run runs a short command.
func run(ctx context.Context, c pod.Container, argv []string) (host.Output, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*c.Client.RequestTimeout(), fmt.Errorf("%s did not respond in time", c))
	defer cancel()
	var stdout, stderr pod.Capture
	code, err := c.Exec(ctx, pod.Command{Argv: argv, Stdout: &stdout, Stderr: &stderr})
	return host.Output{Code: code, Stdout: stdout.Bytes(), Stderr: stderr.Bytes()}, err
}

// describe returns the exit code and the last line of output of a command that has failed.
func describe(output host.Output) string {
	text := strings.TrimSpace(string(output.Stdout) + string(output.Stderr))
	return fmt.Sprintf("exit code %d, %q", output.Code, text[strings.LastIndexByte(text, '\n')+1:])
}
