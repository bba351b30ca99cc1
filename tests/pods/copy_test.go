//go:build integration && !nopods

package pods

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/internal/pod"
	"kubeplay/internal/pod/transfer"
	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testfaults"
)

func TestCopy(t *testing.T) {
	t.Parallel()
	box := copyBox{e2e.StartBox(t)}
	t.Run("A directory keeps its names, links and modes, both ways", box.directoryRoundTrip)
	t.Run("A file needs only sh and cat", box.fileNeedsOnlyShAndCat)
	t.Run("Modes follow the options", box.modesFollowOptions)
	t.Run("A disk error leaves the old file whole", box.diskErrorKeepsOldFile)
	t.Run("A cut connection leaves the old file whole", box.cutConnectionKeepsOldFile)
	t.Run("A copy that ends early leaves no process", box.endedCopyLeavesNoProcess)
	t.Run("A stalled copy times out", box.stalledCopyEnds)
	t.Run("A gateway's error runs no command twice", box.gatewayErrorRunsNothingTwice)
	t.Run("The connection keeps no output past the limit", box.connectionOutputIsLimited)
	t.Run("A fetch onto a link reaches its target", box.fetchFollowsLink)
	t.Run("Commands and copies work over protocol v4", box.protocolV4Works)
	t.Run("Nothing is written through a link", box.linksAreNotFollowed)
	t.Run("Only lost+found and files that vanish are skipped", box.onlyHarmlessErrorsAreSkipped)
}

// oddName is a file name with the characters that a shell, printf or an option parser would treat specially.
const oddName = "-a 'b' \"c\" $(d) `e` \\n *é%s\n"

// wantTree fails the test unless e2e.ReadTree describes top as want.
func wantTree(t *testing.T, top string, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, e2e.ReadTree(t, top)); diff != "" {
		t.Fatalf("%.3000s", diff)
	}
}

func (b copyBox) directoryRoundTrip(t *testing.T) {
	long := strings.Repeat("long", 50)
	tree := map[string]string{
		"empty/": "", "nothing": "", "run": "x", "locked/in": "x", oddName + "/" + oddName: "odd", ".hidden": "x", long: "x",
		"link": "-> run", "up": "-> ../../etc", "absolute": "-> /etc", "far": "-> " + long, "odd": "-> " + oddName,
		" space ": "x", //nolint:gocritic // The spaces are the point.
	}
	for i := range 2000 {
		tree[fmt.Sprintf("many/%d", i)] = fmt.Sprint(i)
	}
	source := e2e.WriteTree(t, tree)
	back := filepath.Join(t.TempDir(), "new", "back")
	remote := "/work/" + oddName + "/tree"
	testfaults.Must(t, os.Chmod(source+"/run", 0o750))
	testfaults.Must(t, os.Chmod(source+"/locked", 0o555))
	t.Cleanup(func() {
		_ = os.Chmod(source+"/locked", 0o755)
		_ = os.Chmod(back+"/locked", 0o755)
	})
	roundTrip := func(changes int) {
		t.Helper()
		wantChanges(t, changes, transfer.Options{}, put(t, b.User, source+"/", remote))
		wantChanges(t, changes, transfer.Options{}, get(t, b.User, remote+"/", back))
		wantTree(t, back, e2e.ReadTree(t, source))
	}
	roundTrip(len(e2e.ReadTree(t, source)))

	testfaults.Must(t, os.WriteFile(source+"/many/7", []byte("8"), 0o644))
	testfaults.Must(t, os.WriteFile(source+"/"+oddName+"/"+oddName, []byte("new"), 0o644))
	testfaults.Must(t, os.Chmod(source+"/run", 0o700))
	testfaults.Must(t, os.Mkdir(source+"/empty/more", 0o700))
	testfaults.Must(t, os.Remove(source+"/absolute"))
	testfaults.Must(t, os.Symlink("/tmp", source+"/absolute"))
	roundTrip(5)

	b.Run(t, `cd "$1"; ln run twin; mkfifo pipe`, remote)
	wantChanges(t, 1, transfer.Options{}, get(t, b.Root, remote+"/", back))
	if got := e2e.ReadTree(t, back); got["/twin"] != got["/run"] || got["/pipe"] != "" {
		t.Errorf("a hard link came as %q, and a pipe as %q", got["/twin"], got["/pipe"])
	}
}

func (b copyBox) fileNeedsOnlyShAndCat(t *testing.T) {
	b.Run(t, "mkdir /work/bare")
	back := t.TempDir()
	for _, content := range []string{"one\x00\xff", "two\x00\xff", ""} {
		source := e2e.TempFile(t, oddName, content)
		wantChanges(t, 1, transfer.Options{}, put(t, b.Shell, source, "/work/bare"))
		wantChanges(t, 1, transfer.Options{}, get(t, b.Shell, "work/bare/"+oddName, back))
		testfaults.Must(t, transfer.PutFile(t.Context(), b.Shell, source, "/work/bare/plain"))
		testfaults.Must(t, transfer.GetFile(t.Context(), b.Shell, "/work/bare/plain", back+"/plain"))
		for _, name := range []string{oddName, "plain"} {
			if got, err := os.ReadFile(back + "/" + name); err != nil || string(got) != content {
				t.Fatalf("%q came back as %q: %v", content, got, err)
			}
		}
	}
	if got := b.Run(t, `cd /work/bare; stat -c %a "./$1"; stat -c %s .kubeplay-*`, oddName); got != "600\n0\n0\n" {
		t.Errorf("want a private file, and one empty staging file for each path: %q", got)
	}
	wantCopyFailure(t, "no tar", put(t, b.Shell, back, "/work"))
	wantCopyFailure(t, "no tar", get(t, b.Shell, "/work/bare", back))
	wantCopyFailure(t, "no mkdir", put(t, b.Shell, back+"/plain", "/work/no/such"))
}

func (b copyBox) modesFollowOptions(t *testing.T) {
	source := e2e.WriteTree(t, map[string]string{"file": "x"})
	testfaults.Must(t, os.Chmod(source+"/file", 0o777))
	b.Run(t, "mkdir /work/modes")
	for _, step := range []struct {
		options transfer.Options
		changes int
		want    string
	}{
		{transfer.Options{NoPreserve: true}, 1, "755\n755\n"},
		{transfer.Options{}, 1, "777\n777\n"},
		{transfer.Options{Mode: new(transfer.Mode(0o440))}, 1, "440\n440\n"},
		{transfer.Options{NoPreserve: true}, 0, "440\n440\n"},
	} {
		wantChanges(t, step.changes, step.options, put(t, b.Root, source+"/", "/work/modes"))
		wantChanges(t, step.changes, step.options, put(t, b.Root, source+"/file", "/work/modes/single"))
		if got := b.Run(t, "cd /work/modes; stat -c %a file single"); got != step.want {
			t.Fatalf("%+v gave the modes %q, want %q", step.options, got, step.want)
		}
	}
	back := t.TempDir()
	b.Run(t, "chmod 4755 /work/modes/single")
	wantChanges(t, 1, transfer.Options{}, get(t, b.Root, "/work/modes/single", back))
	wantChanges(t, 1, transfer.Options{Mode: new(transfer.Mode(0o600))}, get(t, b.Root, "/work/modes/file", back))
	if got := e2e.ReadTree(t, back); got["/single"] != "-rwxr-xr-x x" || got["/file"] != "-rw------- x" {
		t.Errorf("fetched %q", got)
	}
}

// bigTree writes a small file and an 8 MiB file, and returns their directory.
// The small one comes first in an archive, so a copy that fails in the large one has already received it.
func bigTree(t *testing.T) string {
	t.Helper()
	return e2e.WriteTree(t, map[string]string{"a": "new", "file": strings.Repeat("new\n", 2<<20)})
}

func (b copyBox) diskErrorKeepsOldFile(t *testing.T) {
	source := bigTree(t)
	b.Run(t, "printf old >/small/file; mkdir /work/closed /work/secret; printf old >/work/closed/file; chmod 700 /work/secret")
	for _, disk := range []struct {
		container  pod.Container
		dir, cause string
	}{
		{b.Root, "/small", "No space left on device"},
		{b.User, "/work/closed", "Permission denied"},
		{b.Root, "/www", "Read-only file system"},
	} {
		const list = `cd "$1"; ls -A; cat *`
		before := b.Run(t, list, disk.dir)
		wantCopyFailure(t, disk.cause, put(t, disk.container, source+"/file", disk.dir))
		wantCopyFailure(t, disk.cause, put(t, disk.container, source+"/", disk.dir))
		if after := b.Run(t, list, disk.dir); after != before {
			t.Errorf("%s held %q, and now %.100q", disk.dir, before, after)
		}
	}
	wantCopyFailure(t, "No space left on device", put(t, b.Shell, source+"/file", "/small"))
	b.Await(t, "cat /small/file /small/.kubeplay-*", "old")

	back := filepath.Join(t.TempDir(), "back")
	wantCopyFailure(t, "Permission denied", get(t, b.User, "/work/secret/file", back))
	b.Run(t, "chmod 600 /work/closed/file")
	wantCopyFailure(t, "Permission denied", get(t, b.User, "/work/closed/file", back))
	wantCopyFailure(t, "Permission denied", get(t, b.User, "/work/closed", back))
	if left := e2e.ReadTree(t, filepath.Dir(back)); len(left) != 1 {
		t.Errorf("failed copies left %q", left)
	}
}

func (b copyBox) cutConnectionKeepsOldFile(t *testing.T) {
	const cause = "connection was lost"
	source := bigTree(t)
	old := e2e.WriteTree(t, map[string]string{"a": "old", "file": "old"})
	before := e2e.ReadTree(t, old)
	wantChanges(t, 3, transfer.Options{}, put(t, b.Root, source+"/", "/work/new"))
	wantChanges(t, 3, transfer.Options{}, put(t, b.Root, old+"/", "/work/old"))
	root := cutAfter(t, b.Root, 1<<20)
	shell := cutAfter(t, b.Shell, 1<<20)

	wantCopyFailure(t, cause, get(t, root, "/work/new/file", old))
	wantCopyFailure(t, cause, get(t, root, "/work/new/", old))
	wantTree(t, old, before)

	wantCopyFailure(t, cause, put(t, root, source+"/file", "/work/old"))
	wantCopyFailure(t, cause, put(t, root, source+"/", "/work/old"))
	b.Await(t, "cd /work/old; ls -A; cat *", "a\nfile\noldold")
	wantCopyFailure(t, cause, put(t, shell, source+"/file", "/work/old"))
	// On a busy node the cut can come before the script starts, and then there is no staging file to empty.
	b.Await(t, "cd /work/old; find . -type f -exec cat {} +", "oldold")
}

func (b copyBox) linksAreNotFollowed(t *testing.T) {
	outside := e2e.WriteTree(t, map[string]string{"file": "old"})
	before := e2e.ReadTree(t, outside)
	source := e2e.WriteTree(t, map[string]string{"dir/file": "new"})
	wantChanges(t, 3, transfer.Options{}, put(t, b.Root, source+"/", "/work/real"))
	linkedDir := e2e.WriteTree(t, map[string]string{"dir": "-> " + outside})
	wantCopyFailure(t, "is a link", get(t, b.Root, "/work/real/", linkedDir))
	linkedFile := e2e.WriteTree(t, map[string]string{"dir/file": "-> " + outside + "/file"})
	wantChanges(t, 1, transfer.Options{}, get(t, b.Root, "/work/real/", linkedFile))
	wantTree(t, outside, before)

	b.Run(t, "mkdir /work/linked; ln -s /work/real /work/linked/dir")
	wantCopyFailure(t, "is a link", put(t, b.Root, source+"/", "/work/linked"))
}

func (b copyBox) fetchFollowsLink(t *testing.T) {
	b.Run(t, "echo new >/work/fetched")
	top := e2e.WriteTree(t, map[string]string{"real": "old"})
	for link, target := range map[string]string{"link": "real", "dangling": "missing"} {
		testfaults.Must(t, os.Symlink(target, filepath.Join(top, link)))
		wantChanges(t, 1, transfer.Options{}, get(t, b.Root, "/work/fetched", filepath.Join(top, link)))
		content, _ := os.ReadFile(filepath.Join(top, target))
		if now, _ := os.Readlink(filepath.Join(top, link)); now != target || string(content) != "new\n" {
			t.Errorf("%s leads to %q, and %s holds %q", link, now, target, content)
		}
	}
}
