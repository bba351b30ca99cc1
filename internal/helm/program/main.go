// Package program is Helm's own command line inside this program, and runs it as a child.
package program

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
	_ "k8s.io/client-go/plugin/pkg/client/auth" // A kubeconfig may name any of them.

	"kubeplay/internal/base/child"
)

const (
	// marker stands before the program's name in Path. It leads nowhere else, and nobody types it.
	marker = "/.//./"
	// pipedArguments, as the only argument, says that the real ones wait in the first inherited pipe.
	pipedArguments = "--piped-arguments"
	firstPipe      = 3
)

// Path spells this program's path so that it starts as Helm. Plugins and kustomize take a path and no
// arguments; a link would need a folder to write in, and a variable would reach every descendant.
func Path() (string, error) {
	self, err := child.Self()
	if err != nil {
		return "", err
	}
	return filepath.Dir(self) + marker + filepath.Base(self), nil
}

// ParseInvocation reports whether a command line is meant for Helm, and returns Helm's arguments.
func ParseInvocation(commandLine []string) (arguments []string, isHelm bool) {
	if len(commandLine) == 0 {
		return nil, false
	}
	if folder, name := filepath.Split(commandLine[0]); name == "helm" || strings.HasSuffix(folder, marker) {
		return commandLine[1:], true
	}
	if len(commandLine) > 1 && commandLine[1] == "helm" {
		return commandLine[2:], true
	}
	return nil, false
}

// Main is the helm program, and returns its exit code. It takes over the process, signals included.
func Main(arguments []string) int {
	// Its downloads and its YAML are out of our reach. Someone who types the command can stop it.
	if strings.Contains(os.Args[0], marker) {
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

func readArguments() (arguments []string, err error) {
	pipe := os.NewFile(firstPipe, "arguments")
	if err := json.NewDecoder(pipe).Decode(&arguments); err != nil {
		return nil, fmt.Errorf("the arguments cannot be read: %w", err)
	}
	return arguments, pipe.Close()
}
