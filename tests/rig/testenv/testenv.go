// Package testenv finds the tools that scripts/tools installs, and runs Ansible isolated from the user's own settings.
// The tests, the benchmark and the comparison share it.
package testenv

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The toolsets, which are directories of .tools, that hold an Ansible.
const (
	Newest    = "ansible-2.20"
	Oldest    = "ansible-2.16"
	Legacy    = "ansible-2.9" // on Python 3.6; it needs an install of its own
	Incumbent = "incumbent"
)

// Root returns the top directory of the repository.
func Root() string { return root }

// root is found at the start, while the working directory is still within the repository.
var root = findRoot()

// findRoot returns the nearest directory with a go.mod. The path of this source file won't do, since -trimpath removes it.
func findRoot() string {
	dir, _ := os.Getwd()
	for {
		_, err := os.Stat(filepath.Join(dir, "go.mod"))
		if err == nil || dir == filepath.Dir(dir) {
			return dir
		}
		dir = filepath.Dir(dir)
	}
}

// Bin returns the directory that holds a toolset's executables.
func Bin(toolset string) string {
	return filepath.Join(Root(), ".tools", toolset, "bin")
}

// Executable returns the path of one of a toolset's executables.
func Executable(toolset, name string) string {
	return filepath.Join(Bin(toolset), name)
}

// Ansible describes which Ansible to run, and its whole environment.
type Ansible struct {
	Toolset     string            // Newest, Oldest, Legacy or Incumbent
	Home        string            // an empty directory
	Collections string            // where kubeplay is installed; empty for the incumbent
	Kubeconfig  string            // the path of the test cluster's kubeconfig
	Env         map[string]string // set last; an empty value removes the variable
}

// Environ returns the whole environment of a run. Only PATH and TMPDIR are inherited.
func (a Ansible) Environ() []string {
	path := []string{Bin(a.Toolset), Bin("cluster"), os.Getenv("PATH")}
	env := map[string]string{
		"PATH":       strings.Join(path, string(os.PathListSeparator)),
		"TMPDIR":     os.Getenv("TMPDIR"),
		"HOME":       a.Home,
		"LC_ALL":     "C.UTF-8",
		"KUBECONFIG": a.Kubeconfig,

		"PYTHONUNBUFFERED": "1",
		// Naming a file keeps /etc/ansible/ansible.cfg out.
		"ANSIBLE_CONFIG":              filepath.Join(Root(), "tests", "ansible.cfg"),
		"ANSIBLE_COLLECTIONS_PATH":    a.Collections,
		"ANSIBLE_PYTHON_INTERPRETER":  filepath.Join(Bin(a.Toolset), "python"),
		"ANSIBLE_REMOTE_TMP":          filepath.Join(a.Home, ".ansible", "tmp"),
		"ANSIBLE_VAULT_PASSWORD_FILE": filepath.Join(Root(), "tests", "testdata", "vault-password"),
	}
	maps.Copy(env, a.Env)

	var environ []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if env[name] != "" {
			environ = append(environ, name+"="+env[name])
		}
	}
	return environ
}

// Command prepares one of the toolset's executables, such as ansible-playbook, or an executable given by its absolute path.
// It runs in its own process group, which gets SIGTERM when ctx is cancelled.
func (a Ansible) Command(ctx context.Context, executable string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(executable) {
		executable = filepath.Join(Bin(a.Toolset), executable)
	}
	cmd := exec.CommandContext(ctx, executable, args...)
	if _, err := os.Stat(Bin(a.Toolset)); err != nil {
		cmd.Err = fmt.Errorf("run `scripts/tools %s` first: %w", a.Toolset, err)
	}
	cmd.Env = a.Environ()
	cmd.Dir = a.Home
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}
