package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kubeplay/internal/setup/controller"
)

// collectionsPath makes a folder that holds collections, given as their files' texts by path.
func collectionsPath(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, "ansible_collections", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestTheCopyThatAnsibleTakesDecidesWhetherTheDropInIsUsed(t *testing.T) {
	const marker, manifest = "kubernetes/core/.kubeplay-install.json", "kubernetes/core/MANIFEST.json"
	const ours, theirs = `{"format": 1, "version": "0.1.0"}`, `{"collection_info": {"version": "6.3.0"}}`
	dropIn := collectionsPath(t, map[string]string{marker: ours})
	original := collectionsPath(t, map[string]string{manifest: theirs})
	overwritten := collectionsPath(t, map[string]string{marker: ours, manifest: theirs})
	for name, c := range map[string]struct {
		paths  []string
		status Status
		says   string
	}{
		"neither":            {[]string{t.TempDir()}, OK, "Not installed"},
		"the drop-in first":  {[]string{dropIn, original, dropIn}, OK, "It shadows version 6.3.0"},
		"the original first": {[]string{original, dropIn}, Problem, "kubeplay install --drop-in --collections-path " + original},
		"unpacked over":      {[]string{overwritten}, Warning, "don't run on kubeplay"},
	} {
		var check Check
		checkDropIn(&check, findCopies(c.paths, "kubernetes.core"), nil)
		if check.Status != c.status || strings.Count(check.Detail+check.Remedy, c.says) != 1 {
			t.Errorf("%s: got %+v", name, check)
		}
	}
}

func TestAnInstallForAnotherAnsibleIsAProblem(t *testing.T) {
	old := findCopies([]string{collectionsPath(t, map[string]string{"kubeplay/core/meta/runtime.yml": `requires_ansible: ">=2.9.0,<2.13.0"`})}, core)[0]
	for version, want := range map[controller.Version]Status{"2.9.13": OK, "2.16.3": Problem} {
		check := Check{Status: OK}
		checkLayout(&check, old, version)
		if check.Status != want {
			t.Errorf("on %s: got %+v", version, check)
		}
	}
}
