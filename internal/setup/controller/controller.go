// Package controller finds the Ansible that would run here and now, and asks it for its settings.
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

const limit = 30 * time.Second

//go:embed probe.py
var probe string

// ErrNotFound says that the PATH holds no Ansible.
var ErrNotFound = errors.New("there is no ansible-playbook on the PATH")

// Ansible is an installation of Ansible, as this folder and these variables configure it.
type Ansible struct {
	Executable    string  `json:"program"` // ansible-playbook
	Version       Version `json:"version"`
	Python        string  `json:"python"`
	PythonVersion Version `json:"python_version"`
	Library       string  `json:"library"`     // the folder of the Python package
	ConfigFile    string  `json:"config_file"` // "" if none is read

	// CollectionsPaths are the configured folders, and PythonPaths those of Python's that hold collections.
	CollectionsPaths []string `json:"collections_paths"`
	PythonPaths      []string `json:"python_paths"`

	// The folders that are searched for a plugin's bare name.
	ActionPlugins     []string `json:"action_plugins"`
	ConnectionPlugins []string `json:"connection_plugins"`
	FilterPlugins     []string `json:"filter_plugins"`
	InventoryPlugins  []string `json:"inventory_plugins"`
	LookupPlugins     []string `json:"lookup_plugins"`
}

// SearchPaths lists the folders that may hold ansible_collections, in Ansible's order.
// The folder `collections` beside a playbook goes before them all.
func (a Ansible) SearchPaths() []string {
	paths := slices.Concat(a.CollectionsPaths, a.PythonPaths)
	for i, path := range paths {
		if filepath.Base(path) == "ansible_collections" {
			paths[i] = filepath.Dir(filepath.Clean(path))
		}
	}
	return paths
}

// Find asks the first ansible-playbook on the PATH. With any error but ErrNotFound, Program is set.
func Find(ctx context.Context) (Ansible, error) {
	program, err := exec.LookPath("ansible-playbook")
	if err != nil {
		return Ansible{}, ErrNotFound
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not answer within %s", limit))
	defer cancel()
	found, err := ask(ctx, program)
	if err != nil {
		return Ansible{Executable: program}, fmt.Errorf("cannot ask %s for its settings: %w", program, err)
	}
	found.Executable = program
	return found, nil
}

func ask(ctx context.Context, program string) (found Ansible, err error) {
	python := interpreter(program)
	if python == nil {
		python, err = behindWrapper(ctx, program)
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

// interpreter gives the command in a script's first line, if that is a Python.
func interpreter(script string) []string {
	file, err := os.Open(script)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	line, _ := bufio.NewReader(io.LimitReader(file, 4096)).ReadString('\n')
	command, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(command)
	if !isScript || !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(filepath.Base(word), "python") }) {
		return nil
	}
	return words
}

var (
	namedPython = regexp.MustCompile(`(?m)^ +python version = .* \((/.+)\)$`)
	namedScript = regexp.MustCompile(`(?m)^ +executable location = (.+)$`)
)

// behindWrapper finds the Python behind a shell script, such as a shim of pyenv's.
func behindWrapper(ctx context.Context, program string) ([]string, error) {
	output, err := run(ctx, program, "--version")
	if err != nil {
		return nil, err
	}
	if match := namedPython.FindStringSubmatch(output); match != nil {
		return []string{match[1]}, nil
	}
	if match := namedScript.FindStringSubmatch(output); match != nil {
		if python := interpreter(match[1]); python != nil {
			return python, nil
		}
	}
	return nil, errors.New("its --version does not lead to a Python")
}

func run(ctx context.Context, command ...string) (string, error) {
	// Loading Ansible's settings makes its folder for temporary files, by default in the user's home.
	scratch, err := os.MkdirTemp("", "kubeplay-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "ANSIBLE_LOCAL_TEMP="+scratch)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil && stderr.Len() > 0:
		return "", errors.New(complaint(stderr.String()))
	}
	return string(output), err
}

var exception = regexp.MustCompile(`(?m)^[\w.]*(?:Error|Exception): (.+)$`)

// complaint leaves out the traceback, and the lines of ansible.cfg that follow it, which may hold a token.
func complaint(stderr string) string {
	if matches := exception.FindAllStringSubmatch(stderr, -1); matches != nil {
		return matches[len(matches)-1][1]
	}
	line, _, _ := strings.Cut(strings.TrimSpace(stderr), "\n")
	return line
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
