package main

import (
	"log"

	"github.com/spf13/cobra"

	"kubeplay/internal/manifest/kustomize"
)

func newKustomizeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    kustomize.Subcommand,
		Short:  "Build one kustomization; the engine starts this by itself",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			log.SetFlags(0) // What the library logs becomes a task's warning, which needs no time stamp.
			return kustomize.Serve(command.InOrStdin(), command.OutOrStdout())
		},
	}
}
