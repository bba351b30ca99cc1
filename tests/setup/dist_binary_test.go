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

const ownProgram = "kubeplay-" + runtime.GOOS + "-" + runtime.GOARCH

// bareCollection writes kubeplay.core with no program, and returns the collections path and the collection's folder.
func bareCollection(t *testing.T, source bool) (collections, folder string) {
	t.Helper()
	collections = t.TempDir()
	folder = filepath.Join(collections, "ansible_collections", "kubeplay", "core")
	if err := os.CopyFS(folder, kubeplay.Collection); err != nil {
		t.Fatal(err)
	}
	if source {
		placeProgram(t, filepath.Join(folder, "go.mod"), "")
	}
	return collections, folder
}

// placeProgram writes an executable file, and returns its folder.
func placeProgram(t *testing.T, path, script string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(path)
}

// standIn returns a PATH that holds only this shell script, under this name.
func standIn(t *testing.T, name, script string) string {
	t.Helper()
	return placeProgram(t, filepath.Join(t.TempDir(), name), "#!/bin/sh\nPATH=/usr/bin:/bin\n"+script)
}

// askForProgram prints what the collection answers for each "system machine", as Ansible's workers would ask it.
func askForProgram(folder, path, seconds string, platforms ...string) e2e.Play {
	const script = `
import sys
sys.path.insert(0, sys.argv[1])
from plugins.plugin_utils import building, program
building.BUILD_SECONDS = int(sys.argv[2])
for platform in sys.argv[3:]:
    try:
        print("found", program.program(*platform.split()))
    except program.EngineError as error:
        print("refused:", error)
`
	return e2e.Play{
		Command: append([]string{"python", "-c", script, folder, seconds}, platforms...),
		Env:     map[string]string{"PATH": path},
	}
}

// goThatWrites is a stand-in for Go, which writes the platform into the file after -o.
const goThatWrites = `while [ "$1" != -o ]; do shift; done; echo "$GOOS $GOARCH" >"$2"`

func TestAMissingProgramIsExplained(t *testing.T) {
	t.Parallel()
	_, folder := bareCollection(t, false)
	older := standIn(t, "kubeplay", "echo 0.0.1")
	e2e.WantText(t, askForProgram(folder, older, "60", "", "Darwin arm64", "Linux ../../x").Pass(t),
		"The collection is "+kubeplay.Version+", but "+older+"/kubeplay is 0.0.1. Copy "+ownProgram,
		"plugins/bin/kubeplay-darwin-arm64. Copy", "make dist PLATFORMS=darwin-arm64",
		"no build for 'linux-../../x'")

	_, folder = bareCollection(t, true)
	e2e.WantText(t, askForProgram(folder, t.TempDir(), "60", "").Pass(t), "no kubeplay on the PATH", "no go on the PATH")
}

func TestAFailedBuildIsExplainedAndLeavesNoProgram(t *testing.T) {
	t.Parallel()
	_, folder := bareCollection(t, true)
	broken := standIn(t, "go", goThatWrites+"; echo go.mod requires a newer Go >&2; exit 1")
	e2e.WantText(t, askForProgram(folder, broken, "60", "").Pass(t), "refused:", "status 1: go.mod requires a newer Go")
	stuck := standIn(t, "go", "exec sleep 600")
	e2e.WantText(t, askForProgram(folder, stuck, "1", "").Pass(t), "refused:", "within 1 seconds")
	if left, err := os.ReadDir(filepath.Join(folder, "plugins", "bin")); err != nil || len(left) != 1 {
		t.Errorf("want only the lock, got %v, %v", left, err)
	}
}

func TestRunsSideBySideBuildOnceForTheHostsPlatform(t *testing.T) {
	t.Parallel()
	_, folder := bareCollection(t, true)
	release := filepath.Join(t.TempDir(), "release")
	ask := askForProgram(folder, standIn(t, "go", `until [ -e "$RELEASE" ]; do sleep 0.1; done; `+goThatWrites), "170", "Darwin x86_64")
	ask.Env["RELEASE"] = release
	first := ask.Start(t)
	first.Await(t, "Building kubeplay")
	second := ask.Start(t)
	e2e.WantText(t, askForProgram(folder, ask.Env["PATH"], "1", "Darwin x86_64").Pass(t), "another build has held")
	placeProgram(t, release, "")

	built := filepath.Join(folder, "plugins", "bin", "kubeplay-darwin-amd64")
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

func TestAProgramOnThePathServesOnlyItsOwnVersion(t *testing.T) {
	t.Parallel()
	collections, folder := bareCollection(t, false)
	read := e2e.Play{Text: readNamespace, Env: map[string]string{
		"ANSIBLE_COLLECTIONS_PATH": collections, "PATH": filepath.Dir(e2e.Installed(t).Binary),
	}}
	read.Pass(t)

	source := filepath.Join(folder, "plugins", "plugin_utils", "program.py")
	text, err := os.ReadFile(source)
	if err != nil {
		t.Fatal(err)
	}
	placeProgram(t, source, strings.Replace(string(text), `"`+kubeplay.Version+`"`, `"99.0.0"`, 1))
	e2e.WantText(t, read.Fail(t), "The collection is 99.0.0, but "+e2e.Installed(t).Binary+" is "+kubeplay.Version)

	inside := filepath.Join(placeProgram(t, filepath.Join(folder, "plugins", "bin", ".lock"), ""), ownProgram)
	if err := os.Symlink(e2e.Installed(t).Binary, inside); err != nil {
		t.Fatal(err)
	}
	e2e.WantText(t, read.Fail(t), "The collection is 99.0.0, but its program is "+kubeplay.Version)
}
