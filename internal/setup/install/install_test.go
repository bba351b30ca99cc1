package install

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
)

const incumbent = "kubernetes.core"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), dirMode))
	must(t, os.WriteFile(path, []byte(text), fileMode))
}

// fixture returns the options of a drop-in install into an empty directory, and the tree of that directory.
func fixture(t *testing.T) (Options, tree) {
	t.Helper()
	o := Options{
		Path:       filepath.Join(t.TempDir(), "my collections"),
		Binary:     filepath.Join(t.TempDir(), "binary"),
		Version:    "1.0.0",
		DropIn:     true,
		Collection: fstest.MapFS{"meta/runtime.yml": {Data: []byte("plugin_routing: {modules: {k8s: {}}}")}, "plugins/modules/k8s.py": {}},
	}
	write(t, o.Binary, "first")
	return o, tree{root: o.Path, out: io.Discard}
}

// contents maps each file and link under root to its text or target.
func contents(t *testing.T, root string) map[string]string {
	t.Helper()
	found := map[string]string{}
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := strings.TrimPrefix(path, root+"/")
		if entry.Type() == fs.ModeSymlink {
			found[name], err = os.Readlink(path)
			return err
		}
		text, err := os.ReadFile(path)
		found[name] = string(text)
		return err
	}))
	return found
}

func wantContents(t *testing.T, root string, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, contents(t, root)); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

func TestUninstallRestoresPreviousContents(t *testing.T) {
	for name, place := range map[string]func(t *testing.T, path string){
		"nothing":         func(*testing.T, string) {},
		"a directory":     func(t *testing.T, path string) { write(t, path+"/plugins/modules/k8s.py", "theirs") },
		"a file":          func(t *testing.T, path string) { write(t, path, "theirs") },
		"a link":          func(t *testing.T, path string) { must(t, os.Symlink("other", path)) },
		"a dangling link": func(t *testing.T, path string) { must(t, os.Symlink("missing", path)) },
		"a broken marker": func(t *testing.T, path string) { write(t, path+"/"+markerFile, "{") },
		"a link to ours": func(t *testing.T, path string) {
			write(t, path+"2/"+markerFile, `{"format":1}`)
			must(t, os.Symlink("core2", path))
		},
		"one unpacked over ours": func(t *testing.T, path string) {
			write(t, path+"/"+markerFile, `{"format":1}`)
			write(t, path+"/MANIFEST.json", "{}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			o, target := fixture(t)
			write(t, target.installed("kubernetes.other")+"/README.md", "a neighbour")
			place(t, target.installed(incumbent))
			before := contents(t, o.Path)

			must(t, Install(t.Context(), o, io.Discard))
			installed := contents(t, o.Path)
			if !strings.Contains(installed["ansible_collections/kubernetes/core/meta/runtime.yml"], "kubeplay.core.task") {
				t.Fatalf("no route among %v", installed)
			}
			must(t, Install(t.Context(), o, io.Discard))
			wantContents(t, o.Path, installed)

			for range 2 {
				must(t, Uninstall(t.Context(), o, io.Discard))
				wantContents(t, o.Path, before)
			}
		})
	}
}

func TestInstallKeepsEarlierBackups(t *testing.T) {
	o, target := fixture(t)
	for _, version := range []string{"5.0.0", "6.3.0"} {
		must(t, os.RemoveAll(target.installed(incumbent)))
		write(t, target.installed(incumbent)+"/MANIFEST.json", version)
		must(t, Install(t.Context(), o, io.Discard))
	}
	for range 2 {
		var output strings.Builder
		must(t, Uninstall(t.Context(), o, &output))
		wantContents(t, o.Path, map[string]string{
			"ansible_collections/kubernetes/core/MANIFEST.json":    "6.3.0",
			"kubeplay-moved-aside/kubernetes.core.1/MANIFEST.json": "5.0.0",
		})
		if !strings.Contains(output.String(), "Kept "+target.backupPath(incumbent, 1)) {
			t.Errorf("the kept copy is not named in %q", output.String())
		}
	}
}

func TestInstallInterruptedIsFinishedOrUndone(t *testing.T) {
	for _, finish := range []bool{true, false} {
		o, target := fixture(t)
		write(t, target.installed(incumbent)+"/MANIFEST.json", "theirs")
		before := contents(t, o.Path)
		write(t, target.staged(core)+"/meta/runtime.yml", "half writ")
		must(t, target.backUp(incumbent))
		if finish {
			must(t, Install(t.Context(), o, io.Discard))
		}
		must(t, Uninstall(t.Context(), o, io.Discard))
		wantContents(t, o.Path, before)
	}
}

func TestInstallFailureChangesNothing(t *testing.T) {
	for cause, breakInstall := range map[string]func(*Options, tree){
		"no such file": func(o *Options, _ tree) { o.Binary += ".missing" },
		"newer format": func(_ *Options, target tree) { write(t, target.installed(okdNames[0])+"/"+markerFile, `{"format":2}`) },
	} {
		o, target := fixture(t)
		write(t, target.installed(incumbent)+"/MANIFEST.json", "theirs")
		breakInstall(&o, target)
		before := contents(t, o.Path)
		if err := Install(t.Context(), o, io.Discard); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
		wantContents(t, o.Path, before)
	}
}

func TestInstallWithoutDropInKeepsIncumbent(t *testing.T) {
	o, target := fixture(t)
	write(t, target.installed(incumbent)+"/MANIFEST.json", "theirs")
	o.DropIn = false
	o.Path += "/ansible_collections/"
	must(t, Install(t.Context(), o, io.Discard))
	wantContents(t, target.installed(incumbent), map[string]string{"MANIFEST.json": "theirs"})
	if info, err := os.Stat(binaryPath(target.installed(core))); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("the binary is not executable: %v, %v", info, err)
	}
}

func TestInstallUpgradeKeepsRunningBinary(t *testing.T) {
	o, target := fixture(t)
	must(t, Install(t.Context(), o, io.Discard))
	running, err := os.Open(binaryPath(target.installed(core)))
	must(t, err)

	write(t, o.Binary, "second")
	o.DropIn = false
	o.Collection = fstest.MapFS{
		"meta/runtime.yml":        {Data: []byte("plugin_routing: {modules: {helm: {}}}")},
		"plugins/modules/helm.py": {},
	}
	must(t, Install(t.Context(), o, io.Discard))

	old, err := io.ReadAll(running)
	must(t, err)
	must(t, running.Close())
	if string(old) != "first" {
		t.Errorf("the running binary became %q", old)
	}
	binary := binaryPath(target.installed(core))
	wantContents(t, filepath.Dir(binary), map[string]string{filepath.Base(binary): "second"})
	if redirects := contents(t, target.installed(incumbent))["meta/runtime.yml"]; !strings.Contains(redirects, " helm:") {
		t.Errorf("stale redirects:\n%s", redirects)
	}
}

func TestInstallConcurrentRunsAreSerialized(t *testing.T) {
	o, target := fixture(t)
	write(t, target.installed(incumbent)+"/MANIFEST.json", "theirs")
	before := contents(t, o.Path)
	var installs errgroup.Group
	for range 6 {
		installs.Go(func() error { return Install(t.Context(), o, io.Discard) })
	}
	must(t, installs.Wait())

	release, err := target.acquire(t.Context())
	must(t, err)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if Uninstall(cancelled, o, io.Discard) == nil {
		t.Error("uninstall went ahead while the tree was locked")
	}
	release()
	must(t, Uninstall(t.Context(), o, io.Discard))
	wantContents(t, o.Path, before)
}

// These are the files of an install whose drop-ins only redirect, with the first format of the marker.
func TestInstallUpgradesRedirectOnlyLayout(t *testing.T) {
	for _, upgrades := range []bool{true, false} {
		o, target := fixture(t)
		o.DropIn = false
		for _, name := range []string{core, incumbent, "community.kubernetes", "community.okd"} {
			write(t, target.installed(name)+"/"+markerFile, `{"format":1,"version":"0.1.0"}`)
			write(t, target.installed(name)+"/meta/runtime.yml", "plugin_routing: {modules: {k8s: {redirect: kubeplay.core.k8s}}}")
		}
		const manifest = `{"collection_info": {"version": "5.4.0"}}`
		write(t, target.backupPath(incumbent, 1)+"/MANIFEST.json", manifest)
		write(t, target.backupPath(incumbent, 1)+"/plugins/module_utils/common.py", "theirs")
		if upgrades {
			must(t, Install(t.Context(), o, io.Discard))
			if version := StatedVersion(target.installed(incumbent), "galaxy.yml"); version != "5.4.0" {
				t.Errorf("ansible-galaxy is told %q, not the hidden copy's version", version)
			}
			if !(Import{Directory: "module_utils"}).WorksIn(target.installed(incumbent)) {
				t.Error("the hidden copy's Python is not linked")
			}
		}
		must(t, Uninstall(t.Context(), o, io.Discard))
		wantContents(t, o.Path, map[string]string{
			"ansible_collections/kubernetes/core/MANIFEST.json":                  manifest,
			"ansible_collections/kubernetes/core/plugins/module_utils/common.py": "theirs",
		})
	}
}
