package kustomize

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kubeplay/internal/base/child"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm/helmcli"
)

// Subcommand is the argument that makes our binary call Serve.
const Subcommand = "kustomize"

// blankPrefix starts each line on stderr in which Serve reports a blank file.
const blankPrefix = "# Blank: "

// job is the request that Build sends to Serve. It goes over stdin and not the command line, since a URL may hold a token.
type job struct {
	Dir       string
	Flags     []string
	Vault     bool
	Decrypted map[string][]byte
}

// Serve reads one request from Build, and writes the built objects to output. It needs a process of its own: the library keeps
// a kustomization's OpenAPI schema in globals, warns on stderr, gives git the process's environment, and can't be cancelled.
func Serve(input io.Reader, output io.Writer) error {
	child.LimitOwnMemory(child.MaxMemory)
	var j job
	if err := json.NewDecoder(input).Decode(&j); err != nil {
		return fmt.Errorf("the request cannot be read: %w", err)
	}
	options, err := parseFlags(j.Flags)
	if err != nil {
		return err
	}
	files := filesys.MakeFsOnDisk()
	if j.Vault {
		files = withVault(files, j.Decrypted)
	}
	checked := withChecks(files)
	objects, err := krusty.MakeKustomizer(options).Run(checked, j.Dir)
	// The library treats a file that it cannot read as a directory, and reports that instead, so our own error comes first.
	if err := cmp.Or(checked.limitErr, err); err != nil {
		return err
	}
	for _, path := range checked.blank {
		fmt.Fprintln(os.Stderr, blankPrefix+notice.Printable(path))
	}
	text, err := objects.AsYaml()
	if err == nil {
		_, err = output.Write(text)
	}
	return err
}

// parseFlags converts the supported flags of `kustomize build` to the library's options.
func parseFlags(args []string) (*krusty.Options, error) {
	options := krusty.MakeDefaultOptions()
	flags := pflag.NewFlagSet("kustomize", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	restrictor := flags.String("load-restrictor", types.LoadRestrictionsRootOnly.String(), "")
	reorder := flags.String("reorder", string(krusty.ReorderOptionUnspecified), "")
	plugins := flags.Bool("enable-alpha-plugins", false, "")
	execFunctions := flags.Bool("enable-exec", false, "")
	helm := flags.Bool("enable-helm", false, "")
	flags.BoolVar(&options.AddManagedbyLabel, "enable-managedby-label", false, "")
	err := flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("%q is not a flag", flags.Arg(0))
	}
	if err != nil {
		return nil, fmt.Errorf("%w. The built-in kustomize takes --load-restrictor, --reorder, --enable-managedby-label, "+
			"--enable-alpha-plugins and --enable-exec; for other flags, name an executable in binary_path", err)
	}

	switch *restrictor {
	case types.LoadRestrictionsRootOnly.String():
	case types.LoadRestrictionsNone.String():
		options.LoadRestrictions = types.LoadRestrictionsNone
	default:
		return nil, fmt.Errorf("--load-restrictor must be LoadRestrictionsRootOnly or LoadRestrictionsNone, not %q", *restrictor)
	}
	options.Reorder = krusty.ReorderOption(*reorder)
	switch options.Reorder {
	case krusty.ReorderOptionUnspecified, krusty.ReorderOptionLegacy, krusty.ReorderOptionNone:
	default:
		return nil, fmt.Errorf("--reorder must be legacy or none, not %q", *reorder)
	}
	if *plugins {
		options.PluginConfig = types.EnabledPluginConfig(types.BploUseStaticallyLinked)
		options.PluginConfig.FnpLoadingOptions.EnableExec = *execFunctions
	}
	options.PluginConfig.HelmConfig, err = helmConfig(*helm)
	return options, err
}

// helmConfig returns the settings with which kustomize runs Helm to inflate helmCharts.
func helmConfig(enabled bool) (types.HelmConfig, error) {
	if !enabled {
		return types.HelmConfig{}, nil
	}
	path, err := helmcli.Path()
	return types.HelmConfig{Enabled: true, Command: path}, err
}
