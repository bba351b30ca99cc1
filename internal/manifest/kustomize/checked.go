package kustomize

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/file"
)

// checkedFiles is a file system that checks each file against kubeplay's limits before the library parses it. It also records
// the files that are blank.
type checkedFiles struct {
	filesys.FileSystem
	// resources holds the real paths that the kustomizations read so far list as resources.
	resources map[string]bool
	// size is the sum of their sizes.
	size int64
	// data holds the real paths of the files that generators store verbatim. Those are never parsed, and may be empty.
	data map[string]bool

	blank []string
	// limitErr is the error of the first file that was rejected.
	limitErr error
}

func withChecks(files filesys.FileSystem) *checkedFiles {
	return &checkedFiles{FileSystem: files, resources: map[string]bool{}, data: map[string]bool{}}
}

// ReadFile reads a file for the library, and rejects one that is too large or is a special file.
// Unless a generator stores the file as it is, it also checks its YAML expansion and a kustomization's resources,
// and records a blank file in c.blank.
func (c *checkedFiles) ReadFile(path string) ([]byte, error) {
	if err := checkBeforeReading(path); err != nil {
		return nil, c.reject(path, err)
	}
	content, err := c.FileSystem.ReadFile(path)
	if resolved, _ := filepath.EvalSymlinks(path); err != nil || c.data[resolved] {
		return content, err
	}
	err = decode.CheckLimits(content)
	if err == nil && IsFileName(path) {
		err = c.checkKustomization(filepath.Dir(path), content)
	}
	if err != nil {
		return nil, c.reject(path, err)
	}
	// A chart need not have any default values.
	isChartValues := filepath.Base(path) == "values.yaml" && c.Exists(filepath.Join(filepath.Dir(path), "Chart.yaml"))
	if decode.IsBlank(content) && !isChartValues {
		c.blank = append(c.blank, path)
	}
	return content, nil
}

// checkBeforeReading rejects a file that is too large, and a special file such as a pipe, which could block forever.
func checkBeforeReading(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil, info.IsDir(), path == os.DevNull:
		return nil //nolint:nilerr // The library reports a missing file.
	case !info.Mode().IsRegular():
		return fmt.Errorf("it is %w", file.ErrSpecial)
	case info.Size() > file.MaxSize:
		return file.ErrTooLarge
	}
	return nil
}

// reject records a file's error unless there is an earlier one, and returns the first.
func (c *checkedFiles) reject(path string, cause error) error {
	c.limitErr = cmp.Or(c.limitErr, fmt.Errorf("%s: %w", path, cause))
	return c.limitErr
}

// checkKustomization checks the total size of a kustomization's resources before any is parsed. It also checks its inline YAML,
// such as patches, against the limits.
func (c *checkedFiles) checkKustomization(directory string, content []byte) error {
	var k types.Kustomization
	_ = k.Unmarshal(content) // The library reports a malformed one.
	k.FixKustomization()
	c.noteData(directory, &k)
	for _, name := range k.Resources {
		path, _ := filepath.EvalSymlinks(filepath.Join(directory, name))
		info, err := os.Stat(path)
		if err != nil || c.resources[path] {
			continue
		}
		c.resources[path] = true
		c.size += info.Size()
		if info.Size() > file.MaxSize {
			return fmt.Errorf("%s: %w", name, file.ErrTooLarge)
		}
		if c.size > file.MaxTotalSize {
			return fmt.Errorf("its resources hold more than the limit of %d MiB; split them among several tasks", file.MaxTotalSize>>20)
		}
	}
	inline := slices.Concat(k.Generators, k.Transformers, k.Validators)
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // The library still applies them.
		inline = append(inline, patch.Patch)
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // The library still applies them.
		inline = append(inline, string(patch))
	}
	for _, text := range inline {
		if err := decode.CheckLimits([]byte(text)); err != nil {
			return err
		}
	}
	return nil
}

// noteData records the files that a kustomization's ConfigMap and Secret generators store.
func (c *checkedFiles) noteData(directory string, k *types.Kustomization) {
	var sources []string
	for _, generator := range k.ConfigMapGenerator {
		sources = append(sources, generator.FileSources...)
	}
	for _, generator := range k.SecretGenerator {
		sources = append(sources, generator.FileSources...)
	}
	for _, source := range sources {
		name := source[strings.Index(source, "=")+1:] // It is PATH or KEY=PATH.
		if path, err := filepath.EvalSymlinks(filepath.Join(directory, name)); err == nil {
			c.data[path] = true
		}
	}
}
