package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"kubeplay"
	"kubeplay/internal/setup/controller"
	"kubeplay/internal/setup/install"
)

func newWithCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "with -- COMMAND...",
		Short: "Run one command with the drop-in, and install nothing",
		Long: `Run one command with the drop-in first on Ansible's collections path. The
drop-in lies in a temporary directory, which is removed when the command ends.
The command gets this process's signals, and its exit status is passed on.`,
		Example: "  kubeplay with -- ansible-playbook site.yml --check --diff",
		RunE:    runWith,
	}
	command.Flags().SetInterspersed(false)
	command.Flags().String(versionFlag, "", versionUsage)
	return command
}

// runWith runs the command in words with the drop-in.
func runWith(command *cobra.Command, words []string) error {
	if len(words) == 0 {
		return errors.New("name a command, as in `kubeplay with -- ansible-playbook site.yml`")
	}
	return withDropIn(command, words[1:], func(d dropIn) error { return d.run(words) })
}

// dropIn is a temporary installation of kubeplay's collections.
type dropIn struct {
	// directory holds the collections. Only the user can enter it.
	directory string
	ansible   controller.Ansible
	// variables point Ansible at the directory.
	variables []string
}

// withDropIn installs kubeplay's collections in a temporary directory, calls use, and removes the directory.
// It fails if a collection next to a playbook among the arguments would shadow them.
func withDropIn(command *cobra.Command, arguments []string, use func(dropIn) error) error {
	for _, directory := range playbookDirectories(arguments) {
		if err := install.CheckUnshadowed(directory); err != nil {
			return err
		}
	}
	options := install.Options{Collection: kubeplay.Collection, Version: kubeplay.Version, BuildID: kubeplay.BuildID}
	named, err := namedVersion(command)
	if err != nil {
		return err
	}
	options.Ansible, err = targetAnsible(command, named)
	if err != nil {
		return err
	}
	options.Binary, err = os.Executable()
	if err != nil {
		return fmt.Errorf("cannot find this binary's own file: %w", err)
	}
	options.Path, err = os.MkdirTemp("", "kubeplay-with-")
	if err != nil {
		return fmt.Errorf("cannot make a temporary directory: %w; name another place in TMPDIR", err)
	}
	defer func() { _ = os.RemoveAll(options.Path) }()
	variables, err := install.Temporary(command.Context(), options)
	if err != nil {
		return err
	}
	if command.Context().Err() != nil {
		return errors.New("interrupted")
	}
	return use(dropIn{directory: options.Path, ansible: options.Ansible, variables: variables})
}

// run runs the command in words with the drop-in and any further environment variables. See supervise for its error.
func (d dropIn) run(words []string, variables ...string) error {
	child := exec.Command(words[0], words[1:]...) //nolint:noctx // Signals are passed on, and the command decides when it ends.
	child.Env = slices.Concat(os.Environ(), d.variables, variables)
	child.Stdin = os.Stdin
	child.Stdout = os.Stdout
	child.Stderr = os.Stderr
	return supervise(child)
}

// playbookDirectories returns the directories of the playbooks among a command's arguments, or else the working directory.
func playbookDirectories(arguments []string) (directories []string) {
	for i, argument := range arguments {
		directory, joined := strings.CutPrefix(argument, "--playbook-dir=")
		if joined || (i > 0 && arguments[i-1] == "--playbook-dir") {
			directories = append(directories, directory)
		} else if _, err := os.Stat(argument); err == nil && slices.Contains([]string{".yml", ".yaml"}, filepath.Ext(argument)) {
			directories = append(directories, filepath.Dir(argument))
		}
	}
	if directories == nil {
		return []string{"."}
	}
	return directories
}

// supervise runs a command to its end, and passes signals on to it. It returns an exitError unless it succeeded.
func supervise(child *exec.Cmd) error {
	signals := make(chan os.Signal, 8)
	for _, number := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2} {
		// What nohup has ignored must stay so for the command.
		if !signal.Ignored(number) {
			signal.Notify(signals, number)
		}
	}
	if err := child.Start(); err != nil {
		fmt.Fprintln(os.Stderr, "kubeplay:", err)
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return exitError{code: 127}
		}
		return exitError{code: 126}
	}
	go func() {
		for number := range signals {
			// A terminal sends these two to the command as well.
			fromTerminal := (number == syscall.SIGINT || number == syscall.SIGQUIT) && inForeground()
			if !fromTerminal {
				_ = child.Process.Signal(number)
			}
		}
	}()
	err := child.Wait()
	if _, failed := errors.AsType[*exec.ExitError](err); !failed {
		return err
	}
	if status, _ := child.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return exitError{code: 128 + int(status.Signal()), signal: status.Signal()}
	}
	return exitError{code: child.ProcessState.ExitCode()}
}

// inForeground reports whether this process is in its terminal's foreground process group.
func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}
