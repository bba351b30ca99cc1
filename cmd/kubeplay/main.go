// Command kubeplay manages Kubernetes and OpenShift for Ansible.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"kubeplay"
)

// errReported ends the program with a failure that its output has already described.
var errReported = errors.New("reported")

func main() {
	becomeHelm()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// Only the first signal is ours, so that a second one ends the program whatever it is doing.
	context.AfterFunc(ctx, stop)
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		if !errors.Is(err, errReported) {
			fmt.Fprintln(os.Stderr, "kubeplay:", err)
		}
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "kubeplay",
		Short:         "Manage Kubernetes and OpenShift from Ansible",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(newInstallCommand(), newUninstallCommand(), newDoctorCommand(), newRunCommand(), newEngineCommand(), newTaskCommand(), newKustomizeCommand(), newRenderCommand(), newHelmCommand(), &cobra.Command{
		Use:   "version",
		Short: "Print the version of the program and its collection",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), kubeplay.Version)
			return err
		},
	})
	return root
}
