package pod

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"kubeplay/internal/task"
)

func TestOpenStdinVaultedFile(t *testing.T) {
	o := k8sExecOptions{StdinFile: filepath.Join(t.TempDir(), "input")}
	if err := os.WriteFile(o.StdinFile, []byte(vaultHeader+"1.1;AES256\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := o.openStdin(&task.Task{})
	checkError(t, err, "is vaulted")

	input, err := o.openStdin(&task.Task{Request: task.Request{Files: map[string][]byte{o.StdinFile: []byte("plain")}}})
	checkError(t, err, "")
	if reader, inMemory := input.(*bytes.Reader); !inMemory || reader.Len() != len("plain") {
		t.Errorf("got %v, want the decrypted text", input)
	}
}
