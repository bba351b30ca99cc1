//go:build integration

package tests

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

// play is one run of ansible-playbook, with KUBECONFIG set, an empty HOME and a namespace in the variable ns.
//
//	output := play{File: "testdata/x.yml", Args: []string{"--check"}}.pass(t)
//	wantText(t, output, "changed=0")
type play struct {
	File      string            // a playbook, relative to this folder
	Text      string            // or the playbook itself
	Command   []string          // or another program and its arguments: ansible-doc, or an absolute path
	Args      []string          // further arguments
	Vars      map[string]any    // extra variables; ns is a fresh namespace unless given here
	Env       map[string]string // an empty value removes the variable
	Inventory string            // INI text; by default there is only the implicit localhost
	Ansible   string            // testenv.Newest by default
	Race      bool              // use the program that is built with the race detector
	Limit     time.Duration     // defaultLimit by default
}

const defaultLimit = 6 * time.Minute

// pass runs the play, expects success, and returns stdout and stderr together.
func (p play) pass(t *testing.T) string {
	t.Helper()
	output, code := p.start(t).wait(t)
	if code != 0 {
		t.Fatalf("the run ended with status %d:\n%s", code, output)
	}
	return output
}

// fail runs the play, expects failure, and returns stdout and stderr together.
func (p play) fail(t *testing.T) string {
	t.Helper()
	output, code := p.start(t).wait(t)
	if code == 0 {
		t.Fatalf("the run should have failed:\n%s", output)
	}
	return output
}

// start runs the play in the background, at most until the test ends.
func (p play) start(t *testing.T) *running {
	t.Helper()
	ansible := p.environment(t)
	command := p.Command
	if command == nil {
		command = p.playbookCommand(t)
	}
	return launch(t, cmp.Or(p.Limit, defaultLimit), func(ctx context.Context) *exec.Cmd {
		cmd := ansible.Command(ctx, command[0], command[1:]...)
		cmd.Args = append(cmd.Args, p.Args...)
		return cmd
	})
}

func (p play) environment(t *testing.T) testenv.Ansible {
	t.Helper()
	build := installed
	env := map[string]string{}
	if p.Race {
		build = installedWithRace
		env["GORACE"] = "atexit_sleep_ms=0 log_path=" + raceLog(t)
	}
	maps.Copy(env, p.Env)
	return testenv.Ansible{
		Toolset:     cmp.Or(p.Ansible, testenv.Newest),
		Home:        t.TempDir(),
		Collections: build(t).Collections,
		Kubeconfig:  testcluster.Kubeconfig(t),
		Env:         env,
	}
}

func (p play) playbookCommand(t *testing.T) []string {
	t.Helper()
	playbook, err := filepath.Abs(p.File)
	if err != nil {
		t.Fatal(err)
	}
	if p.Text != "" {
		playbook = tempFile(t, "playbook.yml", p.Text)
	}

	vars := map[string]any{}
	maps.Copy(vars, p.Vars)
	if vars["ns"] == nil {
		vars["ns"] = testcluster.Namespace(t)
	}
	encoded, err := json.Marshal(vars)
	if err != nil {
		t.Fatal(err)
	}

	return []string{
		"ansible-playbook", playbook,
		"--extra-vars", "@" + tempFile(t, "vars.json", string(encoded)),
		"--inventory", tempFile(t, "inventory.ini", p.Inventory),
	}
}

// raceLog returns where the race detector should report, since the engine has no stderr, and fails the test if it does.
func raceLog(t *testing.T) string {
	t.Helper()
	prefix := filepath.Join(t.TempDir(), "race")
	t.Cleanup(func() {
		reports, _ := filepath.Glob(prefix + ".*")
		for _, path := range reports {
			report, _ := os.ReadFile(path)
			t.Errorf("the race detector reported:\n%s", report)
		}
	})
	return prefix
}

// tempFile writes a file that lasts as long as the test, and returns its path.
func tempFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// socketDir is a t.TempDir whose path is short enough to hold a socket.
func socketDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "s") //nolint:usetesting // TempDir puts the test's name in the path.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
