//go:build integration && !nopods

package setup

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"kubeplay"
	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

const buildLimit = 15 * time.Minute

// goSettings lets a run with an empty home find the modules and packages that `make build` has left.
func goSettings(t *testing.T) map[string]string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOFLAGS").Output()
	settings := map[string]string{"GOPROXY": "off"}
	if err == nil {
		err = json.Unmarshal(output, &settings)
	}
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

// shell runs a script that gets these arguments.
func shell(script string, args ...string) e2e.Play {
	return e2e.Play{Command: append([]string{"/bin/sh", "-ec", script, "sh"}, args...), Limit: buildLimit}
}

// newcomer is a user outside the checkout, whose home holds nothing but a copy of the example.
type newcomer struct{ home string }

func arrive(t *testing.T) newcomer {
	t.Helper()
	user := newcomer{home: t.TempDir()}
	if err := os.CopyFS(filepath.Join(user.home, "project"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	return user
}

func (n newcomer) does(p e2e.Play) e2e.Play {
	env := map[string]string{"HOME": n.home, "ANSIBLE_COLLECTIONS_PATH": "", "ANSIBLE_VAULT_PASSWORD_FILE": ""}
	maps.Copy(env, p.Env)
	p.Env = env
	return p
}

func (n newcomer) install(t *testing.T, source string) {
	t.Helper()
	n.does(e2e.Play{Command: []string{"ansible-galaxy", "collection", "install", source}}).Pass(t)
}

func (n newcomer) example(t *testing.T, env map[string]string) e2e.Play {
	t.Helper()
	namespace := testcluster.Namespace(t)
	return n.does(e2e.Play{
		File: filepath.Join(n.home, "project", "web-app.yml"), Env: env, Limit: buildLimit,
		Vars: map[string]any{"ns": namespace, "app_namespace": namespace, "app_replicas": 1},
	})
}

func wantDeployed(t *testing.T, output string) {
	t.Helper()
	e2e.WantText(t, output, "changed=3 ", "failed=0 ", "1 pods are behind")
}

func TestDistRefusesAnUnknownPlatform(t *testing.T) {
	t.Parallel()
	dist := e2e.Play{Command: []string{filepath.Join(testenv.Root(), "scripts", "dist"), t.TempDir(), "linux-amd64", "windows-amd64"}}
	e2e.WantText(t, dist.Fail(t), "'windows-amd64' is not one of: linux-amd64")
}

func TestTheArchiveIsAllThatTheExampleNeeds(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	platform := runtime.GOOS + "-" + runtime.GOARCH
	archive := "kubeplay-core-" + kubeplay.Version + "-" + platform + ".tar.gz"
	// Go does not link again if it finds the very program that it would write.
	dist := shell(`cp "$1" "$2/kubeplay-$3"; "$4/scripts/dist" "$2" "$3"; cd "$2"; sha256sum --check SHA256SUMS; "./kubeplay-$3" version`,
		e2e.Installed(t).Binary, out, platform, testenv.Root())
	dist.Env = goSettings(t)
	e2e.WantText(t, dist.Pass(t), ownProgram+": OK", archive+": OK", "\n"+kubeplay.Version+"\n")

	user := arrive(t)
	user.install(t, filepath.Join(out, archive))

	t.Run("with no other program", func(t *testing.T) {
		t.Parallel()
		wantDeployed(t, user.example(t, map[string]string{"PATH": t.TempDir()}).Pass(t))
	})
	t.Run("under ansible-runner", func(t *testing.T) {
		t.Parallel()
		run := user.does(shell(`triplet=$(uname -m)-linux-gnu
			export LD_LIBRARY_PATH="$1/usr/lib/$triplet:$1/lib/$triplet"
			exec "$1/usr/bin/python3" "$1/usr/bin/ansible-runner" run "$2" --project-dir "$HOME/project" --playbook web-app.yml \
				--cmdline "-e app_replicas=1 -e app_namespace=$3"`,
			filepath.Join(testenv.Root(), ".tools", "runner"), t.TempDir(), testcluster.Namespace(t)))
		wantDeployed(t, run.Pass(t))
	})
	t.Run("in a pod with only its service account", func(t *testing.T) {
		t.Parallel()
		ansible, err := filepath.EvalSymlinks(filepath.Dir(testenv.Bin(testenv.Newest)))
		libraries, _ := filepath.Glob("/lib/*-linux-gnu")
		if err != nil || len(libraries) == 0 {
			t.Fatalf("cannot find Ansible or its C library: %v", err)
		}
		vars := map[string]any{"user_home": user.home, "toolset": ansible, "libraries": libraries[0]}
		wantDeployed(t, e2e.Play{File: "../testdata/dist/in_pod.yml", Vars: vars, Limit: buildLimit}.Pass(t))
	})
}

func TestFromAGitURLTheCollectionBuildsItsProgramOnce(t *testing.T) {
	t.Parallel()
	repository := t.TempDir()
	shell(`cd "$1"; cp -R galaxy.yml LICENSE README.md go.mod go.sum *.go cmd internal meta plugins "$2"
		cd "$2"; rm -rf plugins/bin; git init -q; git add .
		git -c user.name=test -c user.email=test@example.com commit -qm test`, testenv.Root(), repository).Pass(t)
	user := arrive(t)
	user.install(t, "git+file://"+repository)
	folder := filepath.Join(user.home, ".ansible", "collections", "ansible_collections", "kubeplay", "core")
	placeProgram(t, filepath.Join(folder, "plugins", "bin", "kubeplay-darwin-arm64"), "built for another host")

	goProgram, err := exec.LookPath("go")
	if err != nil {
		t.Fatal(err)
	}
	env := goSettings(t)
	env["PATH"] = standIn(t, "go", `exec "$REAL_GO" "$@"`)
	env["REAL_GO"] = goProgram
	output := user.example(t, env).Pass(t)
	wantDeployed(t, output)
	if builds := strings.Count(output, "Building kubeplay "+kubeplay.Version); builds != 1 {
		t.Errorf("%d builds were announced:\n%s", builds, output)
	}

	again := t.TempDir()
	e2e.Play{Command: []string{filepath.Join(folder, "plugins", "bin", ownProgram), "install", "--collections-path", again}}.Pass(t)
	programs, _ := filepath.Glob(filepath.Join(again, "ansible_collections", "kubeplay", "core", "plugins", "bin", "*"))
	if len(programs) != 1 {
		t.Errorf("the program embeds what was built before it: %v", programs)
	}
}

func TestAReadOnlyCollectionBuildsIntoAPrivateCache(t *testing.T) {
	t.Parallel()
	_, folder := bareCollection(t, true)
	cache := t.TempDir()
	ask := func(path string) string {
		asking := askForProgram(folder, path, "170", "")
		asking.Command[0] = testenv.Executable(testenv.Newest, "python")
		// Root may write anywhere but on a read-only mount.
		mounted := shell(`exec unshare --mount sh -ec 'mount --bind -o ro "$1" "$1"; shift; exec env "$@"' sh "$@"`,
			append([]string{folder, "PATH=" + path, "XDG_CACHE_HOME=" + cache}, asking.Command...)...)
		return mounted.Pass(t)
	}
	found := "found " + filepath.Join(cache, "kubeplay", kubeplay.Version)
	e2e.WantText(t, ask(standIn(t, "go", goThatWrites)), "Building kubeplay", found)
	e2e.WantText(t, ask(t.TempDir()), found)

	if err := os.Chmod(filepath.Join(cache, "kubeplay"), 0o777); err != nil {
		t.Fatal(err)
	}
	e2e.WantText(t, ask(t.TempDir()), "refused:", "is not a private folder")
}
