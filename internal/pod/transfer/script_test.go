package transfer

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// runLocally runs a script with the local tools, which on Linux are GNU's, whereas the test images have busybox's.
func runLocally(t *testing.T, name string, stdin []byte, args ...string) ([]byte, error) {
	t.Helper()
	text, err := script{name: name, watchesStdin: stdin == nil}.text()
	must(t, err)
	command := exec.CommandContext(t.Context(), "sh", append([]string{"-c", text, "sh"}, args...)...)
	if stdin != nil {
		command.Stdin = bytes.NewReader(stdin)
	} else {
		_, err = command.StdinPipe() // It stays open until the script ends.
		must(t, err)
	}
	return command.Output()
}

func TestScriptStopsWhenStdinClosesThoughOutputIsBlocked(t *testing.T) {
	directory := t.TempDir()
	must(t, os.WriteFile(directory+"/large", make([]byte, 1<<20), 0o600))
	must(t, os.WriteFile(directory+"/a", nil, 0o600))
	many := slices.Repeat([]string{"a"}, 20000)
	for _, s := range []script{
		{name: "get-file", args: []string{directory + "/large"}},
		{name: "get-directory", args: []string{directory}},
		{name: "checksums", stdin: pathLines(many)},
		{name: "stat", stdin: pathLines(many)},
		{name: "resolve", args: []string{"/proc/self"}, stdin: pathLines(many)},
	} {
		if _, err := os.Stat("/proc/self"); err != nil && s.name == "resolve" {
			continue // macOS has no /proc.
		}
		t.Run(s.name, func(t *testing.T) {
			s.watchesStdin = true
			text, err := s.text()
			must(t, err)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			command := exec.CommandContext(ctx, "sh", append([]string{"-c", text, "sh"}, s.args...)...)
			command.Dir = directory
			stdin, err := command.StdinPipe()
			must(t, err)
			stdout, err := command.StdoutPipe()
			must(t, err)
			must(t, command.Start())
			if s.stdin != nil {
				_, err = io.Copy(stdin, s.stdin)
				must(t, err)
			}
			_, err = stdout.Read(make([]byte, 1))
			must(t, err)
			must(t, stdin.Close())
			if err := command.Wait(); err == nil || ctx.Err() != nil {
				t.Errorf("want the script to fail by itself, got %v", err)
			}
		})
	}
}

func TestDirectoryRoundTripWithLocalTar(t *testing.T) {
	source := t.TempDir()
	container := t.TempDir()
	back := t.TempDir() + "/back"
	must(t, os.Mkdir(source+"/empty", 0o700))
	must(t, os.WriteFile(source+"/-a 'b'\\\n", []byte("odd"), 0o750))
	must(t, os.WriteFile(source+"/"+strings.Repeat("long", 50), []byte("long"), 0o600))
	must(t, os.Symlink("empty", source+"/link"))
	items, err := Source{Path: source}.items(t.Context())
	must(t, err)
	for i := range items {
		items[i].Before = absent
		items[i].Rewritten = true
	}
	var archive bytes.Buffer
	must(t, pack(&archive, items))
	args := []string{path.Join(container, "new"), container, stageName(), items[0].After.owner}

	// The last three blocks are the entry "whole" and the padding. tar takes a cut between entries for the end.
	for length := 0; length <= archive.Len()-3*512; length += 512 {
		_, err := runLocally(t, "put-directory", archive.Bytes()[:length], args...)
		if err == nil || len(snapshot(t, container)) != 1 {
			t.Fatalf("%d of %d bytes gave %v, and left %q", length, archive.Len(), err, snapshot(t, container))
		}
	}
	_, err = runLocally(t, "put-directory", archive.Bytes(), args...)
	must(t, err)
	returned, err := runLocally(t, "get-directory", nil, args[0])
	must(t, err)
	_, err = unpackInto(t.Context(), Change{Path: back, Before: absent}, false, Options{}, func(read func(io.Reader) error) error {
		return read(bytes.NewReader(returned))
	})
	must(t, err)
	want := snapshot(t, source)
	if got := snapshot(t, back); !reflect.DeepEqual(want, got) {
		t.Errorf("sent %q, got back %q", want, got)
	}
}
