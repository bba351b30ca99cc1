package module

import (
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/yaml"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/helm"
	"kubeplay/internal/helm/program"
	"kubeplay/internal/redact"
)

// helmResult has the keys in which playbooks look for the helm program's work.
func (t *task) helmResult(command *program.Command, stdout, stderr string) ansible.Result {
	return ansible.Result{"command": command.Line(t.helmProgram)}.WithOutput(stdout, stderr)
}

// helmOutput is helmResult with an exit code.
func (t *task) helmOutput(command *program.Command, output program.Output) ansible.Result {
	return t.helmResult(command, t.masked(output.Stdout), t.message(output.Stderr)).With("rc", output.Code)
}

// helmFailure reports an error as the helm program would have.
func (t *task) helmFailure(command *program.Command, err error) (ansible.Result, error) {
	output, err := program.Failure(err)
	return t.helmOutput(command, output), err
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
