// Package kustomize builds kustomizations, with the built-in library or with an executable that the user names.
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
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/redact"
)

// Options describe one build.
type Options struct {
	// Dir is a directory, or the URL of a git repository.
	Dir string
	// Flags are those of `kustomize build`.
	Flags []string
	// Binary is a kustomize or a kubectl to run instead of the built-in library.
	Binary string
	// Environment holds further variables, as NAME=VALUE.
	Environment []string
	Timeout     time.Duration
	// Vault makes the built-in library read vaulted files from Decrypted, which holds their plain text by absolute path.
	Vault     bool
	Decrypted map[string][]byte
	// OnBlank, if set, is called for each blank file, other than a generator's data. Only the built-in library reports these.
	OnBlank func(path string)
}

// FileIn returns the path of a directory's kustomization file, or "" if it has none.
func FileIn(directory string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := os.Stat(filepath.Join(directory, name)); err == nil {
			return filepath.Join(directory, name)
		}
	}
	return ""
}

// IsFileName reports whether a path ends in one of the names of a kustomization file, such as kustomization.yaml.
func IsFileName(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// IsKustomization reports whether a file's documents configure kustomize, rather than being objects to apply. Flux's
// Kustomization is an ordinary object.
func IsKustomization(path string, documents []any) bool {
	hasKind := false
	for _, document := range documents {
		fields, _ := document.(map[string]any)
		apiVersion := nested.Text(fields, "apiVersion")
		if strings.HasPrefix(apiVersion, "kustomize.config.k8s.io/") {
			return true
		}
		hasKind = hasKind || (apiVersion != "" && fields["kind"] != nil)
	}
	return IsFileName(path) && !hasKind
}

// Build runs kustomize in a child process, and returns the objects as YAML documents. Its stderr becomes the task's warnings.
// A line of stderr that reports a blank file goes to o.OnBlank instead.
func Build(ctx context.Context, o Options) (string, error) {
	if strings.HasPrefix(o.Dir, "-") {
		return "", fmt.Errorf("dir must be a directory or a URL, not the flag %q; flags go in opt_dirs", o.Dir)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, o.Timeout, fmt.Errorf("it did not end within %s", o.Timeout))
	defer cancel()
	command, err := o.command()
	if err != nil {
		return "", err
	}
	output, err := command.Run(ctx)
	stderr := strings.TrimSpace(output.Stderr)
	if err == nil && output.Code != 0 {
		err = errors.New(cmp.Or(strings.TrimPrefix(stderr, "kubeplay: "), fmt.Sprint("exit status ", output.Code)))
	}
	if err != nil {
		return "", errors.New(redact.URLs(fmt.Sprintf("kustomize command failed for %s: %v", o.Dir, err)))
	}
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(strings.TrimPrefix(line, "# Warning:"))
		if path, isBlank := strings.CutPrefix(line, blankPrefix); isBlank && o.OnBlank != nil {
			o.OnBlank(path)
		} else if line != "" && !isBlank {
			notice.Warn(ctx, "kustomize: %s", redact.URLs(line))
		}
	}
	return output.Stdout, nil
}

// command returns the command to run: the user's executable, or else our own binary with the request on its stdin.
func (o Options) command() (child.Command, error) {
	if o.Binary != "" {
		verb := "build"
		if name := filepath.Base(o.Binary); name == "oc" || strings.HasPrefix(name, "kubectl") {
			verb = "kustomize"
		}
		return child.Command{Path: o.Binary, Arguments: append([]string{verb, o.Dir}, o.Flags...), Variables: o.Environment}, nil
	}
	self, err := child.Self()
	if err != nil {
		return child.Command{}, err
	}
	request, err := json.Marshal(job{Dir: o.Dir, Flags: o.Flags, Vault: o.Vault, Decrypted: o.Decrypted})
	return child.Command{Path: self, Arguments: []string{Subcommand}, Variables: o.Environment, Stdin: bytes.NewReader(request)}, err
}
