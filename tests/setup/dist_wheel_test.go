//go:build integration && !nopods

package setup

import (
	"archive/zip"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay"
	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

const createConfigMap = `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubeplay.core.k8s: {kind: ConfigMap, name: installed, namespace: "{{ ns }}"}
`

// pip returns a play that runs pip, with no index to ask.
func pip(args ...string) e2e.Play {
	return e2e.Play{
		Command: append([]string{testenv.Executable("packaging", "python"), "-m", "pip"}, args...),
		Env:     map[string]string{"PIP_NO_INDEX": "1", "PIP_NO_CACHE_DIR": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"},
		Limit:   buildLimit,
	}
}

// runIn returns a play that creates a ConfigMap as this user, with the Ansible of this Python and with nothing on the PATH.
func (u newUser) runIn(t *testing.T, python, playbook string) e2e.Play {
	t.Helper()
	command := e2e.Play{Text: playbook}.PlaybookCommand(t)
	command[0] = testenv.Executable(testenv.Newest, command[0])
	return u.inHome(e2e.Play{Command: append([]string{python}, command...), Env: map[string]string{"PATH": t.TempDir()}})
}

func testWheel(t *testing.T, r release) {
	wheel := r.file(t, "*.whl")
	archive, err := zip.OpenReader(wheel)
	testfaults.Must(t, err)
	defer func() { _ = archive.Close() }()
	wantOneBinaryAndLicenses(t, archive)
	wantEmbeddedCollection(t, archive)
	user := setUpUser(t)
	plainPython := testenv.Executable(testenv.Newest, "python")
	venv := filepath.Join(user.home, "a venv")
	python := filepath.Join(venv, "bin", "python")
	e2e.Play{Command: []string{plainPython, "-m", "venv", "--system-site-packages", "--without-pip", venv}}.Pass(t)
	pip("--python", python, "install", "--no-compile", wheel).Pass(t)
	e2e.WantText(t, user.runIn(t, python, createConfigMap).Pass(t), "changed=1 ")

	small := r.file(t, "kubeplay-core-"+kubeplay.Version+".tar.gz")
	if info, err := os.Stat(small); err != nil || info.Size() >= 1_000_000 {
		t.Errorf("the small archive is %v, %v", info, err)
	}
	user.install(t, small)
	verify := user.inHome(shell(`ansible-galaxy collection verify --offline kubeplay.core; cat "$1/requirements.txt"`, user.collection()))
	e2e.WantText(t, verify.Pass(t), "kubeplay=="+kubeplay.Version+"\n")
	e2e.WantText(t, user.runIn(t, python, createConfigMap).Pass(t), "changed=1 ")
	e2e.WantText(t, user.runIn(t, plainPython, createConfigMap).Fail(t), "has no binary at "+user.collection(), "pip install ./kubeplay-")

	// The tests' own binary is another build, so its drop-in is like one from before an upgrade with pip.
	collections := filepath.Join(user.home, ".ansible", "collections")
	install := func(binary string) {
		user.inHome(e2e.Play{Command: []string{binary, "install", "--drop-in", "--collections-path", collections}}).Pass(t)
	}
	dropIn := strings.Replace(createConfigMap, "kubeplay.core", "kubernetes.core", 1)
	install(e2e.Installed(t).Binary)
	e2e.WantText(t, user.runIn(t, python, dropIn).Pass(t), "changed=1 ", "pip has installed another build", "kubeplay install")
	install(filepath.Join(venv, "bin", "kubeplay"))
	e2e.WantNoText(t, user.runIn(t, python, dropIn).Pass(t), "another build")
}

// wantOneBinaryAndLicenses expects that only the wheel's command is large, and that the wheel has the licences of what is linked in.
func wantOneBinaryAndLicenses(t *testing.T, archive *zip.ReadCloser) {
	t.Helper()
	for _, file := range archive.File {
		if isBinary := strings.HasSuffix(file.Name, ".data/scripts/kubeplay"); isBinary != (file.UncompressedSize64 > 10<<20) {
			t.Errorf("%s has %d bytes", file.Name, file.UncompressedSize64)
		}
	}
	licenses, err := fs.ReadFile(archive, "ansible_collections/kubeplay/core/THIRD_PARTY_LICENSES.txt")
	testfaults.Must(t, err)
	e2e.WantText(t, string(licenses), "\nGo go1.", "\nk8s.io/client-go v", "Apache License")
	metadata, err := fs.ReadFile(archive, "kubeplay-"+kubeplay.Version+".dist-info/METADATA")
	testfaults.Must(t, err)
	e2e.WantNoText(t, string(metadata), "Requires-Dist")
}

// wantEmbeddedCollection expects the wheel's collection to have the same files as the one that `kubeplay install` writes.
func wantEmbeddedCollection(t *testing.T, archive *zip.ReadCloser) {
	t.Helper()
	var packed []string
	for _, file := range archive.File {
		if name, found := strings.CutPrefix(file.Name, "ansible_collections/kubeplay/core/"); found {
			packed = append(packed, name)
		}
	}
	want := []string{kubeplay.BuildIDFile, "THIRD_PARTY_LICENSES.txt"}
	testfaults.Must(t, fs.WalkDir(kubeplay.Collection, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			want = append(want, name)
		}
		return err
	}))
	slices.Sort(packed)
	slices.Sort(want)
	if !slices.Equal(packed, want) {
		t.Errorf("the patterns of contents.py and collection.go differ:\n%s", cmp.Diff(want, packed))
	}
}

// testWheelIsReproducible has pip build the same commit in a clone of its own, later, and under another umask.
func testWheelIsReproducible(t *testing.T, r release) {
	out := t.TempDir()
	build := pip("wheel", "--no-build-isolation", "--wheel-dir", out, "git+file://"+r.repository)
	maps.Copy(build.Env, goSettings(t))
	build.Command = append([]string{"/bin/sh", "-c", `umask 077; exec "$@"`, "sh"}, build.Command...)
	build.Pass(t)
	wheel := r.file(t, "*.whl")
	shell(`cmp "$1" "$2"`, wheel, filepath.Join(out, filepath.Base(wheel))).Pass(t)
}
