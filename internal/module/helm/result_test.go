package helm

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm"
	"kubeplay/internal/task"
)

func TestCommandResultStartsWithBinaryPath(t *testing.T) {
	uninstall := helmOptions{Name: "web", Purge: true}
	for path, want := range map[string]string{"": "helm uninstall", "/opt/helm": "/opt/helm uninstall"} {
		got, _ := binaryOptions{BinaryPath: path}.commandResult(uninstall.uninstallCommand(), "", "")["command"].(string)
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want it to start with %q", got, want)
		}
	}
}

func TestCommandsShowNoSecrets(t *testing.T) {
	const secret = "correct-horse"
	deploy := helmOptions{Name: "web", valuesOptions: valuesOptions{ReleaseValues: map[string]any{"password": secret}}}
	pull := helmPullOptions{ChartRef: "web", RepoUsername: "a", RepoPassword: secret}
	repository := helmRepositoryOptions{Name: "web", URL: new("https://charts.example"), Username: "a", Password: secret}
	registry := helmRegistryAuthOptions{Username: "a", Password: secret}
	for _, line := range []string{
		deploy.deployCommand().Line("helm"),
		pull.command().Line("helm"),
		repository.addCommand().Line("helm"),
		registry.loginCommand("web").Line("helm"),
	} {
		if strings.Contains(line, secret) || !strings.Contains(line, "web") {
			t.Errorf("got %q", line)
		}
	}
}

func TestListChangesDiff(t *testing.T) {
	object := func(kind, name, value string) helm.Object {
		named := task.Named("v1", kind, "", name)
		named.Object["data"] = map[string]any{"key": value}
		return named
	}
	diff := listChanges(&task.Task{Request: task.Request{Diff: true}}, []helm.Change{
		{Before: object("ConfigMap", "gone", "old")},
		{Before: object("Secret", "login", "YmVmb3Jl"), After: object("Secret", "login", "YWZ0ZXIh")},
		{After: object("ConfigMap", "added", "new")},
	})
	headers := regexp.MustCompile(`(?m)^--- before: .*$`).FindAllString(diff, -1)
	want := []string{"--- before: ConfigMap gone", "--- before: Secret login", "--- before: ConfigMap added"}
	if !slices.Equal(headers, want) || !strings.Contains(diff, "-  key: old") || !strings.Contains(diff, "+  key: new") {
		t.Errorf("got:\n%s", diff)
	}
	if strings.Contains(diff, "YmVmb3Jl") || strings.Contains(diff, "YWZ0ZXIh") {
		t.Errorf("a Secret's value is shown:\n%s", diff)
	}
}

func TestResultOfLogin(t *testing.T) {
	for name, c := range map[string]struct {
		before, after map[string]any
		want          ansible.Diff
	}{
		"a new password": {
			before: map[string]any{"password": "one"},
			after:  map[string]any{"password": "two"},
			want:   ansible.Diff{Before: map[string]any{"password": "*** (before)"}, After: map[string]any{"password": "*** (after)"}},
		},
		"the same password": {
			before: map[string]any{"username": "", "password": "one"},
			after:  map[string]any{"username": "a", "password": "one", "insecure": false},
			want:   ansible.Diff{Before: map[string]any{}, After: map[string]any{"username": "a"}},
		},
	} {
		result := resultOfLogin(&task.Task{Request: task.Request{Diff: true}}, true, "", c.before, c.after)
		if diff := cmp.Diff(c.want, result["diff"]); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
