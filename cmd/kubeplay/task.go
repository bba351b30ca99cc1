package main

import (
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"

	"kubeplay/internal/engine"
	"kubeplay/internal/module"
)

func newTaskCommand() *cobra.Command {
	var record engine.Record
	command := &cobra.Command{
		Use:    engine.TaskSubcommand,
		Short:  "Serve one task over the socket on standard input; the collection starts this by itself",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			socket := os.Stdin
			conn, err := net.FileConn(socket)
			if err != nil {
				return fmt.Errorf("standard input is not a socket: %w", err)
			}
			// The connection has its own copy. Helm and the commands that a task starts must not read from it.
			_ = socket.Close()
			os.Stdin, err = os.Open(os.DevNull)
			if err != nil {
				return err
			}
			defer keepStderrForCrashes()()
			engine.ServeOne(command.Context(), conn, module.NewRunner().Encode, record)
			return nil
		},
	}
	addRecordFlag(command, &record)
	return command
}
