package transfer

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path"
	"reflect"
	"strings"
	"testing"
)

// runHere tries a script with this machine's tools, which on Linux are GNU's, where the test images have busybox's.
func runHere(t *testing.T, name string, stdin []byte, args ...string) ([]byte, error) {
	t.Helper()
	text, err := script{name: name}.text()
	must(t, err)
	command := exec.CommandContext(t.Context(), "sh", append([]string{"-c", text, "sh"}, args...)...)
	command.Stdin = bytes.NewReader(stdin)
	return command.Output()
}

func TestAFolderPassesThroughThisMachinesTarOnlyWhole(t *testing.T) {
	source, there, back := t.TempDir(), t.TempDir(), t.TempDir()+"/back"
	must(t, os.Mkdir(source+"/empty", 0o700))
	must(t, os.WriteFile(source+"/-a 'b'\\\n", []byte("odd"), 0o750))
	must(t, os.WriteFile(source+"/"+strings.Repeat("long", 50), []byte("long"), 0o600))
	must(t, os.Symlink("empty", source+"/link"))
	items, err := Source{Path: source}.items(t.Context())
	must(t, err)
	for i := range items {
		items[i].Before, items[i].Rewritten = absent, true
	}
	var archive bytes.Buffer
	must(t, pack(&archive, items))
	args := []string{path.Join(there, "new"), there, stageName(), items[0].After.owner}

	// The last three blocks are the entry "whole" and the padding. tar takes a cut between entries for the end.
	for length := 0; length <= archive.Len()-3*512; length += 512 {
		if _, err := runHere(t, "put-folder", archive.Bytes()[:length], args...); err == nil || len(snapshot(t, there)) != 1 {
			t.Fatalf("%d of %d bytes gave %v, and left %q", length, archive.Len(), err, snapshot(t, there))
		}
	}
	_, err = runHere(t, "put-folder", archive.Bytes(), args...)
	must(t, err)
	returned, err := runHere(t, "get-folder", nil, args[0])
	must(t, err)
	_, err = unpackInto(t.Context(), Change{Path: back, Before: absent}, false, Options{}, func(read func(io.Reader) error) error {
		return read(bytes.NewReader(returned))
	})
	must(t, err)
	if want, got := snapshot(t, source), snapshot(t, back); !reflect.DeepEqual(want, got) {
		t.Errorf("sent %q, got back %q", want, got)
	}
}
