package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"kubeplay"
	"kubeplay/internal/install"
)

const (
	pathFlag  = "collections-path"
	pathUsage = "the collections path, `DIR` (default: the first that Ansible searches)"
)

func newInstallCommand() *cobra.Command {
	options := install.Options{Collection: kubeplay.Collection, Version: kubeplay.Version}
	command := &cobra.Command{
		Use:   "install",
		Short: "Install the kubeplay.core collection, with this program inside it",
		Long: `Install the kubeplay.core collection, with this program inside it.

With --drop-in, playbooks that name kubernetes.core, community.kubernetes or
community.okd run on kubeplay too. A collection that is in the way is moved
aside, and "kubeplay uninstall" puts it back. One file goes outside the
collections path, to Ansible's folder of connection plugins, for
ansible_connection=kubernetes.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if options.Path, err = collectionsPath(command); err != nil {
				return err
			}
			if options.Program, err = os.Executable(); err != nil {
				return fmt.Errorf("cannot find this program's own file: %w", err)
			}
			if options.DropIn {
				options.ConnectionPlugins = connectionPlugins(command)
			}
			return install.Install(command.Context(), options, command.OutOrStdout())
		},
	}
	command.Flags().String(pathFlag, "", pathUsage)
	command.Flags().BoolVar(&options.DropIn, "drop-in", false,
		"also redirect kubernetes.core, community.kubernetes and community.okd to kubeplay")
	return command
}

func newUninstallCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove what install wrote, and put back what it moved aside",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			path, err := collectionsPath(command)
			if err != nil {
				return err
			}
			options := install.Options{Path: path, ConnectionPlugins: connectionPlugins(command)}
			return install.Uninstall(command.Context(), options, command.OutOrStdout())
		},
	}
	command.Flags().String(pathFlag, "", pathUsage)
	return command
}

// connectionPlugins gives "" where Ansible's settings can't be read, so that --collections-path still works.
func connectionPlugins(command *cobra.Command) string {
	folder, err := install.ConnectionPlugins()
	if err != nil {
		command.PrintErrln("Ansible's folder of connection plugins is unknown, so the bare name `kubernetes` is left as it is. " +
			"Check ansible.cfg and HOME.")
	}
	return folder
}

func collectionsPath(command *cobra.Command) (string, error) {
	flag := command.Flags().Lookup(pathFlag)
	if !flag.Changed {
		return install.DefaultPath()
	}
	// An unset variable in a script must not send the install to the default path.
	if flag.Value.String() == "" {
		return "", errors.New("--collections-path is empty: name a folder, or leave the flag out")
	}
	return install.ExpandHome(flag.Value.String())
}
