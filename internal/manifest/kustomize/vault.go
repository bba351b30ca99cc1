package kustomize

import (
	"bytes"
	"fmt"
	"path/filepath"

	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// vaultedFiles is a file system that returns the plain text of each vaulted file.
type vaultedFiles struct {
	filesys.FileSystem
	decrypted map[string][]byte
}

// withVault wraps disk with the decrypted files. It keys them by their real paths, which is how kustomize asks for them.
func withVault(disk filesys.FileSystem, decrypted map[string][]byte) vaultedFiles {
	files := vaultedFiles{FileSystem: disk, decrypted: map[string][]byte{}}
	for path, text := range decrypted {
		resolved, _ := filepath.EvalSymlinks(path)
		files.decrypted[resolved] = text
	}
	return files
}

// ReadFile returns a file's content, or its plain text if it is vaulted. It rejects a vaulted file that was not decrypted,
// since a generator would store the ciphertext.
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
