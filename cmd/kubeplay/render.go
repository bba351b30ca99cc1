package main

import (
	"github.com/spf13/cobra"

	"kubeplay/internal/helm/render"
)

func newRenderCommand() *cobra.Command {
	return &cobra.Command{
		Use:    render.Subcommand,
		Short:  "Render one chart; the engine starts this by itself",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return render.Serve(command.InOrStdin(), command.OutOrStdout())
		},
	}
}
