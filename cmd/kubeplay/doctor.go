package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"kubeplay"
	"kubeplay/internal/cluster"
	"kubeplay/internal/module"
	"kubeplay/internal/redact"
	"kubeplay/internal/setup/doctor"
)

func newDoctorCommand() *cobra.Command {
	var asJSON bool
	mask := &redact.Mask{}
	options := doctor.Options{Build: kubeplay.Build, Mask: mask}
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Show what a playbook in this directory would use, and what would stop it",
		Long: `Show which Ansible, collections, kubeconfig, context and server a playbook in
this directory would use, who the server says you are, and what you may do there.

It changes nothing and prints no secret. The exit status is 1 if it finds a
problem.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			for _, name := range []string{"kubeconfig", "context", "namespace"} {
				// An unset variable in a script must not get the default cluster a clean report.
				if flag := command.Flag(name); flag.Changed && flag.Value.String() == "" {
					return fmt.Errorf("--%s is empty: give it a value, or leave the flag out", name)
				}
			}
			options.Access = func(ctx context.Context) (cluster.Options, error) {
				return module.Access(ctx, taskArguments(command), mask)
			}
			report := doctor.Examine(command.Context(), options)
			if command.Context().Err() != nil {
				return errors.New("interrupted")
			}
			return printReport(command.OutOrStdout(), report, report.OK, asJSON)
		},
	}
	command.Flags().String("kubeconfig", "", "the kubeconfig `FILE`, as in a task's option")
	command.Flags().String("context", "", "the context's `NAME`, as in a task's option")
	command.Flags().StringVarP(&options.Namespace, "namespace", "n", "",
		"check the permissions in the namespace `NAME` (default: the context's)")
	command.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	// These fail only for a flag that doesn't exist.
	_ = command.RegisterFlagCompletionFunc("context", completeContexts)
	_ = command.RegisterFlagCompletionFunc("namespace", cobra.NoFileCompletions)
	return command
}

// taskArguments returns the flags that stand for a task's options.
func taskArguments(command *cobra.Command) map[string]any {
	args := map[string]any{}
	for _, name := range []string{"kubeconfig", "context"} {
		if flag := command.Flag(name); flag.Changed {
			args[name] = flag.Value.String()
		}
	}
	return args
}

// printReport writes a report as text or JSON. Unless ok is set, it makes the process exit with status 1.
func printReport(output io.Writer, report interface{ Text() string }, ok, asJSON bool) (err error) {
	if asJSON {
		encoder := json.NewEncoder(output)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(report)
	} else {
		_, err = io.WriteString(output, report.Text())
	}
	if err == nil && !ok {
		return errReported
	}
	return err
}

// completeContexts completes the names of contexts for a shell.
// It only reads files: a key press must run no credential plugin, and wait for no server.
func completeContexts(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	access, err := module.Access(command.Context(), taskArguments(command), &redact.Mask{})
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	_, contexts, _ := cluster.NewPool().Contexts(access)
	return slices.DeleteFunc(contexts, func(name string) bool {
		// Tabs and line breaks divide the output that the shell reads.
		return !strings.HasPrefix(name, typed) || strings.ContainsFunc(name, unicode.IsControl)
	}), cobra.ShellCompDirectiveNoFileComp
}
