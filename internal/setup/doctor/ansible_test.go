package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"kubeplay/internal/setup/controller"
)

// collectionsPath makes a directory that holds collections, given as their files' texts by path.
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

func TestCheckDropIn(t *testing.T) {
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

func TestCheckLayout(t *testing.T) {
	path := collectionsPath(t, map[string]string{"kubeplay/core/meta/runtime.yml": `requires_ansible: ">=2.9.0,<2.13.0"`})
	old := findCopies([]string{path}, core)[0]
	for version, want := range map[controller.Version]Status{"2.9.13": OK, "2.16.3": Problem} {
		check := Check{Status: OK}
		checkLayout(&check, old, version)
		if check.Status != want {
			t.Errorf("on %s: got %+v", version, check)
		}
	}
}

func TestCheckCore(t *testing.T) {
	const marker = "kubeplay/core/.kubeplay-install.json"
	const current, id, wheel = `{"version": "1.0.0"}`, "kubeplay/core/BUILD_ID", "../kubeplay-1.0.0.dist-info/RECORD"
	binary := "kubeplay/core/plugins/bin/kubeplay-" + runtime.GOOS + "-" + runtime.GOARCH
	for name, c := range map[string]struct {
		files  map[string]string
		status Status
		says   string
	}{
		"not installed":   {nil, Problem, "in no directory"},
		"another version": {map[string]string{marker: `{"version": "0.9.0"}`}, Warning, "This binary is 1.0.0"},
		"another build":   {map[string]string{marker: current, id: "ab\n"}, Warning, "This binary is 1.0.0 build abc"},
		"from a wheel":    {map[string]string{marker: current, id: "abc\n", wheel: ""}, OK, "pip has installed"},
		"no binary":       {map[string]string{marker: current}, Warning, "no binary for this machine"},
		"not executable":  {map[string]string{marker: current, binary: ""}, Problem, "cannot be run"},
	} {
		var check Check
		checkCore(&check, findCopies([]string{collectionsPath(t, c.files)}, core), "1.0.0 build abc", nil)
		if check.Status != c.status || !strings.Contains(check.Detail, c.says) {
			t.Errorf("%s: got %+v", name, check)
		}
	}
}

func TestCheckImporters(t *testing.T) {
	for name, c := range map[string]struct {
		imported string
		status   Status
		remedy   string
	}{
		"provided by the drop-in": {"action.k8s_info", OK, ""},
		"needs the original":      {"module_utils.common", Problem, "ansible-galaxy collection install --force kubernetes.core"},
		"never provided":          {"modules.k8s", Problem, "without --drop-in, where acme.app is needed"},
	} {
		paths := []string{collectionsPath(t, map[string]string{
			"kubernetes/core/.kubeplay-install.json": `{"format": 1, "version": "1.0.0"}`,
			"acme/app/plugins/modules/app.py":        "import ansible_collections.kubernetes.core.plugins." + c.imported,
		})}
		var check Check
		checkImporters(&check, paths, map[string]collection{"kubernetes.core": findCopies(paths, "kubernetes.core")[0]})
		if check.Status != c.status || !strings.Contains(check.Remedy, c.remedy) {
			t.Errorf("%s: got %+v", name, check)
		}
	}
}
