// Package helmcli embeds Helm's command line in the kubeplay binary, and runs it as a child process to pull charts and
// manage plugins.
package helmcli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	helmcmd "helm.sh/helm/v4/pkg/cmd"
	"helm.sh/helm/v4/pkg/kube"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // A kubeconfig may name any auth provider.

	"kubeplay/internal/base/child"
)

const (
	// helmMarker is put before the binary's name in Path. It does not change where the path leads, and nobody would type it.
	helmMarker = "/.//./"
	// pipedArguments, as the only argument, says that the real ones are to be read from an inherited pipe.
	pipedArguments = "--piped-arguments"
	// argumentsFD is the descriptor of that pipe, the first after stderr.
	argumentsFD = 3
)

// Path returns a spelling of this binary's path under which it starts as Helm. Plugins and kustomize accept a path to
// Helm but no arguments. A symlink would need a writable directory, and a variable would reach every descendant.
func Path() (string, error) {
	self, err := child.Self()
	if err != nil {
		return "", err
	}
	return filepath.Dir(self) + helmMarker + filepath.Base(self), nil
}

// ParseInvocation reports whether a command line is meant for Helm, and returns Helm's arguments.
func ParseInvocation(commandLine []string) (arguments []string, isHelm bool) {
	if len(commandLine) == 0 {
		return nil, false
	}
	if dir, name := filepath.Split(commandLine[0]); name == "helm" || strings.HasSuffix(dir, helmMarker) {
		return commandLine[1:], true
	}
	if len(commandLine) > 1 && commandLine[1] == "helm" {
		return commandLine[2:], true
	}
	return nil, false
}

// Main runs the helm command, and returns its exit code. It takes over the process, signals included.
func Main(arguments []string) int {
	// When a task starts Helm, nothing else bounds its downloads and its YAML parsing. A user at a terminal can stop it.
	if strings.Contains(os.Args[0], helmMarker) {
		child.LimitOwnMemory(child.MaxMemory)
	}
	path, err := Path()
	if err == nil && slices.Equal(arguments, []string{pipedArguments}) {
		arguments, err = readArguments()
	}
	if err == nil {
		// Helm gives this to a plugin's command, but not to its hooks.
		err = os.Setenv("HELM_BIN", path)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		return 1
	}
	// Helm reads os.Args itself, and gives plugins the first as HELM_BIN.
	os.Args = append([]string{path}, arguments...)
	kube.ManagedFieldsManager = "helm"
	root, err := helmcmd.NewRootCmd(os.Stdout, arguments, helmcmd.SetupLogging)
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		return 1
	}
	if err := root.Execute(); err != nil {
		if failed, ok := errors.AsType[helmcmd.CommandError](err); ok {
			return failed.ExitCode
		}
		return 1
	}
	return 0
}

// readArguments reads the JSON list of arguments that run writes to the pipe.
func readArguments() (arguments []string, err error) {
	pipe := os.NewFile(argumentsFD, "arguments")
	if err := json.NewDecoder(pipe).Decode(&arguments); err != nil {
		return nil, fmt.Errorf("the arguments cannot be read: %w", err)
	}
	return arguments, pipe.Close()
}
