//go:build integration

package setup

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"kubeplay"
	"kubeplay/tests/rig/e2e"
)

const (
	nativePlatform = runtime.GOOS + "-" + runtime.GOARCH
	// nativeBinary is the file name of the binary for this machine's platform.
	nativeBinary = "kubeplay-" + nativePlatform
)

// bareCollection writes kubeplay.core with no binary, and returns the collections path and the collection's directory.
// If source is true it adds a go.mod, so that the collection tries to build its binary.
func bareCollection(t *testing.T, source bool) (collections, dir string) {
	t.Helper()
	collections = t.TempDir()
	dir = filepath.Join(collections, "ansible_collections", "kubeplay", "core")
	if err := os.CopyFS(dir, kubeplay.Collection); err != nil {
		t.Fatal(err)
	}
	if source {
		writeExecutable(t, filepath.Join(dir, "go.mod"), "")
	}
	return collections, dir
}

// writeExecutable writes an executable file, and returns its directory.
func writeExecutable(t *testing.T, path, script string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(path)
}

// fakeCommand writes a shell script under the given name, and returns a PATH that holds nothing else.
func fakeCommand(t *testing.T, name, script string) string {
	t.Helper()
	return writeExecutable(t, filepath.Join(t.TempDir(), name), "#!/bin/sh\nPATH=/usr/bin:/bin\n"+script)
}

// findBinary returns a play that asks the collection in dir for its binary, as a worker of Ansible would, and prints the path or the error.
// Each platform is "system machine", or empty for this machine. path is the PATH, and seconds is the time limit for a build.
func findBinary(dir, path, seconds string, platforms ...string) e2e.Play {
	const script = `
import sys
sys.path.insert(0, sys.argv[1])
from plugins.plugin_utils import binary, errors, go_build
go_build.BUILD_SECONDS = int(sys.argv[2])
for platform in sys.argv[3:]:
    try:
        print("found", binary.find_binary(*platform.split()))
    except errors.EngineError as error:
        print("error:", error)
`
	return e2e.Play{
		Command: append([]string{"python", "-c", script, dir, seconds}, platforms...),
		Env:     map[string]string{"PATH": path},
	}
}

// fakeGoBuild is the script of a fake go command. It writes the target platform into the file after -o.
const fakeGoBuild = `while [ "$1" != -o ]; do shift; done; echo "$GOOS $GOARCH" >"$2"`

func TestMissingBinaryIsExplained(t *testing.T) {
	t.Parallel()
	_, dir := bareCollection(t, false)
	older := fakeCommand(t, "kubeplay", "echo 0.0.1")
	e2e.WantText(t, findBinary(dir, older, "60", "", "Darwin arm64", "Linux ../../x").Pass(t),
		"The collection is "+kubeplay.Version+" build ", "but "+older+"/kubeplay is 0.0.1. Install the wheel",
		"Copy the file "+nativeBinary, "plugins/bin/kubeplay-darwin-arm64. Copy", "make dist PLATFORMS=darwin-arm64",
		"no build for 'linux-../../x'")

	_, dir = bareCollection(t, true)
	e2e.WantText(t, findBinary(dir, t.TempDir(), "60", "").Pass(t), "no kubeplay on the PATH", "no go on the PATH")
}

func TestFailedBuildIsExplainedAndLeavesNoBinary(t *testing.T) {
	t.Parallel()
	_, dir := bareCollection(t, true)
	broken := fakeCommand(t, "go", fakeGoBuild+"; echo go.mod requires a newer Go >&2; exit 1")
	e2e.WantText(t, findBinary(dir, broken, "60", "").Pass(t), "error:", "status 1: go.mod requires a newer Go")
	stuck := fakeCommand(t, "go", "exec sleep 600")
	e2e.WantText(t, findBinary(dir, stuck, "1", "").Pass(t), "error:", "within 1 seconds")
	if left, err := os.ReadDir(filepath.Join(dir, "plugins", "bin")); err != nil || len(left) != 1 {
		t.Errorf("want only the lock, got %v, %v", left, err)
	}
}

func TestConcurrentRunsBuildOnce(t *testing.T) {
	t.Parallel()
	_, dir := bareCollection(t, true)
	release := filepath.Join(t.TempDir(), "release")
	ask := findBinary(dir, fakeCommand(t, "go", `until [ -e "$RELEASE" ]; do sleep 0.1; done; `+fakeGoBuild), "170", "Darwin x86_64")
	ask.Env["RELEASE"] = release
	first := ask.Start(t)
	first.Await(t, "Building kubeplay")
	second := ask.Start(t)
	e2e.WantText(t, findBinary(dir, ask.Env["PATH"], "1", "Darwin x86_64").Pass(t), "another build has held")
	writeExecutable(t, release, "")

	built := filepath.Join(dir, "plugins", "bin", "kubeplay-darwin-amd64")
	output, _ := first.Wait(t)
	e2e.WantText(t, output, "found "+built)
	output, _ = second.Wait(t)
	e2e.WantText(t, output, "found "+built)
	e2e.WantNoText(t, output, "Building")
	if text, err := os.ReadFile(built); string(text) != "darwin amd64\n" {
		t.Errorf("it was built for %q, %v", text, err)
	}
}

const readNamespace = `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubeplay.core.k8s_info: {kind: Namespace, name: "{{ ns }}"}
      register: found
      failed_when: found is failed or found.resources | length != 1
`

func TestBinaryMustBeOfCollectionsBuild(t *testing.T) {
	t.Parallel()
	binary := e2e.Installed(t).Binary
	build, _, _ := strings.Cut(e2e.Play{Command: []string{binary, "version"}}.Pass(t), ",")
	collections, dir := bareCollection(t, false)
	idFile := filepath.Join(dir, kubeplay.BuildIDFile)
	writeExecutable(t, idFile, strings.TrimPrefix(build, kubeplay.NameBuild(kubeplay.Version, "")))
	read := e2e.Play{Text: readNamespace, Env: map[string]string{"ANSIBLE_COLLECTIONS_PATH": collections, "PATH": filepath.Dir(binary)}}
	read.Pass(t)

	writeExecutable(t, idFile, "000000000000")
	other := "The collection is " + kubeplay.NameBuild(kubeplay.Version, "000000000000")
	e2e.WantText(t, read.Fail(t), other+", but "+binary+" is "+build)

	inside := filepath.Join(writeExecutable(t, filepath.Join(dir, "plugins", "bin", ".lock"), ""), nativeBinary)
	if err := os.Symlink(binary, inside); err != nil {
		t.Fatal(err)
	}
	e2e.WantText(t, read.Fail(t), other+", but its binary is "+build)
}
