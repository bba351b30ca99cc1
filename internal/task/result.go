package task

import (
	"errors"
	"maps"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
)

// ResultOf returns a result with the key changed for a change set. In diff mode it also has a list of diffs, one for each changed object.
// It adds those objects to the task's `changes`, so call it only once for a change.
func (t *Task) ResultOf(changes apply.ChangeSet) ansible.Result {
	t.ListChanges(changes)
	result := ansible.Result{"changed": false}
	for _, change := range changes.Changed() {
		t.AddChange(result, change.Title(), change.Before, change.After)
	}
	return result
}

// AddChange marks a result as changed. In diff mode it also appends to the result's list of diffs.
func (t *Task) AddChange(result ansible.Result, title string, before, after map[string]any) {
	result["changed"] = true
	if t.Diff {
		diffs, _ := result["diff"].([]ansible.Diff)
		result["diff"] = append(diffs, ansible.ObjectDiff(title, before, after))
	}
}

// ResultOfOne is like ResultOf for a module that changes one thing. Its diff is a single one, and not a list.
// It adds nothing to the task's `changes`.
func (t *Task) ResultOfOne(changed bool, title string, before, after map[string]any) ansible.Result {
	result := ansible.Result{"changed": changed}
	if changed && t.Diff {
		result["diff"] = ansible.ObjectDiff(title, before, after)
	}
	return result
}

// ResultOfUpdate is like ResultOfOne for an object that already existed.
// In diff mode it always has a diff, because playbooks read that key even if nothing changed.
func (t *Task) ResultOfUpdate(change *apply.Change) ansible.Result {
	title := change.Title()
	if !t.TextDiff && !t.Plan {
		title = "" // As in kubernetes.core, a diff that a playbook may compare has only before and after.
	}
	return t.EnsureDiff(t.ResultOfOne(change.Changed, title, change.Before, change.After))
}

// EnsureDiff adds an empty diff to a result that has none, if the task runs in diff mode. It returns the same result.
func (t *Task) EnsureDiff(result ansible.Result) ansible.Result {
	if t.Diff && result["diff"] == nil {
		result["diff"] = map[string]any{}
	}
	return result
}

// renderDiff turns the two states in each of a result's diffs into YAML text.
func (t *Task) renderDiff(result ansible.Result) {
	switch diff := result["diff"].(type) {
	case ansible.Diff:
		result["diff"] = diff.AsText(&t.Mask)
	case []ansible.Diff:
		texts := make([]map[string]any, len(diff))
		for i := range diff {
			texts[i] = diff[i].AsText(&t.Mask)
		}
		result["diff"] = texts
	}
}

// MarkFailed marks a result as failed, and adds the keys that describe the error.
// It also masks the result's stderr, where a command that failed may have printed a secret.
func (t *Task) MarkFailed(result ansible.Result, err error) {
	result["failed"] = true
	maps.Copy(result, t.DescribeError(err))
	if stderr, ok := result["stderr"].(ansible.Output); ok {
		stdout, _ := result["stdout"].(ansible.Output)
		result.WithOutput(string(stdout), t.Masked(string(stderr)))
	}
}

// DescribeError returns the keys by which playbooks tell one failure from another:
// msg, hint if the error has one, and reason if it came from the API server.
func (t *Task) DescribeError(err error) ansible.Result {
	failure := ansible.Result{"msg": t.Message(err.Error())}
	if hint := notice.HintOf(err); hint != "" {
		failure["hint"] = t.Message(hint)
	}
	var apiErr apierrors.APIStatus
	if errors.As(err, &apiErr) {
		failure["reason"] = http.StatusText(int(apiErr.Status().Code))
	}
	return failure
}

// NullIfEmpty returns the value for a result key that is null when it has no text.
func NullIfEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// StatusKeys returns the keys status and error, in which playbooks find the HTTP status code of an error from the API server.
// It returns nil for any other error.
func StatusKeys(err error) ansible.Result {
	statusErr, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return nil
	}
	return ansible.Result{"status": statusErr.ErrStatus.Code, "error": statusErr.ErrStatus.Code}
}
