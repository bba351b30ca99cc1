package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kubeplay/internal/plan"
	"kubeplay/internal/setup/controller"
)

func newPlanCommand() *cobra.Command {
	var outputs plan.Outputs
	command := &cobra.Command{
		Use:   "plan [--json FILE] [--markdown FILE] PLAYBOOK [ansible-playbook's arguments]",
		Short: "Show what a playbook would change in each cluster",
		Long: `Run a playbook under --check with the drop-in, as "with" does, and end with a
table of the changes to each cluster. A task with "check_mode: false" still
runs for real.

The exit status is 0 for no changes, 2 for changes or drift, and 1 for a
failure, after which the files are marked as incomplete.`,
		Example:               "  kubeplay plan --markdown plan.md site.yml -i production",
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, words []string) error {
			arguments, usageErr := takeOwnFlags(command, words)
			if slices.Contains(arguments, "--help") || slices.Contains(arguments, "-h") {
				return command.Help()
			}
			// Then the playbook may have been taken for an output, so none is written.
			if len(arguments) == 0 {
				return errors.New("name a playbook, as in `kubeplay plan --json plan.json site.yml`")
			}
			if err := errors.Join(usageErr, outputs.Start(arguments)); err != nil {
				return err
			}
			return runPlan(command, outputs, arguments)
		},
	}
	command.Flags().StringVar(&outputs.JSON, "json", "", "write the changes to `FILE` as JSON")
	command.Flags().StringVar(&outputs.Markdown, "markdown", "", "write the tables and diffs to `FILE`, for a pull request")
	command.Flags().String(versionFlag, "", versionUsage)
	return command
}

// takeOwnFlags sets the command's flags from words, and returns the other words, which are ansible-playbook's, even with an error.
// The flags may stand anywhere before a "--", since ansible-playbook has none of these names and takes no value that looks like a flag.
func takeOwnFlags(command *cobra.Command, words []string) (arguments []string, err error) {
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if word == "--" {
			return append(arguments, words...), err
		}
		flag, value, joined := strings.Cut(word, "=")
		if !slices.Contains([]string{"--json", "--markdown", "--" + versionFlag}, flag) {
			arguments = append(arguments, word)
			continue
		}
		if !joined && len(words) > 0 && !strings.HasPrefix(words[0], "-") {
			value = words[0]
			words = words[1:]
		}
		name := strings.TrimPrefix(flag, "--")
		switch {
		case value == "":
			err = errors.Join(err, fmt.Errorf("%s needs a value; see `kubeplay plan --help`", flag))
		case command.Flags().Changed(name):
			err = errors.Join(err, fmt.Errorf("%s is given twice; give it once", flag))
		default:
			err = errors.Join(err, command.Flags().Set(name, value))
		}
	}
	return arguments, err
}

// runPlan runs ansible-playbook under --check, and writes the outputs however that ends.
func runPlan(command *cobra.Command, outputs plan.Outputs, arguments []string) error {
	var report plan.Report
	err := withDropIn(command, arguments, func(d dropIn) (err error) {
		report, err = collectPlan(d, outputs, arguments)
		return err
	})
	ended, isExit := errors.AsType[exitError](err)
	if isExit {
		err = fmt.Errorf("ansible-playbook ended with status %d; its output says why", ended.code)
	}
	// The callback's own account of a failure is the better one.
	if err != nil && (!isExit || len(report.Failures) == 0) {
		report.Fail(err.Error())
		command.PrintErrln("kubeplay: the plan is incomplete:", err)
	}
	if err := outputs.Write(report); err != nil {
		return err
	}
	if code := report.ExitCode(); code != 0 {
		return exitError{code: code, signal: ended.signal}
	}
	return nil
}

// collectPlan runs ansible-playbook, and returns the callback's report. With an error, it returns as much as was reported.
func collectPlan(d dropIn, outputs plan.Outputs, arguments []string) (plan.Report, error) {
	callbacks, err := controller.ReadCallbacks(d.ansible.Version)
	if err != nil {
		return plan.Report{}, err
	}
	// These flags come first, where no argument of the user's can take one as its value.
	words := []string{"ansible-playbook", "--check"}
	if outputs.Markdown != "" {
		words = append(words, "--diff")
	}
	path := filepath.Join(d.directory, "report.json")
	runErr := d.run(append(words, arguments...), plan.Environment(callbacks, outputs, path)...)
	report, err := plan.Read(path)
	if runErr != nil {
		return report, runErr
	}
	if errors.Is(err, plan.ErrNoReport) {
		err = fmt.Errorf("%w; leave out flags such as --syntax-check and --list-tasks, with which no play runs, "+
			"and update any kubeplay.core that lies next to the playbook", err)
	}
	return report, err
}
