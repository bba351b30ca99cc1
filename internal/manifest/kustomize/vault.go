package kustomize

import (
	"bytes"
	"fmt"
	"path/filepath"

	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// vaultedFiles is the disk, with plain text in the place of each vaulted file.
type vaultedFiles struct {
	filesys.FileSystem
	decrypted map[string][]byte
}

// withVault keys the files by their real paths, which is how kustomize asks for them.
func withVault(disk filesys.FileSystem, decrypted map[string][]byte) vaultedFiles {
	files := vaultedFiles{FileSystem: disk, decrypted: map[string][]byte{}}
	for path, text := range decrypted {
		resolved, _ := filepath.EvalSymlinks(path)
		files.decrypted[resolved] = text
	}
	return files
}

// ReadFile refuses a vaulted file that it has no text for, which a generator would store as it is.
func (v vaultedFiles) ReadFile(path string) ([]byte, error) {
	content, err := v.FileSystem.ReadFile(path)
	if err != nil || !bytes.HasPrefix(content, []byte("$ANSIBLE_VAULT;")) {
		return content, err
	}
	resolved, _ := filepath.EvalSymlinks(path)
	if text, known := v.decrypted[resolved]; known {
		return text, nil
	}
	return nil, fmt.Errorf("%s is vaulted, and only a file on the controller that a kustomization names is decrypted", path)
}
