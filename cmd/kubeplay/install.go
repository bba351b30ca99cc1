package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"kubeplay"
	"kubeplay/internal/base/file"
	"kubeplay/internal/setup/controller"
	"kubeplay/internal/setup/install"
)

const (
	pathFlag  = "collections-path"
	pathUsage = "the collections path, `DIR` (default: the first that Ansible searches)"

	versionFlag  = "ansible-version"
	versionUsage = "the `VERSION` of the Ansible to install for, such as 2.9 (default: that of the one on the PATH)"
)

func newInstallCommand() *cobra.Command {
	options := install.Options{Collection: kubeplay.Collection, Version: kubeplay.Version, BuildID: kubeplay.BuildID}
	command := &cobra.Command{
		Use:   "install",
		Short: "Install the kubeplay.core collection, with this binary inside it",
		Long: `Install the kubeplay.core collection, with this binary inside it.

With --drop-in, playbooks that name kubernetes.core, community.kubernetes or
community.okd run on kubeplay too. A collection that is in the way is moved
aside, and "kubeplay uninstall" puts it back. Bare names that no collection
can supply, such as ansible_connection=kubernetes, get a file in Ansible's
plugin directories.

An Ansible older than 2.13 needs other files than a newer one, so install again
after an upgrade across that version.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			options.Path, options.Ansible, err = destination(command)
			if err != nil {
				return err
			}
			if err := announce(command, options.Ansible); err != nil {
				return err
			}
			options.Binary, err = os.Executable()
			if err != nil {
				return fmt.Errorf("cannot find this binary's own file: %w", err)
			}
			return install.Install(command.Context(), options, command.OutOrStdout())
		},
	}
	command.Flags().String(pathFlag, "", pathUsage)
	command.Flags().String(versionFlag, "", versionUsage)
	command.Flags().BoolVar(&options.DropIn, "drop-in", false,
		"also redirect kubernetes.core, community.kubernetes, community.okd and redhat.openshift to kubeplay")
	return command
}

func newUninstallCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove what install wrote, and put back what it moved aside",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			path, ansible, err := destination(command)
			if err != nil {
				return err
			}
			// An install that found no Ansible went by the settings alone.
			if !command.Flags().Changed(pathFlag) && !install.IsInstalledIn(path) {
				if assumed, err := controller.Assume(""); err == nil && install.IsInstalledIn(assumed.SearchPaths()[0]) {
					path = assumed.SearchPaths()[0]
					ansible = assumed
				}
			}
			options := install.Options{Path: path, Ansible: ansible}
			return install.Uninstall(command.Context(), options, command.OutOrStdout())
		},
	}
	command.Flags().String(pathFlag, "", pathUsage)
	command.Flags().String(versionFlag, "", versionUsage)
	return command
}

// destination returns the collections path to install in, and the Ansible to install for.
// The path is --collections-path, or else Ansible's first. With the flag, a failure to find Ansible is only printed.
func destination(command *cobra.Command) (string, controller.Ansible, error) {
	flag := command.Flags().Lookup(pathFlag)
	// An unset variable in a script must not send the install to the default path.
	if flag.Changed && flag.Value.String() == "" {
		return "", controller.Ansible{}, errors.New("--collections-path is empty: name a directory, or leave the flag out")
	}
	named, err := namedVersion(command)
	if err != nil {
		return "", controller.Ansible{}, err
	}
	ansible, err := targetAnsible(command, named)
	if flag.Changed {
		if err != nil {
			command.PrintErrf("Ansible's plugin directories are unknown, so bare names are left as they are: %v\n", err)
		}
		// A shell leaves the ~ in --flag=~/path alone.
		path := file.ExpandHome(flag.Value.String())
		if strings.HasPrefix(path, "~") {
			return "", ansible, fmt.Errorf("cannot find the home directory in %s; give --collections-path a full path", path)
		}
		return path, ansible, nil
	}
	if err != nil {
		return "", ansible, fmt.Errorf("%w; fix that, or use --collections-path", err)
	}
	if len(ansible.CollectionsPaths) == 0 {
		return "", ansible, errors.New("Ansible's collections path is empty: set one, or use --collections-path")
	}
	return ansible.SearchPaths()[0], ansible, nil
}

// namedVersion returns the value of --ansible-version, or "" if it is not given.
func namedVersion(command *cobra.Command) (controller.Version, error) {
	flag := command.Flags().Lookup(versionFlag)
	if !flag.Changed {
		return "", nil
	}
	version, err := controller.ParseVersion(flag.Value.String())
	if major, _ := version.Series(); err != nil || major != 2 {
		return "", fmt.Errorf("--%s is %q: give the version that `ansible --version` prints first, such as 2.9 or 2.16",
			versionFlag, flag.Value)
	}
	return version, nil
}

// targetAnsible returns the Ansible on the PATH. If that is missing, broken or of another version than the one named,
// it returns one that is assumed from the settings.
func targetAnsible(command *cobra.Command, named controller.Version) (controller.Ansible, error) {
	found, err := controller.Find(command.Context())
	if err != nil && !errors.Is(err, controller.ErrNotFound) {
		command.PrintErrf("Warning: %v\n", err)
	}
	_, foundMinor := found.Version.Series()
	_, namedMinor := named.Series()
	if err == nil && (named == "" || namedMinor == foundMinor) {
		return found, nil
	}
	return controller.Assume(named)
}

// announce says which Ansible the install is for, or rejects one that could not load it.
func announce(command *cobra.Command, ansible controller.Ansible) error {
	out := command.OutOrStdout()
	switch {
	case ansible.Version.Before(2, 9):
		return fmt.Errorf("kubeplay needs Ansible 2.9 or later, not %s: upgrade it, or name another with --%s",
			ansible.Version, versionFlag)
	case ansible.PythonVersion.Before(3, 6):
		return fmt.Errorf("kubeplay needs Python 3.6 or later, and %s runs on %s: install Ansible with Python 3",
			ansible.Executable, ansible.PythonVersion)
	case ansible.Version == "":
		_, _ = fmt.Fprintf(out, "Found no working Ansible on the PATH, so installing for ansible-core 2.13 or later; "+
			"for an older one, give --%s\n", versionFlag)
	default:
		_, _ = fmt.Fprintf(out, "Installing for Ansible %s\n", ansible.Version)
	}
	return nil
}
