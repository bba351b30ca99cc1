// Command kubeplay manages Kubernetes and OpenShift for Ansible.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"kubeplay"
	_ "kubeplay/internal/base/untranslated" // for a quicker start
)

// exitError ends the process with a failure that its output has already described.
type exitError struct {
	code   int
	signal syscall.Signal
}

func (e exitError) Error() string { return fmt.Sprint("exit status ", e.code) }

// exit ends the process. If a command was killed by SIGINT, SIGTERM or SIGHUP, this process dies of the same signal,
// since a shell tells that from an exit status. For other signals Go would print a stack.
func (e exitError) exit() {
	if e.signal == syscall.SIGINT || e.signal == syscall.SIGTERM || e.signal == syscall.SIGHUP {
		signal.Reset(e.signal)
		_ = syscall.Kill(os.Getpid(), e.signal)
		time.Sleep(time.Second)
	}
	os.Exit(e.code)
}

// errReported is a failure that needs no message of its own.
var errReported = exitError{code: 1}

func main() {
	runIfHelm()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// Only the first signal is ours, so that a second one ends the process whatever it is doing.
	context.AfterFunc(ctx, stop)
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		if reported, is := errors.AsType[exitError](err); is {
			reported.exit()
		}
		fmt.Fprintln(os.Stderr, "kubeplay:", err)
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
	root.AddCommand(newInstallCommand(), newUninstallCommand(), newCheckCommand(), newWithCommand(), newDoctorCommand())
	root.AddCommand(newPlanCommand(), newRunCommand(), newHelmCommand(), newVersionCommand())
	// These are hidden, since only kubeplay itself starts them.
	root.AddCommand(newEngineCommand(), newTaskCommand(), newKustomizeCommand(), newRenderCommand())
	return root
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, the build ID and the commit",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(command.OutOrStdout(), "%s, commit %s\n", kubeplay.Build, kubeplay.Commit())
			return err
		},
	}
}
