package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/child"
	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/file"
	"kubeplay/internal/engine"
	"kubeplay/internal/module"
	"kubeplay/internal/pod/forward"
	"kubeplay/internal/task"
)

func newRunCommand() *cobra.Command {
	var request task.Request
	var trace bool
	command := &cobra.Command{
		Use:   "run MODULE [FILE]",
		Short: "Run one module without Ansible",
		Long: "Run one module with the JSON or YAML arguments in FILE, or on standard input, and print its result as JSON.\n" +
			"The exit status is 1 if the module failed.\n" +
			"A port that k8s_port_forward opens stays open until the script or shell that ran this command ends.",
		Example:   "  echo '{kind: Namespace, name: demo}' | kubeplay run k8s --check",
		Args:      cobra.RangeArgs(1, 2),
		ValidArgs: module.Names(),
		RunE: func(command *cobra.Command, args []string) (err error) {
			request.Module = moduleName(args[0])
			request.Args, err = readArguments(command, args[1:])
			if err != nil {
				return err
			}
			request.OnProgress = func(line string) { command.PrintErrln(line) }
			request.OnPrompt = request.OnProgress
			if trace {
				request.OnTrace = request.OnProgress
			}
			result, err := runTask(command.Context(), request)
			if err != nil {
				return err
			}
			return printResult(command.OutOrStdout(), result)
		},
	}
	command.Flags().BoolVar(&request.CheckMode, "check", false, "change nothing, and report what would change")
	command.Flags().BoolVar(&request.Diff, "diff", false, "add the differences to the result")
	command.Flags().BoolVar(&trace, "trace", false, "show each request to the cluster on standard error")
	return command
}

// moduleName returns our name for a module, which may be given with its collection.
func moduleName(given string) string {
	if given == "community.okd.k8s" || given == "redhat.openshift.k8s" {
		return "okd_k8s"
	}
	return given[strings.LastIndex(given, ".")+1:]
}

// runTask runs a task and returns its result. A port-forward lasts as long as the shell or script that opened it,
// so its task runs in a process that can stay.
func runTask(ctx context.Context, request task.Request) (json.RawMessage, error) {
	if request.Module != "k8s_port_forward" {
		return module.NewRunner().Run(ctx, request), nil
	}
	caller, subshells := child.Caller()
	request.Run = forward.Run{ID: fmt.Sprint("run ", caller), Controller: caller, Subshells: subshells}
	result, err := engine.RunDetached(ctx, request)
	if err != nil {
		return json.Marshal(ansible.Failure(err.Error()))
	}
	return result, nil
}

// readArguments reads a module's arguments from the file paths[0], or from standard input if paths is empty or names "-".
// It returns nil if the input is empty, or if standard input is a terminal.
func readArguments(command *cobra.Command, paths []string) (any, error) {
	source := "standard input"
	input := os.Stdin
	if len(paths) > 0 && paths[0] != "-" {
		opened, err := os.Open(paths[0])
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		source = paths[0]
		input = opened
	} else if info, err := input.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		return nil, nil // A terminal is not waited for: the module says which arguments it lacks.
	}
	text, err := file.ReadAll(input)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	documents, err := decode.Documents(command.Context(), source, text)
	if err != nil || len(documents) == 0 {
		return nil, err
	}
	if len(documents) > 1 {
		return nil, fmt.Errorf("%s has %d documents; give one mapping of arguments, with any manifests under definition",
			source, len(documents))
	}
	return documents[0], nil
}

// printResult writes a result as indented JSON. If the task failed, it makes the process exit with status 1.
func printResult(output io.Writer, result json.RawMessage) error {
	encoder := json.NewEncoder(output)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(result); err != nil {
		return err
	}
	var outcome struct{ Failed bool }
	if err := json.Unmarshal(result, &outcome); err != nil {
		return err
	}
	if outcome.Failed {
		return errReported
	}
	return nil
}
