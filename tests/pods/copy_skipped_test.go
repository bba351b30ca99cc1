//go:build integration && !nopods

package pods

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/transfer"
	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testfaults"
)

// withTar returns the container behind a proxy that replaces tar, in each script, with a shell function that has this body.
func withTar(t *testing.T, c pod.Container, body string) pod.Container {
	t.Helper()
	return viaProxy(t, c, time.Minute, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		query := r.URL.Query()
		query["command"][2] = "tar() { " + body + "; }\n" + query["command"][2]
		r.URL.RawQuery = query.Encode()
		server.ServeHTTP(w, r)
	})
}

// installGNUTar copies this machine's tar and its libraries into the pod, and returns the command that runs it.
func (b copyBox) installGNUTar(t *testing.T) string {
	t.Helper()
	tar, err := exec.LookPath("tar")
	testfaults.Must(t, err)
	libraries, err := exec.CommandContext(t.Context(), "ldd", tar).Output()
	testfaults.Must(t, err)
	for _, path := range append(regexp.MustCompile(`/\S+`).FindAllString(string(libraries), -1), tar) {
		_, err := transfer.Put(t.Context(), b.Root, transfer.Source{Path: path}, "/work/gnu/", transfer.Options{})
		testfaults.Must(t, err)
	}
	return "/work/gnu/ld-* --library-path /work/gnu /work/gnu/tar"
}

func (b copyBox) onlyHarmlessErrorsAreSkipped(t *testing.T) {
	t.Parallel()
	for name, tar := range map[string]string{"busybox": "busybox tar", "GNU": b.installGNUTar(t)} {
		t.Run(name+" lost+found", func(t *testing.T) { b.lostAndFoundIsSkipped(t, "/work/volume-"+name, tar) })
		t.Run(name+" renamed", func(t *testing.T) { b.renamedDirectoryArrivesWhole(t, "/work/moving-"+name, tar) })
		t.Run(name+" vanished", func(t *testing.T) { b.vanishedFilesAreSkipped(t, "/work/spool-"+name, tar) })
	}
}

func (b copyBox) lostAndFoundIsSkipped(t *testing.T, remote, tar string) {
	b.Run(t, `mkdir -p "$1/é:disk"; cd "$1"; mkdir -m 700 lost+found é:disk/lost+found; echo rows >é:disk/table`, remote)
	c := withTar(t, b.User, tar+` "$@"`)
	local := t.TempDir()
	for round, changed := range []bool{true, true, false} {
		var log notice.Log
		changes, err := transfer.Get(notice.With(t.Context(), &log), c, remote+"/", local, transfer.Options{DryRun: round == 0})
		if err != nil || (len(changes) > 0) != changed {
			t.Fatalf("round %d: %v, %v", round, changes, err)
		}
		e2e.WantText(t, strings.Join(log.Warnings(), "\n"), "What lost+found holds was left out", "What é:disk/lost+found holds")
	}
	before := e2e.ReadTree(t, local)
	e2e.WantText(t, before["/é:disk/table"], "rows")

	for name, create := range map[string]string{"key": "touch", "private": "mkdir", "lost+found": "touch"} {
		b.Run(t, `rm -rf "$1/more"; mkdir "$1/more"; cd "$1/more"; umask 077; $2 "$3"`, remote, create, name)
		wantCopyFailure(t, "more/"+name, get(t, c, remote+"/", local))
		wantTree(t, local, before)
	}
	wantCopyFailure(t, "lost+found", get(t, c, remote+"/lost+found", local))
}

func (b copyBox) renamedDirectoryArrivesWhole(t *testing.T, remote, tar string) {
	b.Run(t, `mkdir -p "$1/old"; cd "$1/old"; for name in a b c; do head -c 300000 /dev/zero >$name; done`, remote)
	c := withTar(t, b.Root, `set -o pipefail; `+tar+` "$@" | { dd bs=1 count=4096 2>/dev/null; [ -d new ] || mv old new; cat; }`)
	local := t.TempDir()
	_, err := transfer.Get(t.Context(), c, remote+"/", local, transfer.Options{})
	testfaults.Must(t, err)
	// GNU tar holds the directory open, and so reads it whole under its old name.
	if files, _ := filepath.Glob(filepath.Join(local, "*", "*")); len(files) != 3 {
		t.Errorf("got %v, want three files", files)
	}
}

func (b copyBox) vanishedFilesAreSkipped(t *testing.T, remote, tar string) {
	// during returns a container in which action runs in the middle of a tar. Each file is larger than a pipe's buffer,
	// so by then tar has listed them all and is still reading the first.
	during := func(action string) pod.Container {
		b.Run(t, `mkdir -p "$1"; cd "$1"; for name in a b c stays; do head -c 300000 /dev/zero >$name; done`, remote)
		return withTar(t, b.Root, `set -o pipefail; `+tar+` "$@" | { dd bs=1 count=2048 2>/dev/null; `+action+`; cat; }`)
	}
	var log notice.Log
	local := t.TempDir()
	_, err := transfer.Get(notice.With(t.Context(), &log), during("rm a b c"), remote+"/", local, transfer.Options{})
	testfaults.Must(t, err)
	e2e.WantText(t, strings.Join(log.Warnings(), "\n"), "vanished during the copy")
	if info, err := os.Stat(filepath.Join(local, "stays")); err != nil || info.Size() != 300000 {
		t.Errorf("the file that stayed arrived as %v, %v", info, err)
	}
	wantChanges(t, 0, transfer.Options{}, get(t, withTar(t, b.Root, tar+` "$@"`), remote+"/", local))

	// The first attempt loses the whole directory, and the next finds nothing to copy.
	wantCopyFailure(t, remote, get(t, during(`rm -r "$PWD"`), remote+"/", t.TempDir()))

	// A file that is cut short, and a tar that is killed, still fail the copy when other files have vanished.
	wantCopyFailure(t, "not every file could be read", get(t, during("truncate -s 1 *; rm a b c"), remote+"/", local))
	killed := withTar(t, b.Root, tar+` "$@"; echo "tar: ./a: No such file or directory" >&2; return 137`)
	wantCopyFailure(t, "Failed to copy", get(t, killed, remote+"/", local))
}
