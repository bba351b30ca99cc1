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
	must(t, os.MkdirAll(filepath.Dir(path), folderMode))
	must(t, os.WriteFile(path, []byte(text), fileMode))
}

func fixture(t *testing.T) (Options, tree) {
	t.Helper()
	o := Options{
		Path: filepath.Join(t.TempDir(), "my collections"), Binary: filepath.Join(t.TempDir(), "program"), Version: "1.0.0", DropIn: true,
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

func TestUninstallRestoresWhateverWasInTheWay(t *testing.T) {
	for name, place := range map[string]func(t *testing.T, path string){
		"nothing":         func(*testing.T, string) {},
		"a folder":        func(t *testing.T, path string) { write(t, path+"/plugins/modules/k8s.py", "theirs") },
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
			o, at := fixture(t)
			write(t, at.installed("kubernetes.other")+"/README.md", "a neighbour")
			place(t, at.installed(incumbent))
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

func TestAnIncumbentThatCameBackOverwritesNoEarlierOne(t *testing.T) {
	o, at := fixture(t)
	for _, version := range []string{"5.0.0", "6.3.0"} {
		must(t, os.RemoveAll(at.installed(incumbent)))
		write(t, at.installed(incumbent)+"/MANIFEST.json", version)
		must(t, Install(t.Context(), o, io.Discard))
	}
	for range 2 {
		var said strings.Builder
		must(t, Uninstall(t.Context(), o, &said))
		wantContents(t, o.Path, map[string]string{
			"ansible_collections/kubernetes/core/MANIFEST.json":    "6.3.0",
			"kubeplay-moved-aside/kubernetes.core.1/MANIFEST.json": "5.0.0",
		})
		if !strings.Contains(said.String(), "Kept "+at.aside(incumbent, 1)) {
			t.Errorf("the kept copy is not named in %q", said.String())
		}
	}
}

func TestAnInterruptedInstallIsFinishedOrUndone(t *testing.T) {
	for _, finish := range []bool{true, false} {
		o, at := fixture(t)
		write(t, at.installed(incumbent)+"/MANIFEST.json", "theirs")
		before := contents(t, o.Path)
		write(t, at.staged(core)+"/meta/runtime.yml", "half writ")
		must(t, at.moveAside(incumbent))
		if finish {
			must(t, Install(t.Context(), o, io.Discard))
		}
		must(t, Uninstall(t.Context(), o, io.Discard))
		wantContents(t, o.Path, before)
	}
}

func TestAFailedInstallChangesNothing(t *testing.T) {
	for cause, spoil := range map[string]func(*Options, tree){
		"no such file": func(o *Options, _ tree) { o.Binary += ".missing" },
		"newer format": func(_ *Options, at tree) { write(t, at.installed(okdNames[0])+"/"+markerFile, `{"format":2}`) },
	} {
		o, at := fixture(t)
		write(t, at.installed(incumbent)+"/MANIFEST.json", "theirs")
		spoil(&o, at)
		before := contents(t, o.Path)
		if err := Install(t.Context(), o, io.Discard); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
		wantContents(t, o.Path, before)
	}
}

func TestWithoutDropInTheIncumbentStays(t *testing.T) {
	o, at := fixture(t)
	write(t, at.installed(incumbent)+"/MANIFEST.json", "theirs")
	o.DropIn = false
	o.Path += "/ansible_collections/"
	must(t, Install(t.Context(), o, io.Discard))
	wantContents(t, at.installed(incumbent), map[string]string{"MANIFEST.json": "theirs"})
	if info, err := os.Stat(programIn(at.installed(core))); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("the program is not executable: %v, %v", info, err)
	}
}

func TestAnUpgradeRefreshesRedirectsAndSparesTheRunningProgram(t *testing.T) {
	o, at := fixture(t)
	must(t, Install(t.Context(), o, io.Discard))
	running, err := os.Open(programIn(at.installed(core)))
	must(t, err)

	write(t, o.Binary, "second")
	o.DropIn = false
	o.Collection = fstest.MapFS{"meta/runtime.yml": {Data: []byte("plugin_routing: {modules: {helm: {}}}")}, "plugins/modules/helm.py": {}}
	must(t, Install(t.Context(), o, io.Discard))

	old, err := io.ReadAll(running)
	must(t, err)
	must(t, running.Close())
	if string(old) != "first" {
		t.Errorf("the running program became %q", old)
	}
	wantContents(t, filepath.Dir(programIn(at.installed(core))), map[string]string{filepath.Base(programIn(at.installed(core))): "second"})
	if redirects := contents(t, at.installed(incumbent))["meta/runtime.yml"]; !strings.Contains(redirects, " helm:") {
		t.Errorf("stale redirects:\n%s", redirects)
	}
}

func TestSimultaneousInstallsTakeTurns(t *testing.T) {
	o, at := fixture(t)
	write(t, at.installed(incumbent)+"/MANIFEST.json", "theirs")
	before := contents(t, o.Path)
	var installs errgroup.Group
	for range 6 {
		installs.Go(func() error { return Install(t.Context(), o, io.Discard) })
	}
	must(t, installs.Wait())

	release, err := at.acquire(t.Context())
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
func TestAnInstallOfRedirectsIsUpgradedAndUninstalled(t *testing.T) {
	for _, upgrades := range []bool{true, false} {
		o, at := fixture(t)
		o.DropIn = false
		for _, name := range []string{core, incumbent, "community.kubernetes", "community.okd"} {
			write(t, at.installed(name)+"/"+markerFile, `{"format":1,"version":"0.1.0"}`)
			write(t, at.installed(name)+"/meta/runtime.yml", "plugin_routing: {modules: {k8s: {redirect: kubeplay.core.k8s}}}")
		}
		const manifest = `{"collection_info": {"version": "5.4.0"}}`
		write(t, at.aside(incumbent, 1)+"/MANIFEST.json", manifest)
		write(t, at.aside(incumbent, 1)+"/plugins/module_utils/common.py", "theirs")
		if upgrades {
			must(t, Install(t.Context(), o, io.Discard))
			if version := StatedVersion(at.installed(incumbent), "galaxy.yml"); version != "5.4.0" {
				t.Errorf("ansible-galaxy is told %q, not the hidden copy's version", version)
			}
			if !(Import{Directory: "module_utils"}).WorksIn(at.installed(incumbent)) {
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
