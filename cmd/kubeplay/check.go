package main

import (
	"github.com/spf13/cobra"

	"kubeplay"
	"kubeplay/internal/check"
)

func newCheckCommand() *cobra.Command {
	var asJSON, verbose bool
	command := &cobra.Command{
		Use:   "check PATH...",
		Short: "Show which tasks would behave differently on kubeplay",
		Long: `Read playbooks and roles, and show each task that would behave differently than
with kubernetes.core, and how to keep the old result. A PATH is a file, or a
directory that is searched recursively. No cluster is contacted, and nothing is
changed.

The exit status is 1 if a task would fail, or if a named file holds no plays
or tasks.`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			report, err := check.Run(command.Context(), kubeplay.Collection, paths)
			if err != nil {
				return err
			}
			if !verbose {
				report.UncheckedTasks = nil
			}
			return printReport(command.OutOrStdout(), report, report.OK, asJSON)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	command.Flags().BoolVarP(&verbose, "verbose", "v", false, "list the tasks that could not be checked in full")
	return command
}
