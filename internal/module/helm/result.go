package helm

import (
	"cmp"
	"maps"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/yaml"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/helm"
	"kubeplay/internal/helm/program"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
)

// helmResult has the keys in which playbooks look for the helm program's work.
func (o helmProgramOptions) helmResult(command *program.Command, stdout, stderr string) ansible.Result {
	return ansible.Result{"command": command.Line(cmp.Or(o.BinaryPath, "helm"))}.WithOutput(stdout, stderr)
}

// helmOutput is helmResult with an exit code.
func (o helmProgramOptions) helmOutput(t *task.Task, command *program.Command, output program.Output) ansible.Result {
	return o.helmResult(command, t.Masked(output.Stdout), t.Message(output.Stderr)).With("rc", output.Code)
}

// helmFailure reports an error as the helm program would have.
func (o helmProgramOptions) helmFailure(t *task.Task, command *program.Command, err error) (ansible.Result, error) {
	output, err := program.Failure(err)
	return o.helmOutput(t, command, output), err
}

// helmDiff shows each object that differs between two manifests, with Secrets masked.
func helmDiff(before, after string) (string, error) {
	var titles []string
	states := map[string]*[2]map[string]any{}
	for side, manifest := range []string{before, after} {
		objects, err := helm.Objects(manifest)
		if err != nil {
			return "", err
		}
		for _, object := range objects {
			title := apply.Title(object)
			if states[title] == nil {
				titles = append(titles, title)
				states[title] = &[2]map[string]any{}
			}
			states[title][side] = object.Object
		}
	}
	var prepared strings.Builder
	for _, title := range titles {
		prepared.WriteString(unifiedDiff(title, states[title][0], states[title][1]))
	}
	return prepared.String(), nil
}

func unifiedDiff(title string, before, after map[string]any) string {
	before, after = redact.Secret(before, after)
	diff := difflib.UnifiedDiff{A: yamlLines(before), B: yamlLines(after), FromFile: "before: " + title, ToFile: "after: " + title, Context: 3}
	text, _ := difflib.GetUnifiedDiffString(diff) // It writes to memory.
	return text
}

func yamlLines(object map[string]any) []string {
	if object == nil {
		return nil
	}
	text, _ := yaml.Marshal(object) // It was read from YAML.
	return difflib.SplitLines(strings.TrimSuffix(string(text), "\n"))
}

// resultOfLogin is resultOfOne without the fields that are not set. Of the passwords it shows only that they differ.
func resultOfLogin(t *task.Task, changed bool, title string, before, after map[string]any) ansible.Result {
	same := before["password"] == after["password"]
	for label, fields := range map[string]map[string]any{"*** (before)": before, "*** (after)": after} {
		maps.DeleteFunc(fields, func(key string, value any) bool { return value == "" || value == false || key == "password" && same })
		if fields["password"] != nil {
			fields["password"] = label
		}
	}
	return t.ResultOfOne(changed, title, before, after)
}
