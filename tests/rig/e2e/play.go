package e2e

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

// DefaultLimit is how long a Play may run unless it sets its own Limit.
const DefaultLimit = 6 * time.Minute

// Play describes one run of ansible-playbook, or of another command in the same environment.
// The run has KUBECONFIG set and an empty HOME, and a playbook gets a fresh namespace in the variable ns.
//
//	output := e2e.Play{File: "../testdata/x.yml", Args: []string{"--check"}}.Pass(t)
//	e2e.WantText(t, output, "changed=0")
type Play struct {
	File      string            // the path of a playbook, relative to the test's package
	Text      string            // the text of a playbook, in place of File
	Command   []string          // a command in place of a playbook: one of Ansible's, such as ansible-doc, or an absolute path
	Args      []string          // further arguments
	Vars      map[string]any    // extra variables; ns is a fresh namespace unless it is given here
	Env       map[string]string // environment variables; an empty value removes the variable
	Inventory string            // INI text; by default there is only the implicit localhost
	Ansible   string            // the toolset to run; testenv.Newest by default
	Race      bool              // use the binary that is built with the race detector
	Limit     time.Duration     // how long the run may take; DefaultLimit by default
}

// InDirectory returns a Play that runs a command with dir as its working directory.
func InDirectory(dir string, env map[string]string, command ...string) Play {
	return Play{Command: append([]string{"/bin/sh", "-c", `cd "$0" && exec "$@"`, dir}, command...), Env: env}
}

// EmptyHome returns the Env of a user who has an empty home directory and has set no collections path.
func EmptyHome(t *testing.T) map[string]string {
	t.Helper()
	return map[string]string{"HOME": t.TempDir(), "ANSIBLE_COLLECTIONS_PATH": ""}
}

// Pass runs the play, expects success, and returns stdout and stderr together.
func (p Play) Pass(t *testing.T) string {
	t.Helper()
	output, code := p.Start(t).Wait(t)
	if code != 0 {
		t.Fatalf("the run ended with status %d:\n%s", code, output)
	}
	return output
}

// Fail runs the play, expects failure, and returns stdout and stderr together.
func (p Play) Fail(t *testing.T) string {
	t.Helper()
	output, code := p.Start(t).Wait(t)
	if code == 0 {
		t.Fatalf("the run should have failed:\n%s", output)
	}
	return output
}

// Start runs the play in the background. It is stopped when the test ends.
func (p Play) Start(t *testing.T) *Process {
	t.Helper()
	ansible := p.Environment(t)
	command := p.Command
	if command == nil {
		command = p.PlaybookCommand(t)
	}
	return Launch(t, cmp.Or(p.Limit, DefaultLimit), func(ctx context.Context) *exec.Cmd {
		cmd := ansible.Command(ctx, command[0], command[1:]...)
		cmd.Args = append(cmd.Args, p.Args...)
		return cmd
	})
}

// Environment returns the Ansible that the play runs, with a new home directory and the installed collections.
func (p Play) Environment(t *testing.T) testenv.Ansible {
	t.Helper()
	build := Installed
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

// PlaybookCommand writes the play's playbook, variables and inventory to files, and returns the command that runs them.
func (p Play) PlaybookCommand(t *testing.T) []string {
	t.Helper()
	playbook, err := filepath.Abs(p.File)
	if err != nil {
		t.Fatal(err)
	}
	if p.Text != "" {
		playbook = TempFile(t, "playbook.yml", p.Text)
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
		"--extra-vars", "@" + TempFile(t, "vars.json", string(encoded)),
		"--inventory", TempFile(t, "inventory.ini", p.Inventory),
	}
}

// raceLog returns a path prefix for the race detector's reports, and fails the test at its end if there are any.
// The reports need a file because nothing shows the engine's stderr.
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
