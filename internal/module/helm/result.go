package helm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/helm"
	"kubeplay/internal/helm/helmcli"
	"kubeplay/internal/redact"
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

// manifestDiff returns a unified diff for each object that differs between two manifests, with Secrets masked.
func manifestDiff(before, after string) (string, error) {
	objectsBefore, err := helm.Objects(before)
	if err != nil {
		return "", err
	}
	objectsAfter, err := helm.Objects(after)
	if err != nil {
		return "", err
	}
	beforeByTitle := byTitle(objectsBefore)
	afterByTitle := byTitle(objectsAfter)
	var diff strings.Builder
	seen := map[string]bool{}
	for _, object := range slices.Concat(objectsBefore, objectsAfter) {
		title := apply.Title(object)
		if !seen[title] {
			seen[title] = true
			diff.WriteString(unifiedDiff(title, beforeByTitle[title], afterByTitle[title]))
		}
	}
	return diff.String(), nil
}

// byTitle returns the content of each object by its kind, namespace and name.
func byTitle(objects []*unstructured.Unstructured) map[string]map[string]any {
	contents := map[string]map[string]any{}
	for _, object := range objects {
		contents[apply.Title(object)] = object.Object
	}
	return contents
}

// unifiedDiff returns the diff between two states of an object as YAML, with a Secret's values masked. A nil state is an absent object.
func unifiedDiff(title string, before, after map[string]any) string {
	before, after = redact.ForDiff(before, after)
	diff := difflib.UnifiedDiff{
		A:        yamlLines(before),
		B:        yamlLines(after),
		FromFile: "before: " + title,
		ToFile:   "after: " + title,
		Context:  3,
	}
	text, _ := difflib.GetUnifiedDiffString(diff) // It cannot fail, since it writes to memory.
	return text
}

// yamlLines returns an object as lines of YAML, or no lines for nil.
func yamlLines(object map[string]any) []string {
	if object == nil {
		return nil
	}
	text, _ := yaml.Marshal(object) // It cannot fail, since the object was read from YAML or JSON.
	return difflib.SplitLines(strings.TrimSuffix(string(text), "\n"))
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
