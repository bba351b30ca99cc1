// Package controller finds the Ansible installation on the PATH, and reads its version and settings.
package controller

import (
	"bufio"
	"bytes"
	"context"
	_ "embed" // for the probe's text
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const probeTimeout = 30 * time.Second

//go:embed probe.py
var probe string

// ErrNotFound is returned when there is no Ansible on the PATH.
var ErrNotFound = errors.New("there is no ansible-playbook on the PATH")

// Ansible is an installation of Ansible, as configured by the current directory and environment.
type Ansible struct {
	Executable    string  `json:"program"` // ansible-playbook
	Version       Version `json:"version"`
	Python        string  `json:"python"`
	PythonVersion Version `json:"python_version"`
	Library       string  `json:"library"`     // the directory of the Python package
	ConfigFile    string  `json:"config_file"` // "" if none is read

	// CollectionsPaths are the configured directories. PythonPaths are the entries of sys.path that hold collections.
	CollectionsPaths []string `json:"collections_paths"`
	PythonPaths      []string `json:"python_paths"`

	// These are the directories that Ansible searches for a plugin that is named without a collection.
	ActionPlugins     []string `json:"action_plugins"`
	ConnectionPlugins []string `json:"connection_plugins"`
	FilterPlugins     []string `json:"filter_plugins"`
	InventoryPlugins  []string `json:"inventory_plugins"`
	LookupPlugins     []string `json:"lookup_plugins"`
}

// SearchPaths lists the directories that may hold ansible_collections, in Ansible's order.
// Ansible searches the `collections` directory next to a playbook before all of these.
func (a Ansible) SearchPaths() []string {
	paths := slices.Concat(a.CollectionsPaths, a.PythonPaths)
	for i, path := range paths {
		if filepath.Base(path) == "ansible_collections" {
			paths[i] = filepath.Dir(filepath.Clean(path))
		}
	}
	return paths
}

// Find returns the version and settings of the first ansible-playbook on the PATH.
// The result's Executable is set with any error other than ErrNotFound.
func Find(ctx context.Context) (Ansible, error) {
	executable, err := exec.LookPath("ansible-playbook")
	if err != nil {
		return Ansible{}, ErrNotFound
	}
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, fmt.Errorf("it did not respond within %s", probeTimeout))
	defer cancel()
	found, err := readSettings(ctx, executable)
	if err != nil {
		return Ansible{Executable: executable}, fmt.Errorf("cannot ask %s for its settings: %w", executable, err)
	}
	found.Executable = executable
	return found, nil
}

// readSettings runs probe.py with the Python of an ansible-playbook executable, and parses what it prints.
func readSettings(ctx context.Context, executable string) (found Ansible, err error) {
	python := shebangPython(executable)
	if python == nil {
		python, err = pythonBehindWrapper(ctx, executable)
		if err != nil {
			return found, err
		}
	}
	output, err := run(ctx, append(python, "-c", probe)...)
	if err != nil {
		return found, err
	}
	err = json.Unmarshal([]byte(lastLine(output)), &found)
	return found, err
}

// shebangPython returns the command in a script's #! line. It returns nil if that command is not a Python interpreter.
func shebangPython(script string) []string {
	file, err := os.Open(script)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	line, _ := bufio.NewReader(io.LimitReader(file, 4096)).ReadString('\n')
	command, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(command)
	isPython := slices.ContainsFunc(words, func(word string) bool { return strings.Contains(filepath.Base(word), "python") })
	if !isScript || !isPython {
		return nil
	}
	return words
}

var (
	pythonVersionLine = regexp.MustCompile(`(?m)^ +python version = .* \((/.+)\)$`)
	executableLine    = regexp.MustCompile(`(?m)^ +executable location = (.+)$`)
)

// pythonBehindWrapper returns the Python command of an ansible-playbook that is a shell script, such as a pyenv shim.
// It finds that in the output of --version.
func pythonBehindWrapper(ctx context.Context, executable string) ([]string, error) {
	output, err := run(ctx, executable, "--version")
	if err != nil {
		return nil, err
	}
	if match := pythonVersionLine.FindStringSubmatch(output); match != nil {
		return []string{match[1]}, nil
	}
	if match := executableLine.FindStringSubmatch(output); match != nil {
		if python := shebangPython(match[1]); python != nil {
			return python, nil
		}
	}
	return nil, errors.New("its --version does not lead to a Python")
}

// run runs a command and returns its stdout. If the command fails, the error summarises its stderr.
func run(ctx context.Context, command ...string) (string, error) {
	// Loading Ansible's settings creates its directory for temporary files, by default in the user's home.
	tempDir, err := os.MkdirTemp("", "kubeplay-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(tempDir) }()

	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "ANSIBLE_LOCAL_TEMP="+tempDir)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil && stderr.Len() > 0:
		return "", errors.New(summarizeStderr(stderr.String()))
	}
	return string(output), err
}

var exceptionLine = regexp.MustCompile(`(?m)^[\w.]*(?:Error|Exception): (.+)$`)

// summarizeStderr returns the message of the last Python exception in stderr, or else the first line.
// It omits the traceback and the lines of ansible.cfg that follow it, because those may hold a token.
func summarizeStderr(stderr string) string {
	if matches := exceptionLine.FindAllStringSubmatch(stderr, -1); matches != nil {
		return matches[len(matches)-1][1]
	}
	line, _, _ := strings.Cut(strings.TrimSpace(stderr), "\n")
	return line
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
