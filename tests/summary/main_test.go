//go:build integration

// Package summary tests the callback kubeplay.core.summary and `kubeplay plan`.
// Its playbooks use kubeplay's action with a stub in place of the engine, so it needs no cluster.
package summary

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kubeplay/internal/plan"
	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// project is a copy of testdata, which is both the home and the working directory of an Ansible.
type project struct{ testenv.Ansible }

func newProject(t *testing.T, toolset string) project {
	t.Helper()
	dir := t.TempDir()
	testfaults.Must(t, os.CopyFS(dir, os.DirFS("testdata")))
	env := map[string]string{"ANSIBLE_CONFIG": filepath.Join(dir, "ansible.cfg")}
	return project{testenv.Ansible{Toolset: toolset, Home: dir, Env: env}}
}

func (p project) start(t *testing.T, executable string, args ...string) *e2e.Process {
	t.Helper()
	return e2e.Launch(t, e2e.DefaultLimit, func(ctx context.Context) *exec.Cmd { return p.Command(ctx, executable, args...) })
}

// startPlan starts `kubeplay plan` with both outputs, which hold an earlier plan.
func (p project) startPlan(t *testing.T, args ...string) *e2e.Process {
	t.Helper()
	testfaults.File(t, p.Home, "plan.json", `{"format": 1, "complete": true}`)
	testfaults.File(t, p.Home, "plan.md", "an earlier plan")
	args = slices.Concat([]string{"plan", "--json", "plan.json"}, args, []string{"--markdown=plan.md"})
	return p.start(t, e2e.Installed(t).Binary, args...)
}

// plan runs `kubeplay plan`, expects an exit code, and returns the output.
func (p project) plan(t *testing.T, wantCode int, args ...string) string {
	t.Helper()
	output, code := p.startPlan(t, args...).Wait(t)
	if code != wantCode {
		t.Fatalf("the exit code is %d, want %d:\n%s", code, wantCode, output)
	}
	return output
}

func (p project) read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(p.Home, name))
	testfaults.Must(t, err)
	return string(data)
}

// wantReport fails the test unless plan.json has exactly these entries, one on each line.
func (p project) wantReport(t *testing.T, want string) {
	t.Helper()
	report, err := plan.Read(filepath.Join(p.Home, "plan.json"))
	testfaults.Must(t, err)
	var lines []string
	for _, c := range report.Changes {
		line := fmt.Sprintf("%s: %s %s, %s: %s, done=%t", c.Cluster, c.Action, c.Name, c.Host, c.Task, c.Done)
		lines = append(lines, strings.TrimSuffix(line, ", done=false"))
	}
	for _, hidden := range report.Hidden {
		lines = append(lines, fmt.Sprintf("hidden %s: %s: %d", hidden.Host, hidden.Task, hidden.Count))
	}
	for _, note := range report.Unknown {
		lines = append(lines, fmt.Sprintf("unknown %s: %s: %s", note.Host, note.Task, note.Reason))
	}
	for _, note := range report.Failures {
		lines = append(lines, fmt.Sprintf("failed %s: %s: %s", note.Host, note.Task, note.Reason))
	}
	lines = append(lines, fmt.Sprintf("other %d, ignored %d", report.OtherChanges, report.IgnoredFailures))
	if got := strings.Join(lines, "\n"); got != strings.TrimSpace(want) {
		t.Errorf("plan.json has:\n%s\nwant:%s", got, want)
	}
}

// wantIncomplete fails the test unless both files are marked as incomplete, for this reason.
func (p project) wantIncomplete(t *testing.T, reason string) {
	t.Helper()
	e2e.WantText(t, p.read(t, "plan.json"), `"complete": false`, reason)
	e2e.WantText(t, p.read(t, "plan.md"), "## Plan: incomplete", reason)
}
