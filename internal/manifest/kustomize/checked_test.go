package kustomize

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kubeplay/internal/base/file"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

func aliasBomb() string {
	lines := []string{configMap + "l0: &l0 [x, x, x, x, x, x, x, x, x]"}
	for level := 1; level < 10; level++ {
		lines = append(lines, fmt.Sprintf("l%d: &l%d [%s]", level, level, strings.Repeat(fmt.Sprintf("*l%d, ", level-1), 9)))
	}
	return strings.Join(lines, "\n")
}

// buildChecked writes the files, and builds them. A file whose text is a number gets that many zero bytes, and "|" makes a pipe.
func buildChecked(t *testing.T, files map[string]string) (*checkedFiles, error) {
	t.Helper()
	directory := t.TempDir()
	for name, text := range files {
		path := filepath.Join(directory, name)
		if text == "|" {
			if err := syscall.Mkfifo(path, 0o600); err != nil {
				t.Fatal(err)
			}
			continue
		}
		err := os.WriteFile(path, []byte(text), 0o600)
		if size, parseErr := strconv.ParseInt(text, 10, 64); err == nil && parseErr == nil {
			err = os.Truncate(path, size)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	checked := withChecks(filesys.MakeFsOnDisk())
	_, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(checked, directory)
	return checked, err
}

func TestCheckedFilesRejectsInputOverLimits(t *testing.T) {
	most := fmt.Sprint(file.MaxSize)
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"aliases in a resource": {
			map[string]string{"kustomization.yaml": "resources: [a.yml]", "a.yml": aliasBomb()},
			"a.yml: aliases expand past",
		},
		"aliases in a patch": {
			map[string]string{
				"kustomization.yaml": "resources: [a.yml]\npatches: [{patch: " + strconv.Quote(aliasBomb()) + "}]",
				"a.yml":              configMap,
			},
			"kustomization.yaml: aliases expand past",
		},
		"a pipe as a resource": {map[string]string{"kustomization.yaml": "resources: [a.yml]", "a.yml": "|"}, "a.yml: it is a pipe"},
		"a pipe as a patch":    {map[string]string{"kustomization.yaml": "patches: [{path: a.yml}]", "a.yml": "|"}, "a.yml: it is a pipe"},
		"a pipe as data": {
			map[string]string{"kustomization.yaml": "secretGenerator: [{name: a, envs: [a]}]", "a": "|"},
			"a: it is a pipe",
		},
		"a pipe as the kustomization": {map[string]string{"kustomization.yaml": "|"}, "kustomization.yaml: it is a pipe"},
		"a large file": {
			map[string]string{"kustomization.yaml": "configMapGenerator: [{name: a, files: [a]}]", "a": fmt.Sprint(file.MaxSize + 1)},
			"larger than the limit of 64 MiB",
		},
		"many files": {
			map[string]string{"kustomization.yaml": "resources: [a, b, c, d, e]", "a": most, "b": most, "c": most, "d": most, "e": most},
			"more than the limit of 256 MiB",
		},
	} {
		if checked, _ := buildChecked(t, c.files); !strings.Contains(fmt.Sprint(checked.limitErr), c.want) {
			t.Errorf("%s: want %q, got %v", name, c.want, checked.limitErr)
		}
	}
}

func TestCheckedFilesReportsBlankFiles(t *testing.T) {
	checked, err := buildChecked(t, map[string]string{
		"kustomization.yaml": "resources: [a.yml, blank.yml, comment.yml]\n" +
			"secretGenerator: [{name: b, files: [data.yml, key=binary, bomb.yml], envs: [blank.env]}]",
		"a.yml":       configMap,
		"blank.yml":   "\n",
		"comment.yml": "# moved",
		"blank.env":   "",
		"data.yml":    "",
		"binary":      "\xff\xfe\x00\xd8*&",
		"bomb.yml":    aliasBomb(),
	})
	var names []string
	for _, path := range checked.blank {
		names = append(names, filepath.Base(path))
	}
	if err != nil || !slices.Equal(names, []string{"blank.yml", "blank.env"}) {
		t.Errorf("got %q, %v", names, err)
	}
}

func TestIsKustomization(t *testing.T) {
	for _, c := range []struct {
		path, apiVersion string
		want             bool
	}{
		{"kustomization.yaml", "", true},
		{"renamed.yaml", "kustomize.config.k8s.io/v1beta1", true},
		{"kustomization.yaml", "kustomize.toolkit.fluxcd.io/v1", false},
		{"values.yaml", "", false},
	} {
		if got := IsKustomization(c.path, []any{map[string]any{"apiVersion": c.apiVersion, "kind": "Kustomization"}}); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
