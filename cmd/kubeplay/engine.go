package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"kubeplay/internal/engine"
	"kubeplay/internal/module"
)

func newEngineCommand() *cobra.Command {
	var descriptor uint
	var controller int
	var idle time.Duration
	var record engine.Record
	command := &cobra.Command{
		Use:    "engine",
		Short:  "Serve one Ansible run's tasks; the collection starts this by itself",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			socket := os.NewFile(uintptr(descriptor), "socket")
			listener, err := net.FileListener(socket)
			if err != nil {
				return fmt.Errorf("descriptor %d is not a listening socket: %w", descriptor, err)
			}
			// The listener has its own copy, which credential plugins do not inherit.
			_ = socket.Close()
			defer keepStderrForCrashes()()
			server := engine.Engine{
				Listener:   listener,
				Run:        module.NewRunner().Encode,
				Record:     record,
				Controller: controller,
				IdleLimit:  idle,
			}
			server.Serve(command.Context())
			return nil
		},
	}
	command.Flags().UintVar(&descriptor, "socket-fd", 3, "the inherited descriptor of a listening Unix socket")
	command.Flags().IntVar(&controller, "controller", os.Getppid(),
		"the process whose end is the engine's, or 0 if that is on another host")
	command.Flags().DurationVar(&idle, "idle", 5*time.Minute, "how long the engine stays with no task and no port-forward")
	addRecordFlag(command, &record)
	return command
}

func addRecordFlag(command *cobra.Command, record *engine.Record) {
	command.Flags().StringArrayVar(&record.Directories, "record", nil,
		"a directory that may list the tasks which have started on this host")
}

// keepStderrForCrashes leaves standard error to the runtime, which writes there only in a crash.
// What libraries log may hold a user's values, and must reach no file.
func keepStderrForCrashes() (restore func()) {
	stderr := os.Stderr
	log.SetOutput(io.Discard)
	if nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		os.Stderr = nowhere
	}
	return func() { os.Stderr = stderr }
}
