package main

import (
	"os"

	"github.com/spf13/cobra"

	"kubeplay/internal/module"
)

func newForwardCommand() *cobra.Command {
	return &cobra.Command{
		Use:    module.ForwardSubcommand,
		Short:  "Keep one port-forward open; the engine starts this by itself",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return module.KeepForward(command.Context(), os.Stdin, os.Stdout)
		},
	}
}
