package helm

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/helm"
	"kubeplay/internal/helm/helmcli"
	"kubeplay/internal/task"
)

// commandResult returns the keys command, stdout and stderr, in which playbooks look for what the helm command did.
func (o binaryOptions) commandResult(command *helmcli.Command, stdout, stderr string) ansible.Result {
	return ansible.Result{"command": command.Line(cmp.Or(o.BinaryPath, "helm"))}.WithOutput(stdout, stderr)
}

// outputResult is like commandResult for a command that has an exit code. It masks the command's output.
func (o binaryOptions) outputResult(t *task.Task, command *helmcli.Command, output helmcli.Output) ansible.Result {
	return o.commandResult(command, t.Masked(output.Stdout), t.Message(output.Stderr)).With("rc", output.Code)
}

// failure returns the result and the error with which the helm command would have reported err.
func (o binaryOptions) failure(t *task.Task, command *helmcli.Command, err error) (ansible.Result, error) {
	output, err := helmcli.Failure(err)
	return o.outputResult(t, command, output), err
}

// listChanges adds a session's changes to the result's `changes`. In diff mode it returns their unified diffs.
func listChanges(t *task.Task, changes []helm.Change) string {
	var diffs strings.Builder
	for _, change := range changes {
		before := helm.Content(change.Before)
		after := helm.Content(change.After)
		t.ListChange(actionOf(change), change.Object(), before, after)
		if t.Diff {
			diffs.WriteString(titledDiff(t, apply.Title(change.Object()), before, after))
		}
	}
	return diffs.String()
}

func actionOf(change helm.Change) task.ChangeAction {
	switch {
	case change.Before == nil:
		return task.Create
	case change.After == nil:
		return task.Delete
	case change.Recreated():
		return task.Recreate
	}
	return task.Update
}

// titledDiff returns the unified diff between two states of an object, under a header with its title.
func titledDiff(t *task.Task, title string, before, after map[string]any) string {
	return fmt.Sprintf("--- before: %s\n+++ after: %[1]s\n%s", title, t.ChangeDiff(before, after))
}

// releaseFailure is like failure for an operation on a release. Its result also says what the operation changed before it failed.
func (o binaryOptions) releaseFailure(t *task.Task, session *helm.Session, command *helmcli.Command, err error) (ansible.Result, error) {
	if session.Wrote() {
		listChanges(t, session.Changes())
	}
	result, err := o.failure(t, command, err)
	return result.With("changed", session.Wrote()), err
}

// resultOfLogin is like Task.ResultOfOne for the fields of a stored login, which it modifies.
// The diff leaves out the fields that are not set, and shows of the passwords only that they differ.
func resultOfLogin(t *task.Task, changed bool, title string, before, after map[string]any) ansible.Result {
	samePassword := before["password"] == after["password"]
	prepare := func(fields map[string]any, placeholder string) {
		maps.DeleteFunc(fields, func(_ string, value any) bool { return value == "" || value == false })
		if samePassword {
			delete(fields, "password")
		}
		if fields["password"] != nil {
			fields["password"] = placeholder
		}
	}
	prepare(before, "*** (before)")
	prepare(after, "*** (after)")
	return t.ResultOfOne(changed, title, before, after)
}
