package transfer

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// archiveOf builds a complete archive from entries of the forms "directory/", "symlink -> target", "hardlink = file" and "file".
func archiveOf(t testing.TB, names ...string) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for _, name := range append([]string{"./"}, names...) {
		header := &tar.Header{Name: name, Mode: 0o755, Typeflag: tar.TypeDir}
		if link, target, ok := strings.Cut(name, " -> "); ok {
			header.Typeflag = tar.TypeSymlink
			header.Name = link
			header.Linkname = target
		} else if link, target, ok := strings.Cut(name, " = "); ok {
			header.Typeflag = tar.TypeLink
			header.Name = link
			header.Linkname = target
		} else if !strings.HasSuffix(name, "/") {
			header.Typeflag = tar.TypeReg
			header.Size = 3
		}
		must(t, archive.WriteHeader(header))
		_, err := archive.Write([]byte("new")[:header.Size])
		must(t, err)
	}
	must(t, archive.Close())
	return append(data.Bytes(), "whole"...)
}

// snapshot returns the mode and content of each path below top.
func snapshot(t *testing.T, top string) map[string]string {
	t.Helper()
	found := map[string]string{}
	must(t, filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			content, _ := os.ReadFile(path)
			found[path[len(top):]] = info.Mode().String() + string(content)
		}
		return err
	}))
	return found
}

// unpackAndCheck unpacks into a directory that has a link to its sibling. It checks that only a success writes, and only inside.
func unpackAndCheck(t *testing.T, archive []byte) error {
	t.Helper()
	top := t.TempDir()
	inside := top + "/inside"
	for _, dir := range []string{inside, top + "/outside"} {
		must(t, os.Mkdir(dir, 0o700))
		must(t, os.WriteFile(dir+"/file", []byte("old"), 0o600))
	}
	must(t, os.Symlink("../outside", inside+"/door"))
	all := snapshot(t, top)
	outside := snapshot(t, top+"/outside")

	destination := Change{Path: inside, Before: Entry{Kind: Directory, Mode: 0o700}}
	var readErr error
	_, err := unpackInto(t.Context(), destination, false, Options{}, func(read func(io.Reader) error) error {
		readErr = read(bytes.NewReader(archive))
		return readErr
	})
	// The archive may have left unwritable directories, which the test must remove.
	_ = filepath.WalkDir(inside, func(path string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	if entries, _ := os.ReadDir(top); len(entries) != 2 || !reflect.DeepEqual(outside, snapshot(t, top+"/outside")) {
		t.Errorf("something was written outside: %q", snapshot(t, top))
	}
	if readErr != nil && !reflect.DeepEqual(all, snapshot(t, top)) {
		t.Errorf("a rejected archive left %q", snapshot(t, top))
	}
	return err
}

var escapes = [][]string{
	{"../outside/file"}, {"../new"}, {"/new"}, {"a/", "a/../../new"}, {"../"},
	{"door/file"}, {"door/", "door/file"},
	{"link -> ../outside", "link/file"}, {"link -> ../outside", "link/", "link/file"}, {"link -> ../outside/file", "link"},
	{"a/", "a -> ../outside", "a/file"}, {". -> ../outside", "file"},
	{"twin = ../outside/file"}, {"twin = door/file"}, {"link -> ../outside", "twin = link", "twin/file"},
}

func TestUnpackRejectsPathTraversal(t *testing.T) {
	for _, names := range escapes {
		if unpackAndCheck(t, archiveOf(t, append([]string{"file"}, names...)...)) == nil {
			t.Errorf("%q was accepted", names)
		}
	}
}

func TestUnpackRejectsTruncatedArchive(t *testing.T) {
	archive := archiveOf(t, "file", "a/", "a/b", "twin = file", "door")
	must(t, unpackAndCheck(t, archive))
	for length := 0; length < len(archive); length += 256 {
		if unpackAndCheck(t, archive[:length]) == nil {
			t.Errorf("%d of %d bytes were accepted", length, len(archive))
		}
	}
}

func TestContentIfDifferentReturnsAllContent(t *testing.T) {
	old := strings.Repeat("x", 200_000)
	for _, at := range []int{0, 64<<10 - 1, 64 << 10, len(old) - 1} {
		want := old[:at] + "y" + old[at+1:]
		content, err := contentIfDifferent(strings.NewReader(want), strings.NewReader(old), int64(len(old)))
		must(t, err)
		if got, err := io.ReadAll(content); err != nil || string(got) != want {
			t.Errorf("a difference at %d gave other content: %v", at, err)
		}
	}
}

func FuzzUnpackWritesOnlyInsideDestination(f *testing.F) {
	f.Add(archiveOf(f, "file", "a/", "a/b", "link -> ../outside", "twin = file", "door"))
	for _, names := range escapes {
		f.Add(archiveOf(f, names...))
	}
	f.Fuzz(func(t *testing.T, archive []byte) { _ = unpackAndCheck(t, archive) })
}
