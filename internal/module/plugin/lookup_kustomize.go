package plugin

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"kubeplay"
	"kubeplay/internal/ansible"
	"kubeplay/internal/base/file"
	"kubeplay/internal/base/shell"
	"kubeplay/internal/manifest/kustomize"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
)

type kustomizeOptions struct {
	BinaryPath  string `option:"binary_path"`
	Dir         string `option:"dir"`
	EnableHelm  bool   `option:"enable_helm"`
	Environment any    `option:"environment"`
	OptDirs     any    `option:"opt_dirs"`
}

// lookUpKustomize serves the kustomize lookup. It returns the built manifests as one text under the key found.
func lookUpKustomize(ctx context.Context, t *task.Task, args *ansible.Value) (ansible.Result, error) {
	spec, err := ansible.LoadSpec(kubeplay.Collection, "plugins/lookup/kustomize.py")
	if err != nil {
		return nil, err
	}
	var o kustomizeOptions
	binder := ansible.Binder{Module: "kustomize lookup", Spec: spec, Mask: &t.Mask}
	if err := binder.Bind(ctx, lookupArgs(ctx, spec, args), &o); err != nil {
		return nil, err
	}
	build := kustomize.Options{Dir: o.Dir, Binary: o.BinaryPath, Timeout: definitions.KustomizeTimeout}
	build.Environment, err = o.variables()
	if err != nil {
		return nil, err
	}
	if err := o.readOptDirs(&build); err != nil {
		return nil, fmt.Errorf("opt_dirs: %w", err)
	}
	if o.EnableHelm {
		build.Flags = append(build.Flags, "--enable-helm")
	}
	text, err := kustomize.Build(ctx, build)
	return ansible.Result{"found": []string{text}}, err
}

// readOptDirs applies opt_dirs to the build. From the first entry that starts with a dash on, the entries are flags for kustomize.
// Those before it are directories in which to look for the executable, unless binary_path names one.
func (o kustomizeOptions) readOptDirs(build *kustomize.Options) error {
	entries, isList := o.OptDirs.([]any)
	if !isList && o.OptDirs != nil {
		entries = []any{o.OptDirs}
	}
	for _, entry := range entries {
		text, isText := entry.(string)
		if !isText {
			return errors.New("give a string or a list of strings")
		}
		if len(build.Flags) > 0 || strings.HasPrefix(strings.TrimSpace(text), "-") {
			words, err := shell.Split(text)
			if err != nil {
				return err
			}
			build.Flags = append(build.Flags, words...)
		} else if build.Binary == "" && text != "" {
			build.Binary = findKustomize(file.Expand(text))
		}
	}
	return nil
}

// findKustomize returns the path of kustomize, or else of kubectl, in a directory. It returns "" if neither is there.
func findKustomize(directory string) string {
	for _, name := range []string{"kustomize", "kubectl"} {
		if executable, err := exec.LookPath(directory + string(filepath.Separator) + name); err == nil {
			return executable
		}
	}
	return ""
}

// variables converts environment, which is a dict or a string of NAME=value words, to a list of NAME=value.
func (o kustomizeOptions) variables() (variables []string, err error) {
	// The error quotes no value, since any may be a secret.
	malformed := errors.New("environment should be dict or string in the format key=value, multiple pairs separated by space")
	switch given := o.Environment.(type) {
	case nil:
	case map[string]any:
		for name, value := range given {
			if value == nil {
				value = ""
			}
			variables = append(variables, fmt.Sprintf("%s=%v", name, value))
		}
	case string:
		variables, err = shell.Split(given)
		if err != nil {
			return nil, malformed
		}
	default:
		return nil, malformed
	}
	for _, variable := range variables {
		if strings.Index(variable, "=") < 1 {
			return nil, malformed
		}
	}
	return variables, nil
}
