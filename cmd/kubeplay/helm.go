package main

import (
	"os"

	"github.com/spf13/cobra"

	"kubeplay/internal/helm/helmcli"
)

// runIfHelm runs the built-in Helm and exits, if the command line is meant for Helm.
// main calls it first, since Helm handles signals itself.
func runIfHelm() {
	if arguments, isHelm := helmcli.ParseInvocation(os.Args); isHelm {
		os.Exit(helmcli.Main(arguments))
	}
}

// newHelmCommand gives Helm its line in the help.
func newHelmCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "helm",
		Short:              "Run the built-in Helm, with Helm's own commands and flags",
		DisableFlagParsing: true,
		Run:                func(_ *cobra.Command, arguments []string) { os.Exit(helmcli.Main(arguments)) },
	}
}
