//go:build integration && !nopods

package setup

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kubeplay"
	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

// buildLimit is the time limit of a run that may compile the binary.
const buildLimit = 15 * time.Minute

// goSettings returns the variables that let go, in a run with an empty home, use the existing module and build caches.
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

// shell returns a play that runs a shell script with these arguments.
func shell(script string, args ...string) e2e.Play {
	return e2e.Play{Command: append([]string{"/bin/sh", "-ec", script, "sh"}, args...), Limit: buildLimit}
}

// newUser is a user outside the checkout, whose home directory holds nothing but a copy of the examples.
type newUser struct{ home string }

func setUpUser(t *testing.T) newUser {
	t.Helper()
	user := newUser{home: t.TempDir()}
	if err := os.CopyFS(filepath.Join(user.home, "project"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	return user
}

// inHome returns the play as this user would run it: with their home, and with no collections path or vault password.
func (u newUser) inHome(p e2e.Play) e2e.Play {
	env := map[string]string{"HOME": u.home, "ANSIBLE_COLLECTIONS_PATH": "", "ANSIBLE_VAULT_PASSWORD_FILE": ""}
	maps.Copy(env, p.Env)
	p.Env = env
	return p
}

// install runs `ansible-galaxy collection install` as this user.
func (u newUser) install(t *testing.T, source string) {
	t.Helper()
	u.inHome(e2e.Play{Command: []string{"ansible-galaxy", "collection", "install", source}}).Pass(t)
}

// collection returns the directory in which ansible-galaxy installs kubeplay.core for this user.
func (u newUser) collection() string {
	return filepath.Join(u.home, ".ansible", "collections", "ansible_collections", "kubeplay", "core")
}

// example returns a play that deploys examples/web-app.yml into a fresh namespace, as this user.
func (u newUser) example(t *testing.T, env map[string]string) e2e.Play {
	t.Helper()
	namespace := testcluster.Namespace(t)
	return u.inHome(e2e.Play{
		File: filepath.Join(u.home, "project", "web-app.yml"), Env: env, Limit: buildLimit,
		Vars: map[string]any{"ns": namespace, "app_namespace": namespace, "app_replicas": 1},
	})
}

// wantDeployed fails the test unless the output is that of a successful first run of the example.
func wantDeployed(t *testing.T, output string) {
	t.Helper()
	e2e.WantText(t, output, "changed=3 ", "failed=0 ", "1 pods are behind")
}

func TestDistRejectsUnknownPlatform(t *testing.T) {
	t.Parallel()
	dist := e2e.Play{Command: []string{filepath.Join(testenv.Root(), "scripts", "dist"), t.TempDir(), "linux-amd64", "windows-amd64"}}
	e2e.WantText(t, dist.Fail(t), "invalid choice: 'windows-amd64'", "linux-amd64")
}

// release is a commit of the working tree, and the packages that `make dist` has built from it for this machine.
type release struct {
	repository, commit, out string
	// version is what the binary prints.
	version string
}

func (r release) file(t *testing.T, pattern string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(r.out, pattern))
	if len(found) != 1 {
		t.Fatalf("%s matches %v", pattern, found)
	}
	return found[0]
}

func buildRelease(t *testing.T) release {
	t.Helper()
	r := release{repository: t.TempDir(), out: t.TempDir()}
	r.commit = strings.TrimSpace(shell(`cd "$1"
		cp -R .gitignore galaxy.yml pyproject.toml LICENSE *.md go.mod go.sum *.go cmd docs examples internal meta plugins scripts "$2"
		cd "$2"; ln -s "$1/.tools"; rm -rf plugins/bin; git init -q 2>/dev/null; git add .
		git -c user.name=test -c user.email=test@example.com commit -qm test; git rev-parse --short=12 HEAD`,
		testenv.Root(), r.repository).Pass(t))
	dist := shell(`"$1/scripts/dist" "$2" "$3"; cd "$2"; sha256sum --check SHA256SUMS`, r.repository, r.out, nativePlatform)
	dist.Env = goSettings(t)
	e2e.WantText(t, dist.Pass(t), nativeBinary+": OK", ".whl: OK", kubeplay.Version+".tar.gz: OK", nativePlatform+".tar.gz: OK")
	r.version = e2e.Play{Command: []string{r.file(t, nativeBinary), "version"}}.Pass(t)
	e2e.WantText(t, r.version, kubeplay.Version+" build ", ", commit "+r.commit+"\n")
	return r
}

// The subtests share one build, which takes most of the time.
func TestPackages(t *testing.T) {
	t.Parallel()
	r := buildRelease(t)
	for name, test := range map[string]func(*testing.T, release){
		"wheel":                     testWheel,
		"wheel from a git URL":      testWheelIsReproducible,
		"archive with a binary":     testArchiveRunsExample,
		"collection from a git URL": testGitInstallBuildsBinaryOnce,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, r)
		})
	}
}

func testArchiveRunsExample(t *testing.T, r release) {
	user := setUpUser(t)
	user.install(t, r.file(t, "*-"+nativePlatform+".tar.gz"))
	// ansible-builder would require the wheel if there were a requirements.txt.
	user.inHome(shell(`cd "$1"; test ! -e requirements.txt; grep -q 'helm.sh/helm' THIRD_PARTY_LICENSES.txt`, user.collection())).Pass(t)

	t.Run("with no other executable", func(t *testing.T) {
		t.Parallel()
		wantDeployed(t, user.example(t, map[string]string{"PATH": t.TempDir()}).Pass(t))
	})
	t.Run("under ansible-runner", func(t *testing.T) {
		t.Parallel()
		run := user.inHome(shell(`triplet=$(uname -m)-linux-gnu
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

func testGitInstallBuildsBinaryOnce(t *testing.T, r release) {
	user := setUpUser(t)
	user.install(t, "git+file://"+r.repository)
	dir := user.collection()
	onPath := fakeCommand(t, "kubeplay", `exec "$REAL" "$@"`)
	find := findBinary(dir, onPath, "1", "")
	find.Env["REAL"] = r.file(t, nativeBinary)
	e2e.WantText(t, find.Pass(t), "found "+onPath)

	writeExecutable(t, filepath.Join(dir, "plugins", "bin", "kubeplay-darwin-arm64"), "built for another host")

	realGo, err := exec.LookPath("go")
	if err != nil {
		t.Fatal(err)
	}
	env := goSettings(t)
	env["PATH"] = fakeCommand(t, "go", `exec "$REAL_GO" "$@"`)
	env["REAL_GO"] = realGo
	output := user.example(t, env).Pass(t)
	wantDeployed(t, output)
	if builds := strings.Count(output, "Building kubeplay "+kubeplay.Version); builds != 1 {
		t.Errorf("%d builds were announced:\n%s", builds, output)
	}

	again := t.TempDir()
	e2e.Play{Command: []string{filepath.Join(dir, "plugins", "bin", nativeBinary), "install", "--collections-path", again}}.Pass(t)
	binaries, _ := filepath.Glob(filepath.Join(again, "ansible_collections", "kubeplay", "core", "plugins", "bin", "*"))
	if len(binaries) != 1 {
		t.Errorf("the binary embeds what was built before it: %v", binaries)
	}
}

func TestReadOnlyCollectionBuildsIntoPrivateCache(t *testing.T) {
	t.Parallel()
	_, dir := bareCollection(t, true)
	cache := t.TempDir()
	ask := func(path string) string {
		find := findBinary(dir, path, "170", "")
		find.Command[0] = testenv.Executable(testenv.Newest, "python")
		// File modes do not stop root, so the collection needs a read-only mount.
		mounted := shell(`exec unshare --mount sh -ec 'mount --bind -o ro "$1" "$1"; shift; exec env "$@"' sh "$@"`,
			append([]string{dir, "PATH=" + path, "XDG_CACHE_HOME=" + cache}, find.Command...)...)
		return mounted.Pass(t)
	}
	found := "found " + filepath.Join(cache, "kubeplay", kubeplay.Version)
	e2e.WantText(t, ask(fakeCommand(t, "go", fakeGoBuild)), "Building kubeplay", found)
	e2e.WantText(t, ask(t.TempDir()), found)

	if err := os.Chmod(filepath.Join(cache, "kubeplay"), 0o777); err != nil {
		t.Fatal(err)
	}
	e2e.WantText(t, ask(t.TempDir()), "error:", "is not a private directory")
}
