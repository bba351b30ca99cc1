// Package kustomize builds kustomizations, with the built-in library or with a program that the user names.
package kustomize

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/kustomize/api/konfig"

	"kubeplay/internal/base/child"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/redact"
)

// Options describe one build.
type Options struct {
	// Dir is a folder, or the URL of a git repository.
	Dir string
	// Flags are those of `kustomize build`.
	Flags []string
	// Program is a kustomize or a kubectl to run instead of the built-in library.
	Program string
	// Environment holds further variables, as NAME=VALUE.
	Environment []string
	Timeout     time.Duration
	// With Vault, the built-in library reads a vaulted file as Decrypted gives it, by absolute path.
	Vault     bool
	Decrypted map[string][]byte
}

// IsKustomization reports whether the folder holds one.
func IsKustomization(folder string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

// Build returns the objects as YAML documents. What kustomize warns of becomes a warning.
func Build(ctx context.Context, o Options) (string, error) {
	if strings.HasPrefix(o.Dir, "-") {
		return "", fmt.Errorf("dir must be a folder or a URL, not the flag %q; flags go in opt_dirs", o.Dir)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, o.Timeout, fmt.Errorf("it did not end within %s", o.Timeout))
	defer cancel()
	program, err := o.program()
	if err != nil {
		return "", err
	}
	output, err := program.Run(ctx)
	said := strings.TrimSpace(output.Stderr)
	if err == nil && output.Code != 0 {
		err = errors.New(cmp.Or(strings.TrimPrefix(said, "kubeplay: "), fmt.Sprint("exit status ", output.Code)))
	}
	if err != nil {
		return "", errors.New(redact.URLs(fmt.Sprintf("kustomize command failed for %s: %v", o.Dir, err)))
	}
	for line := range strings.Lines(said) {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "# Warning:")); line != "" {
			notice.Warn(ctx, "kustomize: %s", redact.URLs(line))
		}
	}
	return output.Stdout, nil
}

func (o Options) program() (child.Program, error) {
	if o.Program != "" {
		verb := "build"
		if name := filepath.Base(o.Program); name == "oc" || strings.HasPrefix(name, "kubectl") {
			verb = "kustomize"
		}
		return child.Program{Path: o.Program, Arguments: append([]string{verb, o.Dir}, o.Flags...), Variables: o.Environment}, nil
	}
	self, err := os.Executable()
	if err != nil {
		return child.Program{}, err
	}
	request, err := json.Marshal(job{Dir: o.Dir, Flags: o.Flags, Vault: o.Vault, Decrypted: o.Decrypted})
	return child.Program{Path: self, Arguments: []string{Subcommand}, Variables: o.Environment, Stdin: bytes.NewReader(request)}, err
}
